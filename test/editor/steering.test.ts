import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { statesOf } from '../support/project';
import { HELD_CHECK, type Workbench } from '../support/workbench';
import { graphView } from './graph-view';
import { plaitViews } from './plait-views';
import { story } from './story';

const FILE = '.plait/workflows/tea.json';
const tasks = [
  { id: 'boil', run: 'until [ -e "$HOME/hot" ]; do sleep 0.1; done; echo hot > water.txt' },
  { id: 'steep', dependencies: ['boil'], run: 'echo green > tea.txt' },
  { id: 'milk', dependencies: ['boil'], run: 'echo sour; exit 1' },
];
const text = `${JSON.stringify({ tasks, finalCheck: HELD_CHECK }, null, 2)}\n`;

let workbench: Workbench;
let plait: ReturnType<typeof plaitViews>;
let graph: ReturnType<typeof graphView>;

const status = (workflow = 'tea') => workbench.status(workflow);
const branch = async () => (await status()).integration.branch!;
const lens = (title: string) => plait.editor.locator('.codelens-decoration a', { hasText: title });
const line = (words: RegExp) => plait.editor.locator('.view-line', { hasText: words }).first();

async function runsToDone(gesture: () => Promise<void>) {
  await workbench.holding(async () => {
    await gesture();
    await plait.row('Integration', 'checking').waitFor();
  });
  await plait.row('tea', 'done').waitFor();
  await plait.row('Integration', 'accepted').waitFor();
}

story({ files: { [FILE]: text }, settings: { 'plait.notifications': false } }, async (opened) => {
  workbench = opened;
  plait = plaitViews(workbench);
  graph = graphView(workbench);
  await plait.open();
  await plait.row('boil').waitFor();
});

test('a JSON workflow runs from its lens, and Pause lets only what has started finish', async () => {
  await workbench.openFile('.plait/workflows/tea.json');
  await lens('Run Workflow').click();
  await plait.row('boil', 'running').waitFor();
  await plait.choose(plait.row('tea'), 'Pause');
  await plait.row('tea', 'pausing').waitFor();
  const offered = await plait.menuOf(plait.row('tea'));
  expect([offered.includes('Resume'), offered.includes('Pause')]).toEqual([true, false]);
  workbench.run('sh', ['-c', 'touch "$HOME/hot"']);
  await expect.poll(async () => (await status()).tasks[0]!.state).toBe('accepted');
  expect(await status()).toMatchObject({ state: 'paused', tasks: [{}, { commit: null }, {}] });
});

test('Skip lets the run end without a task that failed', async () => {
  await plait.press(plait.row('tea', 'paused'), 'Resume');
  await plait.row('tea', 'failed').waitFor();
  await plait.choose(plait.row('milk', 'failed'), 'Skip');
  await plait.row('tea', 'done').waitFor();
  expect(statesOf(await status())).toEqual({
    boil: 'accepted',
    steep: 'accepted',
    milk: 'skipped',
  });
});

test('an edit in the graph changes one value, and marks and explains what it outdates', async () => {
  await lens('Show in Graph').nth(1).click();
  await graph.field('Command').fill('echo black > tea.txt');
  await workbench.page.keyboard.press('ControlOrMeta+S');
  await expect.poll(() => workbench.read(FILE)).toBe(text.replace('green', 'black'));
  await graph.node('steep').getByText('outdated').waitFor();
  await workbench.screenshot('outdated');

  await plait.choose(plait.row('tea'), 'Preview Run');
  await line(/boil.is.kept/).waitFor();
  await line(/steep.runs:.*command/).waitFor();
  await runsToDone(() => plait.press(plait.row('tea'), 'Run Workflow'));
  expect(workbench.git('show', `${await branch()}:tea.txt`)).toBe('black');
});

test('Sync takes in a new commit, and Squash lands the run as one', async () => {
  workbench.git('config', 'user.name', 'Plait tests');
  workbench.git('config', 'user.email', 'tests@example.invalid');
  workbench.git('commit', '--all', '--message=Prefer black');
  await runsToDone(() => plait.choose(plait.row('tea', 'done'), 'Sync with Base Branch'));
  expect(workbench.git('log', await branch())).toContain('Prefer black');

  await plait.choose(plait.row('tea', 'done'), 'Land');
  await workbench.pick('Squash');
  await plait.row('tea', 'landed').waitFor();
  expect(workbench.git('log', '--format=%s', '--max-count=1', 'HEAD^@')).toBe('Prefer black');
  expect(workbench.git('show', '--format=', '--name-only')).toBe('tea.txt\nwater.txt');
});

test('what is left can be removed, and the runner shut down', async () => {
  await workbench.command('Plait: Remove Idle Worktrees and Landed Branches');
  await plait.notification(/Removed \d idle worktree/).waitFor();
  expect(workbench.git('worktree', 'list').split('\n')).toHaveLength(1);

  await workbench.command('Plait: Shut Down Runner');
  await plait.notification('The runner has shut down').waitFor();
  expect(existsSync(join(workbench.folder, '.git', 'plait', 'runner.json'))).toBe(false);
});

test('a click on a row that has just gone decides nothing about the task in the editor', async () => {
  const cups = ['black', 'white'].map((id) => ({ id, run: `echo tea > ${id}.txt`, review: true }));
  await workbench.write('.plait/workflows/cups.json', JSON.stringify({ tasks: cups }));
  workbench.plait('run', 'cups', '--detach');
  const black = plait.waitingRow('black', 'needs review');
  await black.waitFor();
  await plait.waitingRow('white', 'needs review').waitFor();
  await plait.row('cups', 'waiting for you').waitFor();
  await plait.choose(plait.row('white', 'needs review'), 'Show Changes');
  await plait.titleButton('Accept').waitFor();

  await plait.pointAt(black, 'Accept');
  workbench.plait('accept', 'cups', 'black');
  await black.waitFor({ state: 'hidden' });
  await workbench.page.keyboard.press('Enter');
  await plait.notification('The list had just changed').waitFor();
  await workbench.screenshot('missed-click');
  expect(statesOf(await status('cups'))).toEqual({ black: 'accepted', white: 'review/requested' });
});

test('a row is redrawn neither as time passes nor when another row changes', async () => {
  const until = (file: string) => `until [ -e "$HOME/${file}" ]; do sleep 0.1; done`;
  const pots = [
    { id: 'slow', run: until('never') },
    { id: 'quick', run: until('ready') },
    { id: 'first', run: until('live') },
    { id: 'later', dependencies: ['slow'], run: 'true' },
  ];
  await workbench.write('.plait/workflows/brew.json', JSON.stringify({ tasks: pots }));
  await plait.press(plait.row('brew', '4 tasks'), 'Run Workflow');
  const atWork = { state: 'running', reason: 'command', live: true };
  await expect.poll(() => status('brew')).toMatchObject({ tasks: [atWork, atWork, atWork, {}] });
  // Changes are drawn in order, so the tree shows all the others once it shows this one.
  workbench.run('sh', ['-c', 'touch "$HOME/live"']);
  await plait.row('first', 'accepted').waitFor();
  await plait.row('slow', /running · since \d/).waitFor();
  // A redraw replaces a row's buttons.
  const buttons = await Promise.all(
    ['brew', 'slow', 'later', 'quick'].map((label) =>
      plait.row(label).locator('.action-item').first().elementHandle(),
    ),
  );
  const kept = () => Promise.all(buttons.map((each) => each.evaluate((it) => it.isConnected)));

  const elapsed = async () => /slow: [\dm ]+s/.exec(await plait.statusItem.ariaSnapshot())![0];
  for (let ticks = 0; ticks < 2; ticks++) await expect.poll(elapsed).not.toBe(await elapsed());
  expect(await kept()).toEqual([true, true, true, true]);

  workbench.run('sh', ['-c', 'touch "$HOME/ready"']);
  await plait.row('quick', 'accepted').waitFor();
  await plait.header('Workflows').getByText('brew · 2/4').waitFor();
  expect(await kept()).toEqual([true, true, true, false]);
  await plait.statusItem.hover();
  await workbench.page.locator('.monaco-hover', { hasText: 'slow: ' }).waitFor();
  await workbench.screenshot('running-rows');
  await plait.press(plait.row('slow'), 'Stop');
  await plait.row('slow', 'stopped').waitFor();
});

test('a slow window is not redrawn again for changes that it already shows', async () => {
  const { connection } = workbench;
  const redraw = /\$refresh[^]{0,9}"plait\.workflows"/g;
  const pour = JSON.stringify({ tasks: [{ id: 'pour', run: 'echo tea > mug.txt', review: true }] });
  await connection.stall();
  await workbench.write('.plait/workflows/mug.json', pour);
  await expect.poll(async () => (await connection.sent()).match(redraw)).not.toBeNull();
  workbench.plait('run', 'mug', '--detach');
  // The other task that waits is `white`.
  await expect.poll(connection.sent).toContain('Plait: 2 waiting"');
  await connection.resume();
  await plait.row('mug', 'waiting for you').waitFor();

  // Changes are drawn in order, so no redraw is left once the tree shows this one.
  await workbench.write('urn.json', pour);
  workbench.run('mv', ['urn.json', '.plait/workflows']);
  await plait.row('urn', '1 task').waitFor();
  const sent = await connection.sent();
  const sinceShown = sent.slice(sent.search(/"mug"[^]{0,30}waiting for you/));
  expect(sinceShown.match(redraw)).toHaveLength(1);
});

test('an accepted failure shows as overridden, also when it lands', async () => {
  const stale = { id: 'stale', run: 'echo old > leaves.txt', check: 'false' };
  await workbench.write('.plait/workflows/old.json', JSON.stringify({ tasks: [stale] }));
  await workbench.command('View: Close All Editors');
  await plait.row('old', '1 task').click();
  await graph.button('Run workflow').click();
  await plait.row('old', 'failed').waitFor();
  await plait.choose(plait.row('stale', 'check failed'), 'Accept');
  await plait.row('old', 'done').waitFor();
  const row = plait.row('stale', 'accepted, check overridden');
  await graph.node('stale').getByText('overridden').click();
  await graph.inspector.getByText('accepted, check overridden').waitFor();
  const { message } = (await status('old')).tasks[0]!;
  await graph.inspector.getByText(message!).waitFor();
  await workbench.screenshot('overridden');
  await row.click();
  await line(/Accepted,.check.overridden/).waitFor();

  await plait.press(plait.row('old', 'done'), 'Land');
  const warning = 'Accepted, check overridden: "stale".';
  await workbench.page.locator('.quick-input-widget').getByText(warning).waitFor();
  await workbench.screenshot('overridden-land');
  await workbench.pick('Mark as Landed');
  await plait.notification(`has landed. ${warning}`).waitFor();
});
