import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { mcpTool, say, shell, shellNeedingApproval, writeFile } from '../../scripts/tools/replies';
import type { Script } from '../../scripts/tools/scripted-agents';
import { BoardStore } from '../../src/board/store';
import type { Workbench } from '../support/workbench';
import { graphView } from './graph-view';
import { plaitViews, taskFile } from './plait-views';
import { story } from './story';

const GOAL = 'Add "search" to ${workspaceFolder}; $(pwd) `pwd` %s \\c --help';
const SEARCH_PROMPT = 'Write search.txt.';

const script: Script = ({ agent, prompt, turn }) => {
  const workflow = `by-${agent}`;
  const planning = [
    mcpTool(agent, 'plait', 'workflow_guide', {}),
    writeFile(
      `.plait/workflows/${workflow}.yaml`,
      `tasks: [{ id: ${agent}-search, prompt: ${SEARCH_PROMPT} }]`,
    ),
    mcpTool(agent, 'plait', 'workflow_validate', { workflow }),
    mcpTool(agent, 'plait', 'workflow_run', { workflow }),
  ];
  let steps = [shell('echo done > "$PLAIT_TASK.txt"')];
  if (prompt.startsWith('Plan a Plait workflow')) steps = planning;
  if (prompt.startsWith('Publish')) steps = [shellNeedingApproval('cp 3.txt published.txt')];
  return steps[turn] ?? say('Done.');
};

const options = {
  files: {
    '.tasks/task_1.json': taskFile(1, 'Design the API'),
    '.tasks/task_2.json': taskFile(2, 'Write the tests', [1]),
    '.tasks/task_3.json': taskFile(3, 'Write the docs', [1]),
    '.tasks/task_4.json': taskFile(4, 'Tidy up', [5]),
    '.tasks/task_5.json': '{ "id": 5, ',
  },
  script,
  workspaceTrust: true,
  settings: { 'security.workspace.trust.startupPrompt': 'never', 'chat.disableAIFeatures': false },
};

let workbench: Workbench;
let plait: ReturnType<typeof plaitViews>;
let graph: ReturnType<typeof graphView>;
let store: BoardStore;

const keyboard = () => workbench.page.keyboard;
const dialog = () => workbench.page.locator('.monaco-dialog-box');
const clearNotifications = () => workbench.command('Notifications: Clear All Notifications');
const card = (id: string, words: string | RegExp) => graph.node(id).getByText(words).waitFor();

async function type(question: string, answer: string) {
  const box = workbench.page.locator('.quick-input-widget', { hasText: question });
  await box.locator('input.input').fill(answer);
  await keyboard().press('Enter');
}

const makeRoomForBoard = () => graph.makeRoomFor(plait.header('Board'));

story(options, async (opened) => {
  workbench = opened;
  plait = plaitViews(workbench);
  graph = graphView(workbench);
  store = new BoardStore(join(workbench.folder, '.tasks'));
  await plait.open();
  await makeRoomForBoard();
});

test('an untrusted folder shows its board and its problems, and starts nothing', async () => {
  await plait.boardRow('Write the tests', '#2 · blocked by #1').waitFor();
  await plait.boardRow('Tidy up', 'blocked by #5 (missing)').waitFor();
  await plait.boardRow('task_5.json', 'not a usable task').waitFor();
  await plait.boardRow('task_4.json', 'missing or unreadable').waitFor();
  await plait.sidebar.getByRole('button', { name: 'Plan a Workflow from a Goal' }).waitFor();
  await workbench.screenshot('board-untrusted');

  const refusal = plait.notification('Plait runs nothing in a folder that is not trusted');
  for (const title of ['Run Board', 'Connect Agents', 'Plan a Workflow from a Goal']) {
    await clearNotifications();
    await refusal.waitFor({ state: 'hidden' });
    await workbench.command(`Plait: ${title}`);
    await refusal.waitFor();
  }
  expect(existsSync(join(workbench.folder, '.git', 'plait'))).toBe(false);
  await refusal.getByRole('button', { name: 'Manage Workspace Trust' }).click();
  await workbench.trust();
  await workbench.page
    .locator('.statusbar')
    .getByText('Restricted Mode')
    .waitFor({ state: 'hidden' });
});

test('the view follows other processes and leases, and offers what applies', async () => {
  await workbench.write('.tasks/task_5.json', taskFile(5, 'Choose a licence'));
  await plait.boardRow('Problems').waitFor({ state: 'hidden' });
  expect(await plait.menuOf(plait.boardRow('Write the tests'))).toEqual([
    'Edit Board Task',
    "Open Board Task's File",
    'Run Task',
    'Delete Board Task...',
  ]);

  await store.claim({ id: 5, owner: 'night shift' });
  await plait.boardRow('Choose a licence', /night shift · until \d/).waitFor();
  await store.claim({ id: 5, owner: 'night shift', leaseMs: 1000 });
  await plait.boardRow('In progress').waitFor({ state: 'hidden' });

  await plait.press(plait.boardRow('Design the API'), 'Claim');
  await workbench.pick('2 hours');
  await plait.press(plait.boardRow('Design the API', userInfo().username), 'Complete');
  await plait.notification('Now ready: #2, #3').waitFor();

  await store.claim({ id: 2, owner: 'night shift' });
  await plait.press(plait.boardRow('Write the tests', 'night shift'), 'Release');
  await dialog().getByText('night shift holds it until').waitFor();
  await workbench.answer('Release');
  await expect.poll(() => store.get(2)).toMatchObject({ ready: true, owner: null });

  await workbench.command('Plait: New Board Task');
  await type('What is to be done?', 'Announce it');
  await type('need to know', 'In the changelog.');
  await plait.boardRow('Announce it', '#6').waitFor();
  expect((await store.get(6)).description).toBe('In the changelog.');
  await clearNotifications();
});

test('the graph edits the board, and follows it', async () => {
  await plait.boardRow('Write the docs').click();
  await graph.shows('1>2', '1>3', '5>4');
  await graph.field('Subject').fill('Write the <b>guide</b>');
  await graph.field('Description').fill('For cooks.');
  await plait.boardRow('Write the <b>guide</b>').waitFor();
  await expect.poll(() => store.get(3)).toMatchObject({ description: 'For cooks.' });

  await graph.node('3').click();
  await keyboard().press('n');
  await graph.hasFocus(graph.frame.locator('.name-box input'));
  await keyboard().type('Publish it');
  await keyboard().press('Enter');
  await graph.hasFocus(graph.field('Description'));
  expect(await store.get(7)).toMatchObject({ subject: 'Publish it', blockedBy: [3] });

  const link = async (from: string, to: string) => {
    await graph.button('Fit to View').click();
    await graph.node(from).hover();
    await graph.node(to).hover();
    await graph.drag(await graph.pointOf(graph.node(from)), await graph.pointOf(graph.node(to)));
    await workbench.page.mouse.up();
  };
  await link('7', '1');
  await graph.frame.getByRole('alert').getByText('That would make a cycle').waitFor();
  await link('2', '7');
  await expect.poll(() => store.get(7)).toMatchObject({ blockedBy: [3, 2] });
  expect((await store.get(1)).blockedBy).toEqual([]);

  await graph.node('5').click();
  await keyboard().press('Delete');
  await dialog().getByText('#4 will no longer wait for it').waitFor();
  await workbench.answer('Delete');
  await graph.shows('1>2', '1>3', '2>7', '3>7');
  expect(await store.get(4)).toMatchObject({ ready: true, blockedBy: [] });

  await store.delete(4);
  await store.claim({ id: 6, owner: 'night shift' });
  await card('6', 'night shift');
  await graph.node('7').click();
  await workbench.screenshot('board-light');
});

test('a task is put on an edge of the board, and duplicated with its blockers', async () => {
  await graph.button('Fit to View').click();
  const middle = await graph.pointOf(graph.edge('1', '2'));
  await workbench.page.mouse.click(middle.x, middle.y);
  await graph.button('Insert Task').click();
  await graph.hasFocus(graph.frame.locator('.name-box input'));
  await keyboard().type('Plan the tests');
  await keyboard().press('Enter');
  await graph.shows('1>8', '8>2', '1>3', '2>7', '3>7');

  await graph.inspector.getByRole('button', { name: 'Duplicate' }).click();
  await graph.shows('1>8', '1>9', '8>2', '1>3', '2>7', '3>7');
  expect(await store.get(9)).toMatchObject({ subject: 'Plan the tests', blockedBy: [1] });

  await store.update(2, { blockedBy: [1] });
  for (const id of [8, 9]) await store.delete(id);
  await graph.shows('1>2', '1>3', '2>7', '3>7');
});

test('a board run shows wherever a workflow’s does, also after a reload', async () => {
  await graph.button('Run board').click();
  await plait.waitingRow('Publish it', 'needs approval').waitFor();
  await workbench.reload();
  await plait.row('board', 'waiting for you').waitFor();
  await makeRoomForBoard();
  await plait.boardRow('Publish it', 'needs approval · plait board run 1').waitFor();
  await card('2', 'accepted');
  await card('7', 'needs approval');
  await workbench.setTheme('dark');
  await plait.boardRow('Publish it').click();
  await expect.poll(() => workbench.terminalText()).toContain('Do you want to proceed');
  await workbench.screenshot('board-run-dark');
  await expect.poll(plait.terminalHasFocus).toBe(true);
  await keyboard().press('Enter');

  await plait.row('board', 'done').waitFor();
  await card('@integration', 'accepted');
  expect(workbench.git('show', 'plait/board/1/integration:published.txt')).toBe('done');
  expect(await store.get(6)).toMatchObject({ status: 'in_progress', owner: 'night shift' });
  await workbench.command('View: Close All Editors');
  await clearNotifications();
});

test.each([
  ['claude', 'Claude Code'],
  ['codex', 'Codex'],
])(
  '%s plans a workflow, whose graph opens, and has to ask before running it',
  async (agent, label) => {
    await workbench.command('Plait: Plan a Workflow from a Goal');
    await workbench.pick(label);
    await type('What should get done?', GOAL);
    await graph.node(`${agent}-search`).waitFor();
    await expect
      .poll(() => workbench.terminalText())
      .toMatch(/Workflow Run[^]*Do you want to proceed|Allow .* "workflow_run"/);
    await workbench.screenshot(`planning-${agent}`);

    const [first, guide, , validation] = workbench.modelRequests.filter(
      (request) => request.agent === agent && request.prompt.startsWith('Plan a Plait'),
    );
    expect(first!.prompt.split('\n').at(-1)).toBe(GOAL);
    expect(guide!.latest).toContain('Split the goal into tasks');
    expect(validation!.latest).toMatch(/ok\W+true/);
    expect(workbench.git('branch', '--list', 'plait/by-*')).toBe('');
    expect(await plait.terminalHasFocus()).toBe(true);
    await workbench.command('Terminal: Kill the Active Terminal Instance');
  },
);

test('the planned task is told its prompt, and nothing of the planning', async () => {
  await graph.button('Run workflow').click();
  await plait.notification('plait/by-codex/1/integration').waitFor();
  const first = workbench.modelRequests.find(({ prompt }) => prompt.includes(SEARCH_PROMPT));
  expect(first).toMatchObject({ prompt: SEARCH_PROMPT, turn: 0 });
  await workbench.command('View: Close All Editors');
  await clearNotifications();
});

test('Connect Agents runs what it showed, once, by a path that outlasts an update', async () => {
  await workbench.command('Plait: Connect Agents');
  await dialog().getByText('mcp add').waitFor();
  const shown = await dialog().innerText();
  const launcher = /^claude mcp add --scope user plait -- (.*) mcp$/m.exec(shown)![1]!;
  expect(shown).toContain(`codex mcp add plait -- ${launcher} mcp`);
  // Planning has left no server behind, and nothing is added before the answer.
  expect(workbench.run('codex', ['mcp', 'list'])).toContain('No MCP servers');
  expect(workbench.run('claude', ['mcp', 'list'])).toContain('No MCP servers');
  await workbench.screenshot('connect-agents');
  await workbench.answer('Connect Both');
  await plait.notification("New sessions of Claude Code and Codex have Plait's tools").waitFor();
  expect(workbench.run('codex', ['mcp', 'list'])).toContain(launcher);

  await workbench.command('Plait: Connect Agents');
  await plait.notification('already connected to Claude Code and Codex').waitFor();

  const where = { cwd: workbench.profile, absolute: true, onlyDirectories: true };
  const installed = globSync('**/extensions/plait.plait-*', where)[0]!.replace(/\/$/, '');
  renameSync(installed, `${installed}.1`);
  try {
    expect(workbench.run('claude', ['mcp', 'get', 'plait'])).toMatch(/Status: \S+ Connected/);
  } finally {
    renameSync(`${installed}.1`, installed);
  }
  await clearNotifications();
});

test('VS Code lists the MCP server too', async () => {
  await workbench.command('MCP: List Servers');
  await workbench.page.locator('.quick-input-list').getByText('Plait').first().waitFor();
  await keyboard().press('Escape');
});

test('a board of 10,000 tasks is shown a page at a time, and drawn', async () => {
  const large = join(workbench.folder, 'large');
  mkdirSync(large);
  for (let id = 101; id <= 10_100; id++)
    writeFileSync(
      join(large, `task_${id}.json`),
      taskFile(id, `Step ${id}`, id > 250 ? [id - 150] : []),
    );
  renameSync(store.folder, join(workbench.folder, 'small'));
  await plait.header('Board').waitFor({ state: 'hidden' });
  renameSync(large, store.folder);
  await makeRoomForBoard();
  await plait.boardRow('Step 101').click();
  await card('101', 'ready');
  await graph.button('Complete Board Task: 101').last().click();
  await card('101', 'completed');
  await plait.boardRow('Step 101').waitFor({ state: 'hidden' });
  await workbench.screenshot('board-large');

  await plait.boardRow('Ready').click();
  await plait.boardRow('Blocked', '9,849').waitFor();
  await keyboard().press('End');
  await plait.boardRow('Show 100 more', 'of 9,749').click();
  await plait.boardRow('Step 352').waitFor();
});
