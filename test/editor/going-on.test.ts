import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { statesOf } from '../support/project';
import { terminalsRestored, type Workbench } from '../support/workbench';
import { graphView } from './graph-view';
import { plaitViews } from './plait-views';
import { story } from './story';

const until = (file: string) => `until [ -e "$HOME/${file}" ]; do sleep 0.1; done`;

const TASKS = [
  { label: 'check the cake', type: 'plait', workflow: 'cake', fresh: true },
  { label: 'brew', type: 'plait', workflow: 'tea', fresh: true },
  {
    label: 'serve',
    type: 'shell',
    command: 'touch served',
    dependsOn: ['brew', 'check the cake'],
    dependsOrder: 'sequence',
  },
  { label: 'just rice', type: 'plait', workflow: 'pots', task: 'rice' },
].map((task) => ({ ...task, problemMatcher: [] }));

const files = {
  '.vscode/tasks.json': JSON.stringify({ version: '2.0.0', tasks: TASKS }),
  '.plait/workflows/cake.yaml': 'tasks: [{ id: taste, run: echo good > cake.txt, review: true }]',
  '.plait/workflows/tea.yaml': 'tasks: [{ id: pour, run: touch tea.txt }]',
  '.plait/workflows/pots.yaml': `tasks:
  - { id: rice, run: '${until('never')}' }
  - { id: beans, run: '${until('soft')}' }
  - { id: mash, needs: [beans], run: 'true' }`,
  '.plait/workflows/toast.yaml': `finalCheck: test ! -f bad
tasks:
  - { id: slice, run: 'test -e "$HOME/knife" && touch slice.txt' }
  - { id: butter, needs: [slice], run: touch butter.txt }`,
};

let workbench: Workbench;
let plait: ReturnType<typeof plaitViews>;

const states = async (name: string) => statesOf(await workbench.status(name));
const provide = (file: string) => workbench.run('sh', ['-c', `touch "$HOME/${file}"`]);
const served = () => existsSync(join(workbench.folder, 'served'));

story({ files, settings: { 'plait.notifications': false } }, async (opened) => {
  workbench = opened;
  plait = plaitViews(workbench);
  await plait.open();
  await plait.row('butter').waitFor();
});

describe('a task of tasks.json', () => {
  test('waits through a review, and after a reload its chain resumes in the same run', async () => {
    await workbench.runTask('serve');
    await expect.poll(() => workbench.terminalText()).toContain('cake, run 1: waiting for you');
    await workbench.reload();
    const notice = plait.notification('The task "check the cake" ended with the window');
    await notice.waitFor();
    await workbench.screenshot('interrupted-task');
    await notice.hover();
    await terminalsRestored(workbench.page);
    await notice.getByRole('button', { name: 'Resume "serve"' }).click();
    await expect.poll(() => workbench.terminalText()).toContain('cake/taste: needs review');
    expect(served()).toBe(false);

    await plait.press(plait.waitingRow('taste'), 'Accept');
    await expect.poll(served).toBe(true);
    expect(await workbench.status('cake')).toMatchObject({ runNumber: 1, state: 'done' });
    expect((await workbench.status('tea')).runNumber).toBe(1);
    await rm(join(workbench.folder, '.plait/workflows/tea.yaml'));
    workbench.plait('land', 'tea', '--mark');
    // The rows below it move up, and a click meanwhile would miss.
    await plait.row('tea').waitFor({ state: 'detached' });
  });

  test('stops only its own task when it is terminated', async () => {
    await plait.press(plait.row('beans'), 'Run Task');
    await plait.row('beans', 'running').waitFor();
    await workbench.runTask('just rice');
    await plait.row('rice', 'running').waitFor();
    await workbench.command('Tasks: Terminate Task');
    await workbench.pick('just rice');
    await plait.row('rice', 'stopped').waitFor();
    expect(await states('pots')).toMatchObject({ beans: 'running/command' });
  });
});

test('Pause shows in the graph at once, and Resume adds nothing to what was asked for', async () => {
  const graph = graphView(workbench);
  await plait.row('pots').click();
  await graph.button('Pause').click();
  await workbench.webview().getByText('Run 1 · pausing').waitFor();
  await workbench.screenshot('pausing');
  await graph.button('Resume').click();
  await workbench.webview().getByText('Run 1 · running').waitFor();
  provide('soft');
  await plait.row('pots', 'stopped').waitFor();
  expect(await states('pots')).toEqual({
    rice: 'stopped/user',
    beans: 'accepted',
    mash: 'waiting/not-selected',
  });
});

test('the play button of a failed task lets the rest follow, and asks about a task that is new', async () => {
  await plait.press(plait.row('toast'), 'Run Workflow');
  await plait.row('toast', 'failed').waitFor();
  provide('knife');
  const file = '.plait/workflows/toast.yaml';
  await workbench.write(file, `${files[file]}\n  - { id: jam, run: touch jam.txt }`);
  await plait.row('jam').waitFor();
  await plait.press(plait.waitingRow('slice', 'failed'), 'Retry');
  await workbench.page.getByRole('dialog').getByText('would start too: jam').waitFor();
  await workbench.answer('Cancel');

  await workbench.write(file, files[file]);
  await plait.row('jam').waitFor({ state: 'hidden' });
  await plait.press(plait.waitingRow('slice', 'failed'), 'Retry');
  await plait.row('toast', 'done').waitFor();
});

test('Sync is offered again after its check has failed', async () => {
  await workbench.write('bad', '');
  workbench.git('add', 'bad');
  workbench.git('commit', '--message=Spoil it');
  await plait.choose(plait.row('toast', 'done'), 'Sync with Base Branch');
  await plait.row('toast', 'failed').waitFor();
  expect(await plait.menuOf(plait.row('toast'))).toContain('Sync with Base Branch');

  workbench.git('revert', '--no-edit', 'HEAD');
  const failure = plait.waitingRow('Integration', 'check failed');
  await failure.hover();
  await workbench.screenshot('sync-again');
  await plait.press(failure, 'Sync with Base Branch');
  await plait.row('toast', 'done').waitFor();
});

test('the base of a run that is done can be advanced, for the tasks that are added later', async () => {
  await plait.choose(plait.row('toast', 'done'), 'Advance the Base');
  await workbench.answer('Advance the Base');
  await plait.notification('now begin from the tip of main').waitFor();
  expect((await workbench.status('toast')).base).toBe(workbench.git('rev-parse', 'main'));
});

test('Waiting for You has eight tasks in sight', async () => {
  const ids = Array.from({ length: 8 }, (_, i) => `cup-${i + 1}`);
  const tasks = ids.map((id) => ({ id, run: 'exit 1' }));
  await workbench.write('.plait/workflows/cups.json', JSON.stringify({ tasks }));
  workbench.plait('run', 'cups', '--detach');
  // A list draws only the rows that fit.
  for (const id of ids) await plait.waitingRow(id, 'failed').waitFor();
  await workbench.screenshot('many-waiting');
});
