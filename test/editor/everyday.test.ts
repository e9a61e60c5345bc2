import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { HELD_CHECK, type Workbench } from '../support/workbench';
import { plaitViews } from './plait-views';
import { story } from './story';

const TASKS = {
  version: '2.0.0',
  tasks: [
    { label: 'bake', type: 'plait', workflow: 'bake', task: 'dough', fresh: true },
    { label: 'serve', type: 'shell', command: 'touch served', dependsOn: ['bake'] },
    { label: 'burn', type: 'plait', workflow: 'burn' },
    { label: 'serve burnt', type: 'shell', command: 'touch burnt', dependsOn: ['burn'] },
    { label: 'simmer', type: 'plait', workflow: '${config:dinner}' },
  ].map((task) => ({ ...task, problemMatcher: [] })),
};

const files = {
  'pot.txt': 'in the checkout\n',
  '.vscode/tasks.json': JSON.stringify(TASKS),
  '.plait/workflows/bake.yaml': `tasks:
  - { id: dough, run: echo $PLAIT_PORT $$ > dough.txt, review: false }
  - id: loaf
    dependencies: [dough]
    run: echo loaf > loaf.txt
    check: ${HELD_CHECK}
    review: true`,
  '.plait/workflows/burn.yaml': 'tasks: [{ id: toast, run: echo too hot; exit 7 }]',
  '.plait/workflows/simmer.yaml': `tasks:
  - id: stock
    run: echo in the worktree > pot.txt; echo pot.txt:1 needs stirring; sleep 600`,
};

let workbench: Workbench;
let plait: ReturnType<typeof plaitViews>;

const loaf = async () => (await workbench.status('bake')).tasks[1]!;
const exists = (path: string) => existsSync(join(workbench.folder, path));
const runnerPid = () => JSON.parse(workbench.plait('doctor', '--json')).runner.pid;

async function reviewAgain(gesture: () => Promise<void>) {
  await workbench.holding(async () => {
    await gesture();
    await plait.row('loaf', 'checking').waitFor();
  });
  await plait.row('loaf', 'needs review').waitFor();
  await plait.row('bake', 'waiting for you').waitFor();
}

story({ files, settings: { dinner: 'simmer', 'plait.notifications': false } }, async (opened) => {
  workbench = opened;
  plait = plaitViews(workbench);
  await plait.open();
  await plait.row('stock').waitFor();
});

describe('the command line', () => {
  test('is on the PATH of a terminal, and the window follows the run that it starts', async () => {
    await workbench.command('Terminal: Create New Terminal');
    await expect.poll(() => workbench.terminalText()).toMatch(/project[$#]/);
    await workbench.page.keyboard.type('plait run bake --detach\n');
    await plait.waitingRow('loaf', 'needs review').waitFor();
    await plait.row('loaf', 'needs review').waitFor();
  });
});

describe('a review by hand', () => {
  test('takes an edit in the worktree, and brings it back from a snapshot after Redo', async () => {
    const { page } = workbench;
    await plait.row('loaf').locator('.monaco-tl-twistie').click();
    await plait.press(plait.row('loaf.txt', 'added'), 'Edit in Worktree');
    await plait.editor.locator('.view-line', { hasText: 'loaf' }).click();
    await page.keyboard.insertText(' with seeds');
    await plait.choose(plait.row('loaf'), 'Redo');
    await reviewAgain(() => workbench.answer('Redo'));
    expect((await loaf()).snapshots).toHaveLength(2);

    await plait.choose(plait.row('loaf', 'needs review'), 'Restore Snapshot');
    await workbench.pick('latest');
    await reviewAgain(() => workbench.pick("Make It the Task's Result"));
    expect(workbench.git('show', (await loaf()).commit!)).toContain('seeds');
    await plait.choose(plait.row('loaf', 'needs review'), 'Show Changes');
    await plait.editor.locator('.modified .view-line', { hasText: /with.seeds/ }).waitFor();
    await plait.titleButton('Accept').click();
    await plait.row('bake', 'done').waitFor();
    expect(workbench.git('show', 'plait/bake/1/integration:loaf.txt')).toBe('loaf with seeds');
  });

  test('ends with the branch pushed for a pull request', async () => {
    workbench.git('init', '--bare', '../remote.git');
    workbench.git('remote', 'add', 'origin', '../remote.git');
    await workbench.command('Plait: Open Branch for a Pull Request');
    await workbench.pick('Push to origin');
    await expect.poll(() => workbench.git('ls-remote', 'origin')).toContain('bake/1/integration');
  });
});

describe('tasks.json', () => {
  test('runs a workflow before the task that depends on it, and keeps the earlier run', async () => {
    await workbench.runTask('serve');
    await expect.poll(() => exists('served')).toBe(true);
    expect(await workbench.status('bake')).toMatchObject({ runNumber: 2, state: 'partial' });
    await plait.row('Earlier runs').click();
    await plait.row('Run 1', 'done').waitFor();
  });

  test('prints a failure as a failure, and holds back what depends on it', async () => {
    await workbench.runTask('serve burnt');
    await expect.poll(() => workbench.terminalText()).toMatch(/toast.*failed[^]*exit code: 1/);
    expect(await workbench.terminalText()).not.toContain('failed to launch');
    await workbench.screenshot('task-failed');
    await plait.waitingRow('toast', 'failed').click();
    await plait.editor
      .locator('.view-line', { hasText: /^too.hot$/ })
      .first()
      .waitFor();
    expect(exists('burnt')).toBe(false);
  });

  test('leaves the run alone on a reload, and stops it on Terminate', async () => {
    await workbench.runTask('simmer');
    await expect.poll(() => workbench.terminalText()).toMatch(/stock.*running/);
    await workbench.reload();
    await plait.row('stock', 'running').waitFor();
    await workbench.runTask('simmer');
    await expect.poll(() => workbench.terminalText()).toMatch(/stock goes on: it is running/);
    await workbench.command('Tasks: Terminate Task');
    await workbench.pick('simmer');
    await plait.row('simmer', 'stopped').waitFor();
  });
});

describe('a live task', () => {
  test('has file links that open in its worktree', async () => {
    const { page } = workbench;
    await plait.press(plait.row('stock'), 'Retry');
    await plait.row('stock', 'running').click();
    await expect.poll(() => workbench.terminalText()).toMatch(/^pot.txt:1 needs stirring/m);
    const line = page.locator('.terminal-wrapper.active .xterm-rows > div', {
      hasText: /^pot.txt:1/,
    });
    const { x, y } = (await line.last().boundingBox())!;
    await page.mouse.move(x + 20, y + 6);
    await page.getByText("Open in the task's worktree").waitFor();
    await page.keyboard.down('ControlOrMeta');
    await page.mouse.click(x + 20, y + 6);
    await page.keyboard.up('ControlOrMeta');
    await plait.editor.locator('.view-line', { hasText: /in.the.worktree/ }).waitFor();
  });

  test('opens on a click that crosses a redraw of the whole tree', async () => {
    const { connection } = workbench;
    await expect.poll(plait.terminalHasFocus).toBe(false);
    await connection.stall();
    await workbench.write('.plait/workflows/stew.yaml', 'tasks: [{ id: chop, run: echo }]');
    await expect.poll(connection.sent).toMatch(/\$refresh[^]{0,9}"plait\.workflows"/);
    await plait.row('stock', 'running').click();
    await connection.resume();
    await expect.poll(plait.terminalHasFocus).toBe(true);
  });

  test('is shown as stopped when its runner dies, and a shutdown is respected', async () => {
    process.kill(runnerPid(), 'SIGKILL');
    await plait.waitingRow('stock', 'stopped by a crash').waitFor();

    workbench.plait('shutdown');
    await workbench.command('Plait: Show Log');
    await workbench.page.locator('.panel .view-line', { hasText: /was.shut.down/ }).waitFor();
    await workbench.write('.plait/workflows/rest.yaml', 'tasks: [{ id: nap, run: echo }]');
    await plait.row('nap').waitFor();
    expect(exists('.git/plait/runner.json')).toBe(false);
    await plait.press(plait.row('rest'), 'Run Workflow');
    await plait.row('rest', 'done').waitFor();
  });
});

describe('Run', () => {
  test('names the error of an invalid file, as text', async () => {
    const link = '[click](command:workbench.action.closeFolder)';
    const text = `tasks: [{ id: nap, run: echo, dependencies: ["${link}"] }]`;
    await workbench.write('.plait/workflows/rest.yaml', text);
    await plait.press(plait.row('rest', '1 error'), 'Run Workflow');
    const message = plait.notification('"rest" has 1 error. Line 1');
    expect(await message.innerText()).toContain('Correct the file');
    expect(await message.locator('.notification-list-item-message a').count()).toBe(0);
    await workbench.screenshot('invalid-file');
  });

  test('asks once before it gives an agent full access', async () => {
    const text = 'tasks: [{ id: dream, agent: codex, mode: yolo, prompt: Dream. }]';
    await workbench.write('.plait/workflows/wild.yaml', text);
    const run = async () => {
      await workbench.command('Plait: Run Workflow');
      await workbench.pick('wild');
    };
    await workbench.command('View: Close All Editors');
    await run();
    await workbench.screenshot('full-access');
    await workbench.answer('Run with Full Access');
    await plait.waitingRow('dream', 'API error').waitFor();
    const asked = workbench.modelRequests.length;
    await run();
    await expect.poll(() => workbench.modelRequests.length).toBeGreaterThan(asked);
  });
});

describe('a window of several folders', () => {
  test('has a row for each repository, and one list of what waits', async () => {
    const { folder } = workbench;
    workbench.git('clone', '.', '../bakery');
    await workbench.write(
      '../both.code-workspace',
      '{"folders":[{"path":"project"},{"path":"bakery"}]}',
    );
    const workspace = join(folder, '..', 'both.code-workspace');
    await workbench.load({ workspace });
    // In a browser, VS Code starts from its cached copy of the file. Without one it can miss the folders.
    await workbench.reload();
    await plait.open();
    // Until its run is read, the first repository's workflow looks like the second's.
    await plait.row('burn', 'failed').waitFor();
    await plait.row('project').click();
    await plait.row('burn', 'failed').waitFor({ state: 'hidden' });
    await plait.press(plait.row('burn', '1 task'), 'Run Workflow');
    await plait.row('burn', 'failed').waitFor();
    // A list draws only the rows that fit, so make room.
    await plait.header('Workflows').locator('.title').click();
    await plait.waitingRow('toast', 'bakery').waitFor();
    await plait.waitingRow('toast', 'project').waitFor();
    await workbench.screenshot('several-folders');
  });
});
