import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { BoardStore } from '../../src/board/store';
import { openWorkbench, type Workbench } from '../support/workbench';
import { graphView } from './graph-view';
import { taskFile } from './plait-views';

const PROSE = 'Read the notes.\nThen write: "the plan".\n';
const LONG_TITLE =
  'Write the tests for the search page, with an empty query and with a thousand hits';
const WORKFLOW = `defaults:
  agent: claude
  check: npm test
tasks:
  - id: plan
    prompt: |
      Read the notes.
      Then write: "the plan".
  - id: search-page-tests
    title: ${LONG_TITLE}
    needs: [plan]
    prompt: Test it.
    check: []
`;
const ELSEWHERE = `defaults:
  agent: claude
  mode: yolo
  runsOn:
    container:
      image: dev # pinned
      passEnv: [API_KEY]
tasks:
  - id: plan
    prompt: Plan it.
  - id: heavy
    needs: [plan]
    run: make
    runsOn:
      kubernetes:
        image: big
        podTemplate: { spec: { nodeSelector: { pool: "1" }, priority: 5 } }
`;
const NAMES = ['dropdown', 'undo', 'select', 'save', 'naming', 'file', 'work', 'none', 'find'];
const pathOf = (name: string) => `.plait/workflows/${name}.yaml`;

let workbench: Workbench;
let graph: ReturnType<typeof graphView>;
let store: BoardStore;

beforeAll(async () => {
  workbench = await openWorkbench({
    files: {
      ...Object.fromEntries(NAMES.map((name) => [pathOf(name), WORKFLOW])),
      [pathOf('where')]: ELSEWHERE,
      '.plait/workflows/taken.md': 'Mine.',
      '.tasks/task_1.json': taskFile(1, 'Design the API'),
    },
  });
  graph = graphView(workbench);
  store = new BoardStore(join(workbench.folder, '.tasks'));
});

afterEach(async ({ task }) => {
  if (task.result?.state === 'fail') await workbench.screenshot(`failed-graph-${task.id}`);
  await workbench.command('File: Save All');
  await expect.poll(() => workbench.page.locator('.tab.dirty').count()).toBe(0);
  await workbench.command('View: Close All Editors');
});

afterAll(() => workbench.close());

async function press(...keys: string[]) {
  for (const key of keys) await workbench.page.keyboard.press(key);
}

const type = (text: string) => workbench.page.keyboard.type(text);
const holds = (box: Locator, text: string) => expect.poll(() => box.inputValue()).toBe(text);
const findBox = () => graph.frame.getByRole('textbox', { name: 'Find a task' });
const question = (text: string) => workbench.page.locator('.quick-input-widget', { hasText: text });
const shows = (name: string, option: string) =>
  expect.poll(() => graph.dropdown(name).locator('.selected-value').innerText()).toBe(option);

/** Opens a workflow with `plan` selected. Gives the function that saves and reads it. */
async function open(name: string) {
  await workbench.openFile(pathOf(name));
  await workbench.command('Plait: Open Graph');
  await graph.node('plan').click();
  return async () => parse(await graph.saved(pathOf(name)));
}

test('a dropdown changes only when an option is chosen', async () => {
  const saved = await open('dropdown');
  const mode = graph.dropdown('Mode');
  const browseToYolo = async () => {
    await mode.click();
    await press('End', 'ArrowUp');
    await shows('Mode', 'yolo');
  };
  await browseToYolo();
  await press('Escape');
  await shows('Mode', "Agent's own setting");
  await graph.hasFocus(mode);

  await press('ControlOrMeta+y');
  await shows('Mode', "Agent's own setting");
  await press('ArrowDown', 'ArrowDown', 'Escape');
  await browseToYolo();
  await graph.field('Title').click();
  await shows('Mode', "Agent's own setting");
  await type('Plan');
  expect((await saved()).tasks[0]).toEqual({ id: 'plan', title: 'Plan', prompt: PROSE });

  await browseToYolo();
  await press('Enter');
  expect((await saved()).tasks[0].mode).toBe('yolo');
  await press('Home');
  // A list that opens takes the focus with the next frame, even from where Tab has led.
  await shows('Mode', "Agent's own setting");
  await press('Tab');
  await graph.hasFocus(graph.field('Model'));
  expect((await saved()).tasks[0].mode).toBeUndefined();
});

test('the inspector edits where a task runs', async () => {
  const saved = await open('where');
  await graph.inspector.getByText('Does anything in its container').waitFor();
  await graph.inspector.getByRole('button', { name: 'Where' }).click();
  await shows('Runs on', 'Container (default)');
  await graph.choose('Runs on', 'Container');
  await holds(graph.field('Image'), 'dev');
  await graph.field('Image').fill('');
  await graph.inspector.getByText('names no image').waitFor();
  await graph.field('Image').fill('node:22');
  await graph.field('CPU').fill('0.5');
  expect((await saved()).tasks[0].runsOn).toEqual({
    container: { image: 'node:22', cpu: 0.5, passEnv: ['API_KEY'] },
  });
  await graph.field('Pass variables').scrollIntoViewIfNeeded();
  await workbench.screenshot('graph-runs-on-container');
  await graph.choose('Runs on', 'This machine');
  expect((await saved()).tasks[0].runsOn).toBe('local');

  await graph.node('heavy').click();
  await graph.field('Memory').fill('8Gi');
  expect((await saved()).tasks[1].runsOn.kubernetes).toEqual({
    image: 'big',
    memory: '8Gi',
    podTemplate: { spec: { nodeSelector: { pool: '1' }, priority: 5 } },
  });
  await graph.inspector.getByText('nodeSelector, priority').scrollIntoViewIfNeeded();
  await workbench.screenshot('graph-runs-on-kubernetes');

  await graph.pane.click({ position: { x: 20, y: 200 } });
  await graph.choose('Engine', 'Podman');
  expect(await graph.saved(pathOf('where'))).toContain('image: dev # pinned\n      engine: podman');
  await workbench.screenshot('graph-runs-on-defaults');
});

test('undo and redo in a box that holds its own text leave the file alone', async () => {
  const saved = await open('undo');
  const retype = async (box: Locator, before: string, typed: string, after: string) => {
    await type(typed);
    await press('ControlOrMeta+z', 'ControlOrMeta+z');
    await holds(box, before);
    await press('ControlOrMeta+y');
    await holds(box, after);
    await press('ControlOrMeta+z', 'ControlOrMeta+Shift+z');
    await holds(box, after);
    await press('Escape');
  };
  await press('ControlOrMeta+d', 'ControlOrMeta+f');
  await retype(findBox(), '', 'plan', 'plan');
  await press('F2');
  await retype(graph.nameBox, 'plan', 'design', 'design');
  await graph.field('Id').click();
  await retype(graph.field('Id'), 'plan', 'ning', 'planning');

  // A blank line is no check, so the file knows nothing of it.
  await graph.field('Checks').click();
  await press('Enter', 'ControlOrMeta+z', 'ControlOrMeta+z');
  await holds(graph.field('Checks'), '');
  const { tasks } = parse(WORKFLOW);
  expect((await saved()).tasks).toEqual([tasks[0], { ...tasks[0], id: 'plan-2' }, tasks[1]]);

  await graph.field('Id').click();
  await press('ControlOrMeta+z');
  await graph.node('plan-2').waitFor({ state: 'detached' });
});

test('typing straight after Ctrl+A replaces the whole text, in every kind of box', async () => {
  const saved = await open('select');
  const text = 'abcdefghijklmnopqrstuvwxyz';
  const replace = async (box: Locator) => {
    await box.click();
    await type('old');
    await press('ControlOrMeta+a');
    await type(text);
    expect(await box.inputValue()).toBe(text);
  };
  for (const name of ['Title', 'Prompt', 'Checks', 'Id']) await replace(graph.field(name));
  await graph.button('Find').click();
  await replace(findBox());
  await graph.button('Add Task').click();
  await replace(graph.nameBox);
  await press('Escape');
  // The prompt is a block, which ends with a line break.
  expect((await saved()).tasks[0]).toEqual({
    id: text,
    title: text,
    prompt: `${text}\n`,
    check: [text],
  });

  await graph.dropdown('Mode').press('ControlOrMeta+a');
  await expect.poll(() => graph.marked('selected')).toHaveLength(3);
  expect(await graph.pane.evaluate(() => String(getSelection()))).toBe('');
});

test('saving takes in an id that is still being typed', async () => {
  const saved = await open('save');
  await graph.field('Id').click();
  await type('ning');
  expect((await saved()).tasks).toMatchObject([{ id: 'planning' }, { needs: ['planning'] }]);
  await graph.hasFocus(graph.field('Id'));

  await press('Escape', 'F2');
  await type('design');
  expect((await saved()).tasks).toMatchObject([{ id: 'design' }, { needs: ['design'] }]);
});

test('the name box takes the mouse, and stays until its name is taken or cancelled', async () => {
  const saved = await open('naming');
  await graph.button('Add Task').click();
  await graph.frame.getByRole('status').getByText('Id of the new task after plan').click();
  await graph.hasFocus(graph.nameBox);
  await graph.pane.click({ position: { x: 20, y: 20 } });
  await workbench.screenshot('graph-name-box');
  await graph.button('Add').click();
  await graph.shows('plan>search-page-tests', 'plan>task-3');

  await graph.button('Add Task').click();
  await type('plan');
  await graph.pane.click({ position: { x: 20, y: 20 } });
  expect(await graph.button('Add').isDisabled()).toBe(true);
  await graph.nameBox.fill('unwanted');
  await graph.button('Cancel').click();
  await graph.button('Add Task').click();
  await type('unwanted');
  await press('Tab', 'Tab', 'Enter');
  await graph.nameBox.waitFor({ state: 'detached' });

  await graph.node('task-3').dblclick();
  await type('review');
  await graph.button('Rename').click();
  expect((await saved()).tasks.map(({ id }) => id)).toEqual([
    'plan',
    'search-page-tests',
    'review',
  ]);
});

test('a prompt moves into a new file, and back', async () => {
  const saved = await open('file');
  const naming = question('Move the Prompt to a File');
  await graph.choose('Kind of work', 'Prompt file');
  await naming.locator('input.input').fill('taken.md');
  await naming.getByText('exists already').waitFor();
  await press('Escape');
  await shows('Kind of work', 'Prompt');
  await holds(graph.field('Prompt'), PROSE);
  expect(workbench.git('status', '--porcelain', '--', '*.md')).toBe('');

  await graph.choose('Kind of work', 'Prompt file');
  await holds(naming.locator('input.input'), 'prompts/plan.md');
  await press('Enter');
  await graph.hasFocus(graph.field('Prompt file'));
  expect((await saved()).tasks[0]).toEqual({ id: 'plan', promptFile: 'prompts/plan.md' });
  expect(await workbench.read('.plait/workflows/prompts/plan.md')).toBe(PROSE);
  expect(JSON.parse(workbench.plait('validate', 'file', '--json')).diagnostics).toEqual([]);

  await graph.button('Open Prompt File').click();
  await workbench.page.locator('.view-line', { hasText: 'notes' }).waitFor();
  await workbench.command('View: Close Editor');
  await graph.choose('Kind of work', 'Prompt');
  await graph.hasFocus(graph.field('Prompt'));
  expect((await saved()).tasks[0]).toEqual({ id: 'plan', prompt: PROSE });
  expect(existsSync(join(workbench.folder, '.plait/workflows/prompts/plan.md'))).toBe(true);
});

test('a text becomes a command, or a command a prompt, only when that is chosen', async () => {
  const saved = await open('work');
  await graph.choose('Kind of work', 'Command');
  await question('Change the prompt to a command').waitFor();
  await workbench.screenshot('graph-change-work');
  await press('Escape');
  await shows('Kind of work', 'Prompt');

  await graph.choose('Kind of work', 'Command');
  await workbench.pick('Start with an empty command');
  await graph.hasFocus(graph.field('Command'));
  await type('make');
  const description = `Earlier prompt:\n${PROSE}`;
  expect((await saved()).tasks[0]).toEqual({ id: 'plan', description, run: 'make' });

  await graph.choose('Kind of work', 'Prompt');
  await workbench.pick('Use the text as the prompt');
  await graph.hasFocus(graph.field('Prompt'));
  expect((await saved()).tasks[0]).toEqual({ id: 'plan', description, prompt: 'make' });
});

test('a field shows the default only where it applies, and can turn it off', async () => {
  const saved = await open('none');
  const { checkbox } = graph;
  const greyText = () => graph.field('Checks').getAttribute('placeholder');
  await expect.poll(greyText).toBe('npm test');
  await checkbox('No checks').click();
  await expect.poll(greyText).toBe('none');
  expect(await checkbox('Status note').isChecked()).toBe(true);
  await checkbox('Status note').click();

  await graph.node('search-page-tests').click();
  await expect.poll(greyText).toBe('none');
  await workbench.screenshot('graph-no-checks');
  await checkbox('No checks').click();
  await expect.poll(greyText).toBe('npm test');
  const { tasks } = await saved();
  expect(tasks[0]).toMatchObject({ check: [], statusNote: false });
  expect(tasks[1]).not.toHaveProperty('check');
});

test('a card shows a long title and its id whole, and is found by words of both', async () => {
  await open('find');
  for (const text of [LONG_TITLE, 'search-page-tests']) {
    const cutOff = await graph
      .node('search-page-tests')
      .getByText(text, { exact: true })
      .evaluate((part) => [
        part.scrollWidth - part.clientWidth,
        part.scrollHeight - part.clientHeight,
      ]);
    expect(cutOff).toEqual([0, 0]);
  }
  await press('ControlOrMeta+f');
  await type('hits write page-tests');
  await graph.frame.getByText('1 of 1').waitFor();
  expect(await graph.marked('selected')).toEqual(['search-page-tests']);
  await graph.node('plan').click();
  await expect.poll(() => graph.marked('selected')).toEqual(['plan']);
});

test("the board's boxes undo their own typing, and its canvas says that it has no undo", async () => {
  await workbench.command('Plait: Open Board Graph');
  await graph.node('1').click();
  await graph.field('Subject').click();
  await press('ControlOrMeta+a');
  await type('Design the search');
  await graph.field('Description').click();
  await type('For cooks');
  await press('ControlOrMeta+z', 'ControlOrMeta+z', 'ControlOrMeta+z', 'ControlOrMeta+y');
  await expect
    .poll(() => store.get(1))
    .toMatchObject({ subject: 'Design the search', description: 'For' });

  await press('Escape', 'ControlOrMeta+z');
  await graph.frame.getByRole('alert').getByText('The board has no undo').waitFor();
  await holds(graph.field('Description'), 'For');
});

test('on the board, keys go on from a new task, a copy and a deletion', async () => {
  const { connection } = workbench;
  await workbench.command('Plait: Open Board Graph');
  await graph.node('1').click();
  await press('n');
  await type('Publish');
  await connection.stall();
  await press('Enter');
  await type('Send and checc');
  await press('Backspace');
  await connection.resume();
  await type('k it.');
  await expect
    .poll(() => store.get(2).catch(() => null))
    .toMatchObject({ subject: 'Publish', description: 'Send and check it.' });

  await graph.hasFocus(graph.field('Description'));
  await press('Escape', 'ControlOrMeta+d');
  await expect.poll(() => graph.marked('selected')).toEqual(['3']);
  await press('Delete');
  await workbench.answer('Delete');
  await graph.shows('1>2');
  await graph.hasFocus(graph.pane);
});
