import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { say, shell } from '../../scripts/tools/replies';
import type { Script } from '../../scripts/tools/scripted-agents';
import type { Workbench } from '../support/workbench';
import { graphView } from './graph-view';
import { plaitViews } from './plait-views';
import { story } from './story';

const FILE = '.plait/workflows/port.yaml';
const task = { label: 'ticket', type: 'plait', workflow: 'port', as: 't9', inputs: { ticket: 9 } };

const files = {
  [FILE]: `inputs:
  ticket: { description: The number of the ticket } # from the tracker
tasks:
  - id: mod
    title: Port the modules
    forEach: [auth, search]
    run: echo "$PLAIT_INPUT_TICKET" > "$PLAIT_ITEM.txt"
  - id: last
    dependencies: [mod]
    run: cat *.txt > all
`,
  '.vscode/tasks.json': JSON.stringify({ version: '2.0.0', tasks: [task] }),
  'packages/app/.plait/workflows/app.yaml':
    'tasks: [{ id: inner, cwd: packages/app, run: touch built }]',
};

const script: Script = ({ turn }) => (turn === 0 ? shell('echo hello > hello') : say('It greets.'));

let workbench: Workbench;
let plait: ReturnType<typeof plaitViews>;
let graph: ReturnType<typeof graphView>;

story({ files, script, settings: { 'plait.notifications': false } }, async (opened) => {
  workbench = opened;
  plait = plaitViews(workbench);
  graph = graphView(workbench);
  await plait.open();
  await plait.row('Port the modules').click();
  await graph.node('mod').getByText('2 items').waitFor();
});

/** Answers the question that has this in its title or its prompt. */
async function type(question: string, answer: string) {
  const box = workbench.page.locator('.quick-input-widget', { hasText: question });
  await box.locator('.quick-input-box input').fill(answer);
  await workbench.page.keyboard.press('Enter');
}

const stateOf = (name: string) =>
  expect.poll(async () => (await workbench.status(name).catch(() => null))?.state);
const shown = (text: string) =>
  plait.editor.locator('.view-line', { hasText: text }).first().waitFor();

test('the inspector edits items, inputs and budgets', async () => {
  await graph.node('mod').click();
  await graph.field('Items').fill('auth\nsearch\nmail');
  await graph.node('mod').getByText('3 items').waitFor();
  await workbench.screenshot('reuse-items');
  await graph.pane.click({ position: { x: 20, y: 20 } });
  await graph.button('Inputs').click();
  await graph.field('New input').fill('depth');
  await graph.field('New input').press('Enter');
  const depth = graph.inspector.getByRole('group', { name: 'depth', exact: true });
  await depth.getByRole('textbox', { name: 'Default' }).fill('quick');
  await workbench.screenshot('reuse-inputs');
  await graph.button('Defaults').click();
  await graph.button('Budget').click();
  await graph.field('Dollars').fill('2.5');

  const text = await graph.saved(FILE);
  expect(parse(text)).toMatchObject({
    inputs: { ticket: { description: 'The number of the ticket' }, depth: { default: 'quick' } },
    budget: { usd: 2.5 },
    tasks: [{ forEach: ['auth', 'search', 'mail'] }, {}],
  });
  expect(text).toContain('# from the tracker');
});

test('Run asks for a missing input, and one card stands for the items', async () => {
  await workbench.command('Plait: Run Workflow');
  await type('Run "port": ticket', '12');
  await workbench.page.getByPlaceholder('Run, or select a value').waitFor();
  await workbench.screenshot('reuse-form');
  await workbench.page.keyboard.press('Enter');
  await graph.node('mod').getByText('3/3').waitFor();
  await stateOf('port').toBe('done');
  expect((await workbench.status('port')).inputs).toEqual({ ticket: '12', depth: 'quick' });
  await graph.node('mod').click();
  await graph.inspector
    .getByRole('list', { name: 'Items in this run' })
    .getByText('mail')
    .waitFor();
  await plait.row('Port the modules: mail', 'accepted').waitFor();
  expect(await plait.row('Port the modules').count()).toBe(0);
  await workbench.screenshot('reuse-run');
});

test('the form and tasks.json start runs with an alias', async () => {
  await workbench.command('Plait: Run with Options');
  await workbench.pick('Run as');
  await type('Run "port": Run as', 't13');
  await workbench.page.getByPlaceholder('Run, or select a value').press('Enter');
  await stateOf('port@t13').toBe('done');
  await plait.row('port@t13').waitFor();

  await workbench.runTask('ticket');
  await stateOf('port@t9').toBe('done');
  expect(
    workbench.git('show', `${(await workbench.status('port@t9')).integration.branch}:all`),
  ).toBe('9\n9\n9');
});

test('one task runs with no file, and has a history and a report', async () => {
  await workbench.command('Plait: Run One Task');
  await type('What should the agent do', 'Greet');
  await workbench.page.getByPlaceholder('Select the agent').fill('acceptEdits');
  await workbench.pick('acceptEdits');
  await type('A command that must pass', 'test -s hello');
  await stateOf('do-greet').toBe('done');

  await plait.choose(plait.row('do-greet'), 'Show History');
  await shown('test -s hello: passed');
  await workbench.screenshot('reuse-history');
  await plait.choose(plait.row('do-greet'), 'Show Report');
  await shown('It greets.');
  await workbench.screenshot('reuse-report');
});

test('a subfolder that is opened on its own has its workflows', async () => {
  await workbench.load({ folder: join(workbench.folder, 'packages/app') });
  await plait.open();
  await plait.choose(plait.row('app'), 'Run Workflow');
  await stateOf('app').toBe('done');
});
