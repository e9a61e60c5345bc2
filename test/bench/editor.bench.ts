import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { findRunner } from '../../src/protocol/connect';
import { graphView } from '../editor/graph-view';
import { plaitViews } from '../editor/plait-views';
import prepareEditor from '../support/prepare-editor';
import { openWorkbench, type Workbench } from '../support/workbench';
import { layered } from './layered';
import { median, reportLimit, timed } from './results';

const ROUNDS = 3;
const SETTLE_MS = 5000;

let opened = 0;
let workbench: Workbench;
let graph: ReturnType<typeof graphView>;

beforeAll(async () => {
  await prepareEditor();
  workbench = await openWorkbench({ files: { 'README.md': 'A project.\n' }, allBuiltIns: true });
  graph = graphView(workbench);
});
afterAll(() => workbench.close());

/** From the click on Open Graph until a task is drawn. */
async function open(size: number, name = `size-${size}-${opened++}`) {
  await workbench.command('View: Close All Editors');
  await workbench.write(`.plait/workflows/${name}.yaml`, layered(size));
  await workbench.openFile(`.plait/workflows/${name}.yaml`);
  await workbench.page.locator('.codelens-decoration a', { hasText: 'Open Graph' }).click();
  const anyTask = graph.frame.locator('.node').first();
  // Playwright's own waiting looks only every half second.
  return timed(() =>
    expect.poll(() => anyTask.isVisible().catch(() => false), { interval: 20 }).toBe(true),
  );
}

async function medianOpening(size: number) {
  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) times.push(await open(size));
  return median(times);
}

/** Loading an extension's code and calling `activate`, as VS Code reports it. */
async function activationOf(name: string) {
  const row = workbench.page
    .locator('.runtime-extensions-editor .extension')
    .filter({ has: workbench.page.getByText(name, { exact: true }) });
  return Number(/\d+/.exec(await row.getByText(/Activation: \d/).innerText()));
}

async function reportActivation(what: string, wake: () => Promise<unknown>) {
  const [plait, git]: [number[], number[]] = [[], []];
  for (let round = 0; round < 5; round++) {
    await workbench.command('View: Show Explorer');
    await workbench.command('View: Close All Editors');
    await workbench.reload();
    await wake();
    await workbench.command('Developer: Show Running Extensions');
    plait.push(await activationOf('Plait'));
    git.push(await activationOf('Git'));
  }
  const baseline = { what: 'VS Code’s Git extension, at the start', value: median(git) };
  reportLimit({ what, value: median(plait) }, 100, baseline);
}

test('activation', async () => {
  const plait = plaitViews(workbench);
  await reportActivation('Activation in a window that has started', async () => {
    await delay(SETTLE_MS);
    await plait.open();
    await plait.sidebar.getByText('New Workflow').waitFor();
  });
  await workbench.write('.plait/workflows/first.yaml', layered(4));
  await reportActivation('Activation while the window starts', () => delay(SETTLE_MS));
});

test('opening a graph', async () => {
  const baseline = { what: '4 tasks', value: await medianOpening(4) };
  reportLimit(
    { what: 'Opening a graph of 200 tasks', value: await medianOpening(200) },
    1000,
    baseline,
  );
  reportLimit(
    { what: 'Opening a graph of 1,000 tasks', value: await medianOpening(1000) },
    2500,
    baseline,
  );

  const opening = { what: 'opening it', value: await open(5000) };
  await graph.pane.hover();
  for (const distance of [2000, -4000, 2000]) await workbench.page.mouse.wheel(0, distance);
  await workbench.screenshot('bench-5000');
  const longestPause = await graph.pane.evaluate(() => {
    const observer = new PerformanceObserver(() => undefined);
    observer.observe({ type: 'longtask', buffered: true });
    return Math.max(0, ...observer.takeRecords().map(({ duration }) => duration));
  });
  const what = 'The longest pause while 5,000 tasks are opened and scrolled';
  reportLimit({ what, value: longestPause }, 1000, opening);
});

test('a state change', async () => {
  await open(200, 'live');
  workbench.plait('run', 'live', '--detach');
  const { folder } = workbench;
  const client = (await findRunner({ checkout: folder, commonDir: join(folder, '.git') }))!;
  const inView = graph.frame.locator('.card[data-state="running"]').first();
  const task = (await inView.getAttribute('data-task'))!;
  const times: number[] = [];
  for (let round = 0; round < 9; round++) {
    workbench.plait('redo', 'live', task);
    const card = graph.node(task).locator('.card[data-state="running"]');
    await expect
      .poll(() => workbench.plait('logs', 'live', task).split('$ sleep').length)
      .toBeGreaterThan(round + 1);
    const watch = await card.evaluateHandle((element) => ({
      drawnAt: new Promise<number>((resolve) => {
        const changed = () => requestAnimationFrame(() => resolve(Date.now()));
        new MutationObserver(changed).observe(element, { attributeFilter: ['data-state'] });
      }),
    }));
    const askedAt = Date.now();
    await client.request('stop', { workflow: 'live', task });
    times.push((await watch.evaluate(({ drawnAt }) => drawnAt)) - askedAt);
  }
  client.close();
  reportLimit({ what: 'From a state change to its drawing, 200 tasks', value: median(times) }, 100);
});
