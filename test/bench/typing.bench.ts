import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { writeFiles } from '../../scripts/tools/new-repository';
import prepareEditor from '../support/prepare-editor';
import { openWorkbench, type Workbench } from '../support/workbench';
import { layered } from './layered';
import { median, reportLimit } from './results';

const KEYS = 30;
const SETTLE_MS = 5000;
/** As someone types who looks at each outcome, and as someone who does not. */
const [SLOW_MS, FAST_MS] = [400, 120];
const PAUSES = '.pauses';

/** A second extension in the same host. It notes each time that its timer comes late. */
const WATCH = `
const { appendFileSync } = require('node:fs');
exports.activate = () => {
  const file = require('vscode').workspace.workspaceFolders[0].uri.fsPath + '/.git/${PAUSES}';
  let last = performance.now();
  setInterval(() => {
    const pause = performance.now() - last;
    if (pause > 10) appendFileSync(file, pause + '\\n');
    last = performance.now();
  }, 2);
};`;

let workbench: Workbench;

beforeAll(async () => {
  await prepareEditor();
  workbench = await openWorkbench({
    files: { '.plait/workflows/first.yaml': layered(4) },
    allBuiltIns: true,
  });
});
afterAll(() => workbench.close());

async function installWatch() {
  const folder = join(workbench.profile, 'extensions');
  const manifest = {
    publisher: 'bench',
    name: 'watch',
    version: '1.0.0',
    engines: { vscode: '^1.0.0' },
  };
  const installed = JSON.parse(await readFile(join(folder, 'extensions.json'), 'utf8')) as object[];
  const location = { scheme: 'file', path: join(folder, 'watch') };
  installed.push({ identifier: { id: 'bench.watch' }, version: '1.0.0', location });
  await writeFiles(folder, {
    'watch/package.json': JSON.stringify({ ...manifest, main: 'main.js', activationEvents: ['*'] }),
    'watch/main.js': WATCH,
    'extensions.json': JSON.stringify(installed),
  });
  await workbench.reload();
  // Starting the extensions is a pause of its own, which also shows that the watch is at work.
  await expect
    .poll(() => workbench.read(`.git/${PAUSES}`).catch(() => ''), { timeout: 30_000 })
    .not.toBe('');
}

/** Leaves the cursor after the first dependency of the task in the middle. */
async function open(size: number) {
  const { page } = workbench;
  const file = `.plait/workflows/size-${size}.yaml`;
  const text = layered(size, (i) => ({
    prompt: `Write part ${i}, as docs/plan.md says.\nTest it.\n`,
  }));
  await workbench.command('View: Close All Editors');
  await workbench.write(file, text);
  await workbench.openFile(file);
  await page.locator('.codelens-decoration a', { hasText: 'Open Graph' }).waitFor();
  await page.keyboard.press('Control+g');
  await page.keyboard.type(String(text.split('\n').indexOf(`  - id: t${size / 2}`) + 4));
  await page.keyboard.press('Enter');
  await page.keyboard.press('End');
}

/** From a key that makes or mends an error until its mark comes or goes, by the page's clock. */
async function keyToDiagnostics(key: string, isMarked: boolean) {
  const watch = await workbench.page.evaluateHandle(
    (wanted) => ({
      took: new Promise<number>((resolve, reject) => {
        setTimeout(() => reject(new Error('The mark did not change.')), 20_000);
        let pressedAt = 0;
        addEventListener('keydown', (event) => (pressedAt = event.timeStamp), {
          capture: true,
          once: true,
        });
        const editor = document.querySelector('.editor-instance .view-overlays')!;
        const observer = new MutationObserver(() => {
          if ((editor.querySelector('.squiggly-error') !== null) !== wanted) return;
          observer.disconnect();
          resolve(performance.now() - pressedAt);
        });
        observer.observe(editor, { childList: true, subtree: true });
      }),
    }),
    isMarked,
  );
  await workbench.page.keyboard.press(key);
  return watch.evaluate(({ took }) => took);
}

async function medianKey(size: number) {
  await open(size);
  await delay(SETTLE_MS);
  const times: number[] = [];
  for (let count = 0; count < KEYS; count++) {
    await delay(SLOW_MS);
    times.push(
      await (count % 2 ? keyToDiagnostics('Backspace', false) : keyToDiagnostics('x', true)),
    );
  }
  console.log(size, times.map(Math.round).join(' '));
  await workbench.page.keyboard.press('Control+s');
  return median(times);
}

test('from a key to its diagnostics', async () => {
  const baseline = { what: '10 tasks', value: await medianKey(10) };
  const what = 'From a key to its diagnostics, 1,000 tasks';
  reportLimit({ what, value: await medianKey(1000) }, 50, baseline);
});

/** Opens the file, types a dependency and a field with their completions, and saves. */
async function longestPause(size: number) {
  const { page } = workbench;
  await workbench.write(`.git/${PAUSES}`, '0\n');
  await open(size);
  await page.keyboard.type('\n- t', { delay: FAST_MS });
  await page.keyboard.press('Control+Space');
  await page
    .locator('.suggest-widget .monaco-list-row:visible')
    .first()
    .waitFor({ timeout: 15000 })
    .catch(() => console.log('NO SUGGEST'));
  await workbench.screenshot(`bench-suggest-${size}`);
  await page.keyboard.type('1x', { delay: FAST_MS });
  await page.keyboard.press('Escape');
  await page.keyboard.press('Enter');
  await page.keyboard.press('Shift+Tab');
  await page.keyboard.type('description: Typed without a pause', { delay: FAST_MS });
  await page.locator('.squiggly-error').first().waitFor();
  await page.keyboard.press('Control+s');
  await delay(SETTLE_MS);
  await workbench.screenshot(`bench-typing-${size}`);
  const pauses = (await workbench.read(`.git/${PAUSES}`)).trim().split('\n').map(Number);
  console.log(
    size,
    pauses
      .filter((it) => it > 30)
      .map(Math.round)
      .join(' '),
  );
  return Math.max(...pauses);
}

test('pauses of the extension host', async () => {
  await installWatch();
  const baseline = { what: '20 tasks', value: await longestPause(20) };
  const what = 'The extension host’s longest pause while one types among 10,000 tasks';
  reportLimit({ what, value: await longestPause(10_000) }, 100, baseline);
});
