import { join } from 'node:path';
import { expect, test } from 'vitest';
import { say, shell } from '../../scripts/tools/replies';
import type { Script } from '../../scripts/tools/scripted-agents';
import { BoardStore } from '../../src/board/store';
import type { Workbench } from '../support/workbench';
import { graphView } from './graph-view';
import { plaitViews } from './plait-views';
import { story } from './story';

const PLAN = `
- [ ] 1. Store recipes
- [ ] 2. List recipes
- [ ]* 3. Try it on a phone
`;
const script: Script = ({ turn }) =>
  turn === 0 ? shell('echo done > "$PLAIT_TASK.txt"') : say('Done.');
const options = {
  files: {
    '.kiro/specs/recipes/tasks.md': PLAN,
    '.plait/board.yaml':
      'ids: unique\ndefaults: { agent: claude, mode: acceptEdits, check: test -f README.md }\n',
    'README.md': 'Recipes.\n',
  },
  script,
};

let workbench: Workbench;
let plait: ReturnType<typeof plaitViews>;
let graph: ReturnType<typeof graphView>;
let store: BoardStore;

const dialog = () => workbench.page.locator('.monaco-dialog-box');
const clearNotifications = () => workbench.command('Notifications: Clear All Notifications');
const taskNamed = async (subject: string) =>
  (await store.read()).tasks.find((it) => it.subject === subject)!;

story(options, async (opened) => {
  workbench = opened;
  plait = plaitViews(workbench);
  graph = graphView(workbench);
  store = new BoardStore(join(workbench.folder, '.tasks'));
  await plait.open();
});

test('a task list is imported after a look at what that does', async () => {
  await workbench.command('Plait: Import Board Tasks');
  await workbench.pick('.kiro/specs/recipes/tasks.md');
  await dialog().getByText('(Kiro): 3 new tasks').waitFor();
  await dialog().getByText('Optional, and so made manual: 3').waitFor();
  expect((await store.read()).tasks).toEqual([]);
  await workbench.screenshot('board-import');
  await workbench.answer('Import');

  await plait.boardRow('Store recipes', /#[a-z]\w{5}/).waitFor();
  await graph.makeRoomFor(plait.header('Board'));
  await plait.boardRow('Try it on a phone', 'manual · blocked by').waitFor();
  await clearNotifications();
});

test('the tick has Undo, and a proposal is approved from its row', async () => {
  await store.create({ subject: 'Add photos', ids: 'unique', proposed: true, createdBy: 'task 7' });
  await plait.boardRow('Add photos', 'from task 7').waitFor();
  await plait.press(plait.boardRow('Store recipes'), 'Complete');
  const completed = plait.notification('is completed');
  await completed.waitFor();
  await workbench.screenshot('board-undo');
  await completed.getByRole('button', { name: 'Undo' }).click();
  await expect.poll(() => taskNamed('Store recipes')).toMatchObject({ ready: true, owner: null });
  await plait.boardRow('Completed').waitFor({ state: 'hidden' });

  await plait.press(plait.boardRow('Add photos'), 'Approve');
  await plait.boardRow('Proposed').waitFor({ state: 'hidden' });
  expect(await taskNamed('Add photos')).toMatchObject({ ready: true, proposed: false });
});

test('the inspector edits a task’s own settings, over the board’s defaults', async () => {
  await plait.boardRow('Add photos').click();
  await graph.checkbox('Manual').click();
  await expect.poll(() => taskNamed('Add photos')).toMatchObject({ manual: true });

  await plait.boardRow('List recipes').click();
  await graph.inspector.getByRole('heading', { name: 'List recipes' }).waitFor();
  await graph.field('Model').fill('-opus');
  await graph.inspector.getByText('are not valid').waitFor();
  await graph.field('Model').fill('opus');
  await graph.checkbox('Review').click();
  await expect
    .poll(async () => (await taskNamed('List recipes')).plait)
    .toEqual({ model: 'opus', review: true });
  await graph.inspector.getByText('are not valid').waitFor({ state: 'hidden' });
  await workbench.screenshot('board-settings');
});

test('a fresh run says that it carries results along, and they can be pushed and reopened', async () => {
  await plait.choose(plait.boardRow('Store recipes'), 'Run Task');
  await plait.row('Store recipes', 'accepted').waitFor();
  await plait.boardRow('Completed').click();
  await plait.boardRow('Store recipes', 'not landed').waitFor();

  await plait.choose(plait.row('board'), 'Fresh');
  await dialog().getByText('results that have not landed are carried into the new run').waitFor();
  await workbench.screenshot('board-fresh');
  await workbench.answer('Start a Fresh Run');
  await plait.waitingRow('List recipes').waitFor();
  await clearNotifications();

  const remote = join(workbench.profile, 'remote.git');
  workbench.git('init', '--quiet', '--bare', remote);
  workbench.git('remote', 'add', 'origin', remote);
  await workbench.command('Plait: Push Board Work');
  await plait.notification(/Pushed to origin: results of #\w+; unfinished work of #\w+/).waitFor();
  await workbench.command('Plait: Fetch Board Work');
  await plait.notification(/Fetched from origin: results of #\w+\./).waitFor();
  await clearNotifications();

  await plait.choose(plait.boardRow('Store recipes'), 'Reopen');
  await workbench.answer('Reopen');
  await expect.poll(() => taskNamed('Store recipes')).toMatchObject({ reopened: 1 });
});
