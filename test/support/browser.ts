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
  // A terminal or an editor that is still loading can take the focus at any moment.
  'workbench.quickOpen.closeOnFocusLost': false,
  'editor.cursorBlinking': 'solid',
  'editor.minimap.enabled': false,
  'chat.disableAIFeatures': true,
  'telemetry.telemetryLevel': 'off',
  'extensions.autoCheckUpdates': false,
  'extensions.autoUpdate': false,
  'extensions.ignoreRecommendations': true,
  'remote.autoForwardPorts': false,
  'workbench.colorTheme': process.env.PLAIT_TEST_THEME ?? 'Light Modern',
  'files.autoSave': 'off',
};

/** The languages and themes that the tests show. Loading the other 80 slows every window's start. */
export const NEEDED_BUILT_INS = [
  'json',
  'log',
  'markdown-basics',
  'theme-defaults',
  'theme-seti',
  'yaml',
];

export async function openBrowser(viewport = { width: 1440, height: 900 }) {
  const browser = await chromium.launch({
    executablePath: installChromium(),
    args: ['--disable-gpu', '--disable-quic'],
  });
  // code-server would compress its 16 MB script anew for every load.
  const extraHTTPHeaders = { 'accept-encoding': 'identity' };
  const page = await browser.newPage({ viewport, extraHTTPHeaders });
  page.setDefaultTimeout(60_000);
  const rate = Number(process.env.PLAIT_TEST_SLOWDOWN ?? 1);
  if (rate > 1) {
    const devTools = await page.context().newCDPSession(page);
    await devTools.send('Emulation.setCPUThrottlingRate', { rate });
  }
  return { browser, page };
}
