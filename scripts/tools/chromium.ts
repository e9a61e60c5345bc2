import which from 'which';
import { Problem } from '../../src/common/problem';
import { installFromDebian } from './debian';

const USUAL_NAMES = [
  // It starts a window with far less work than the whole browser does.
  'chromium-headless-shell',
  'chromium',
  'chromium-browser',
  'google-chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
];

/** The browser that `PLAIT_CHROMIUM` names, else one that is installed, else Debian's. */
export function installChromium(): string {
  const setting = process.env.PLAIT_CHROMIUM;
  if (!setting && !find(USUAL_NAMES))
    installFromDebian('chromium-headless-shell', 'The editor tests need Chromium.');
  const browser = find(setting ? [setting] : USUAL_NAMES);
  if (browser) return browser;
  throw new Problem(
    'no-browser',
    `The editor tests need Chromium, and ${setting ? `PLAIT_CHROMIUM (${setting}) is not a program` : 'it could not be installed'}.`,
    'Install Chromium or Chrome, or set PLAIT_CHROMIUM to its executable.',
  );
}

function find(names: string[]): string | undefined {
  return names.map((name) => which.sync(name, { nothrow: true })).find((path) => path !== null);
}
