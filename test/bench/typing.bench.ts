import { setTimeout as delay } from 'node:timers/promises';
import { afterAll, beforeAll, test } from 'vitest';
import prepareEditor from '../support/prepare-editor';
import { openWorkbench, type Workbench } from '../support/workbench';
import { watchHost } from './host-watch';
import { layered } from './layered';
import { median, reportLimit } from './results';

const KEYS = 30;
const SETTLE_MS = 5000;
/** Between the keys of someone who looks at each outcome, and of someone who does not. */
const [SLOW_MS, FAST_MS] = [400, 120];

let workbench: Workbench;
let noted: Awaited<ReturnType<typeof watchHost>>;

beforeAll(async () => {
  await prepareEditor();
  const files = { '.plait/workflows/first.yaml': layered(4) };
  workbench = await openWorkbench({ files, allBuiltIns: true });
  noted = await watchHost(workbench);
});
afterAll(() => workbench.close());

/** Leaves the cursor after the first dependency of the task in the middle. */
async function open(size: number, { isWorkflow = true } = {}) {
  const { page } = workbench;
  const file = isWorkflow ? `.plait/workflows/size-${size}.yaml` : 'other/text.yaml';
  const text = layered(size, (i) => ({
    prompt: `Write part ${i}, as docs/plan.md says.\nTest it.\n`,
  }));
  const line = text.split('\n').indexOf(`  - id: t${size / 2}`) + 4;
  await workbench.command('View: Close All Editors');
  await workbench.write(file, text);
  await workbench.openFile(file);
  const sign = isWorkflow ? '.codelens-decoration a' : '.editor-instance .view-line';
  await page.locator(sign).first().waitFor();
  await page.keyboard.press('Control+g');
  await page.locator('.quick-input-widget input.input').fill(`:${line}`);
  await workbench.pick(`line ${line}`);
  await delay(SETTLE_MS);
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
  const times: number[] = [];
  const checks = await noted('checks', async () => {
    for (let count = 0; count < KEYS; count++) {
      const isWrong = count % 2 === 0;
      times.push(await keyToDiagnostics(isWrong ? 'x' : 'Backspace', isWrong));
      await delay(SLOW_MS);
    }
  });
  await workbench.page.keyboard.press('Control+s');
  return { onScreen: median(times), inHost: median(checks) };
}

test('from a key to its diagnostics', async () => {
  const [few, many] = [await medianKey(10), await medianKey(1000)];
  const report = (what: string, part: keyof typeof few) =>
    reportLimit({ what, value: many[part] }, 50, { what: '10 tasks', value: few[part] });
  report('From a key to its mark on the screen, 1,000 tasks', 'onScreen');
  report('Of that, from the extension host’s change to its diagnostics', 'inHost');
});

/** While a dependency is typed with its completions, then a field, and the file is saved. */
async function longestPause(isWorkflow: boolean) {
  const { page } = workbench;
  await open(10_000, { isWorkflow });
  const pauses = await noted('pauses', async () => {
    await page.keyboard.type('\n- t', { delay: FAST_MS });
    await page.keyboard.press('Control+Space');
    if (isWorkflow)
      await page.locator('.suggest-widget .monaco-list-row:visible').first().waitFor();
    await page.keyboard.type('1x', { delay: FAST_MS });
    for (const key of ['Escape', 'ArrowDown', 'End', 'Enter', 'Shift+Tab'])
      await page.keyboard.press(key);
    await page.keyboard.type('description: Typed without a pause', { delay: FAST_MS });
    if (isWorkflow) await page.locator('.squiggly-error').first().waitFor();
    await page.keyboard.press('Control+s');
    await delay(SETTLE_MS);
  });
  return Math.max(0, ...pauses);
}

test('pauses of the extension host', async () => {
  const baseline = { what: 'the same text, not as a workflow', value: await longestPause(false) };
  const what = 'The extension host’s longest pause while one types among 10,000 tasks';
  reportLimit({ what, value: await longestPause(true) }, 100, baseline);
  await workbench.screenshot('bench-typing');
});
