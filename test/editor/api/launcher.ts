// Stands in for the desktop executable, so that @vscode/test-electron runs a suite in code-server.
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { startCodeServer } from '../../../scripts/tools/code-server';
import { NEEDED_BUILT_INS, openBrowser, quietSettings } from '../../support/browser';

const TIME_LIMIT_MS = 150_000;

async function launch() {
  const { values, positionals } = parseArgs({ strict: false, allowPositionals: true });
  const env = JSON.parse(process.env.PLAIT_TEST_ENVIRONMENT!);
  const server = await startCodeServer({
    profile: join(env.HOME, 'editor'),
    env,
    settings: quietSettings,
    builtIns: NEEDED_BUILT_INS,
  });
  const { browser, page } = await openBrowser();
  try {
    let exit!: (code: number) => void;
    const exited = new Promise<number>((resolve) => (exit = resolve));
    setTimeout(exit, TIME_LIMIT_MS, 124).unref();
    // The two hooks through which a workbench in a browser reports on its extension tests.
    await page.exposeFunction('codeAutomationLog', (_level, args) => console.log(...args));
    await page.exposeFunction('codeAutomationExit', exit);
    const payload = ['extensionDevelopmentPath', 'extensionTestsPath'].map((name) => [
      name,
      `vscode-remote://${new URL(server.origin).host}${values[name]}`,
    ]);
    const query = { folder: positionals[0]!, payload: JSON.stringify(payload) };
    await page.goto(`${server.origin}/?${new URLSearchParams(query)}`);
    process.exitCode = await exited;
  } finally {
    await browser.close();
    await server.close();
  }
}

void launch();
