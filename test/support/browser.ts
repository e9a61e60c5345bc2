import { chromium } from 'playwright-core';
import { installChromium } from '../../scripts/tools/chromium';

/** The editor's settings under test. */
export const quietSettings = {
  // Only the DOM renderer leaves the terminal's text where a test can read it.
  'terminal.integrated.gpuAcceleration': 'off',
  'terminal.integrated.localEchoEnabled': 'off',
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.tips.enabled': false,
  'workbench.reduceMotion': 'on',
  'chat.disableAIFeatures': true,
  'telemetry.telemetryLevel': 'off',
  'extensions.autoCheckUpdates': false,
  'extensions.autoUpdate': false,
  'extensions.ignoreRecommendations': true,
  'remote.autoForwardPorts': false,
  'workbench.colorTheme': process.env.PLAIT_TEST_THEME ?? 'Light Modern',
  'files.autoSave': 'off',
};

export async function openBrowser(viewport = { width: 1440, height: 900 }) {
  const browser = await chromium.launch({
    executablePath: installChromium(),
    args: ['--disable-gpu', '--disable-quic'],
  });
  const page = await browser.newPage({ viewport });
  page.setDefaultTimeout(60_000);
  return { browser, page };
}
