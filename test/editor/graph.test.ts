import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { openWorkbench, type Workbench } from '../support/workbench';
import { graphView } from './graph-view';
import { plaitViews } from './plait-views';

const pathOf = (name: string) => `.plait/workflows/${name}`;
const MARKUP = '<img src=x onerror=alert(1)> <b>$(bug)</b>';

const KEYS = `# Stays as it is.
defaults: {agent: claude}   # and so does this
tasks:
  - id: plan
    prompt: 'Plan it.'

  - id: build
    needs: [ plan ]
    mode: acceptEdits
    prompt: "Build it."
`;

const SIDE_BY_SIDE = `tasks:
  - { id: one, title: "${MARKUP}", run: 'true' }
  - { id: two, dependencies: [one], run: 'true' }
`;

const LARGE = JSON.stringify(
  {
    tasks: Array.from({ length: 200 }, (_, index) => ({
      id: `t${index}`,
      dependencies: index < 10 ? [] : [`t${index - 10}`],
      run: 'true',
    })),
  },
  null,
  2,
);

let workbench: Workbench;
let graph: ReturnType<typeof graphView>;
let plait: ReturnType<typeof plaitViews>;
const pageErrors: string[] = [];

beforeAll(async () => {
  workbench = await openWorkbench({
    files: {
      [pathOf('diamond.yaml')]: '',
      [pathOf('keys.yaml')]: KEYS,
      [pathOf('fields.yaml')]: KEYS,
      [pathOf('both.yaml')]: SIDE_BY_SIDE,
      [pathOf('large.json')]: LARGE,
    },
  });
  workbench.page.on('console', (message) => {
    if (message.text().includes('Content Security Policy')) pageErrors.push(message.text());
  });
  workbench.page.on('pageerror', ({ stack = '' }) => {
    if (stack.includes('dist/webview')) pageErrors.push(stack);
  });
  graph = graphView(workbench);
  plait = plaitViews(workbench);
  await plait.open();
});

afterEach(async ({ task }) => {
  if (task.result?.state === 'fail') await workbench.screenshot(`failed-graph-${task.id}`);
  await workbench.page.mouse.up();
  await workbench.command('File: Save All');
  await expect.poll(() => workbench.page.locator('.tab.dirty').count()).toBe(0);
  await workbench.command('View: Close All Editors');
  expect(pageErrors.splice(0)).toEqual([]);
});

afterAll(() => workbench.close());

async function press(...keys: string[]) {
  for (const key of keys) await workbench.page.keyboard.press(key);
}

const type = (text: string) => workbench.page.keyboard.type(text);
const saved = (name: string) => graph.saved(pathOf(name));

test('a diamond is built from an empty file by mouse, undone, redone, saved and run', async () => {
  const { mouse } = workbench.page;
  const middleOf = (id: string) => graph.pointOf(graph.node(id));
  const addCommand = async (id: string, command: string) => {
    await graph.name(id);
    await graph.choose('Kind of work', 'Command');
    await graph.field('Command').fill(command);
  };
  const dragOut = async (id: string) => {
    await graph.drag(await middleOf(id), await graph.pointOf(graph.pane, 0.9, 0.9));
    await graph.frame.getByText('Let go to add a task').waitFor();
    await mouse.up();
  };

  await plait.row('diamond').click();
  await graph.frame.getByText('No tasks yet').waitFor();
  await graph.pane.dblclick({ position: { x: 200, y: 100 } });
  await addCommand('top', 'echo top > top.txt');
  await dragOut('top');
  await addCommand('left', 'cp top.txt left.txt');
  await dragOut('top');
  await addCommand('right', 'cp top.txt right.txt');
  await dragOut('left');
  await addCommand('join', 'cat left.txt right.txt > join.txt');
  await graph.inspector.getByRole('checkbox', { name: 'Review' }).click();
  await graph.drag(await middleOf('right'), await middleOf('join'));
  await mouse.up();
  const diamond = ['top>left', 'top>right', 'left>join', 'right>join'];
  await graph.shows(...diamond);

  await graph.drag(await middleOf('join'), await middleOf('top'));
  const refusal = graph.frame.getByRole('alert');
  await refusal.getByText('cycle: top → left → join → top').waitFor();
  expect(await graph.marked('cycle')).toEqual(['top', 'left', 'join']);
  await workbench.screenshot('graph-cycle');
  await mouse.up();
  await graph.button('Dismiss').click();

  await press('ControlOrMeta+z');
  await graph.shows(...diamond.slice(0, 3));
  await press('ControlOrMeta+Shift+z');
  await graph.shows(...diamond);
  expect(await workbench.read(pathOf('diamond.yaml'))).toBe('');
  expect(parse(await saved('diamond.yaml'))).toEqual({
    tasks: [
      { id: 'top', run: 'echo top > top.txt' },
      { id: 'left', dependencies: ['top'], run: 'cp top.txt left.txt' },
      { id: 'right', dependencies: ['top'], run: 'cp top.txt right.txt' },
      {
        id: 'join',
        dependencies: ['left', 'right'],
        run: 'cat left.txt right.txt > join.txt',
        review: true,
      },
    ],
  });

  await graph.node('left').click();
  expect(await graph.marked('upstream')).toEqual(['top']);
  expect(await graph.marked('downstream')).toEqual(['join', '@integration']);

  const stateOf = (id: string, state: string) =>
    graph.node(id).locator(`[data-state="${state}"]`).waitFor({ timeout: 60_000 });
  await graph.button('Run left').click();
  await stateOf('left', 'accepted');
  await graph.node('right').getByText('not selected').waitFor();
  await graph.button('Run workflow').click();
  await stateOf('join', 'review');
  await workbench.screenshot('graph-review');

  await graph.node('join').click();
  const places = await graph.places();
  await graph.inspector.getByRole('button', { name: 'Accept', exact: true }).click();
  await stateOf('@integration', 'accepted');
  expect(await graph.places()).toEqual(places);
  expect(workbench.git('show', 'plait/diamond/1/integration:join.txt')).toBe('top\ntop');

  await graph.field('Command').click();
  await press('End');
  await type(' # again');
  await saved('diamond.yaml');
  await graph.node('join').getByText('outdated').waitFor();
  expect(await graph.places()).toEqual(places);
});

test('every edit can be made by keyboard, and leaves the rest of the text alone', async () => {
  const pick = async (id: string) => {
    await workbench.page
      .locator('.quick-input-widget input[placeholder^="Select a task"]')
      .waitFor();
    await type(id);
    await press('Enter');
  };
  const current = (name: RegExp) =>
    graph.pane
      .getByRole('group', { name })
      .and(graph.frame.locator('[aria-current="true"]'))
      .waitFor();

  await workbench.openFile('.plait/workflows/keys.yaml');
  await workbench.command('Plait: Open Graph');
  await graph.hasFocus(graph.pane);
  await press('ArrowDown', 'ArrowDown');
  await current(/^build, claude, depends on plan$/);

  await press('n');
  await graph.name('test');
  await graph.hasFocus(graph.field('Prompt'));
  await type('Test it.\nTwice: "really".');
  await press('Escape', 'd');
  await pick('plan');
  await graph.shows('plan>build', 'build>test', 'plan>test');

  await graph.hasFocus(graph.pane);
  await press('Home', 'F2');
  await type('build');
  await graph.frame.getByText('There is already a task build.').waitFor();
  await press('ControlOrMeta+a');
  await type('design');
  await press('Enter');
  await graph.shows('design>build', 'build>test', 'design>test');

  await press('ArrowDown', 'Shift+ArrowDown', 'ControlOrMeta+d');
  await expect.poll(() => graph.marked('selected')).toEqual(['build-2', 'test-2']);
  await graph.edge('build-2', 'test-2').waitFor({ state: 'attached' });
  await press('Delete');
  await graph.shows('design>build', 'build>test', 'design>test');

  await press('ControlOrMeta+f');
  await type('tes');
  await press('Escape');
  await current(/^test,/);
  await graph.button('Remove Dependency on design').press('Enter');
  await graph.shows('design>build', 'build>test');
  await graph.hasFocus(graph.pane);

  expect(await saved('keys.yaml')).toBe(
    `${KEYS.replace('id: plan', 'id: design').replace('[ plan ]', '[ design ]')}
  - id: test
    needs: [build]
    prompt: |-
      Test it.
      Twice: "really".
`,
  );

  await press('Shift+F10');
  await workbench.page.getByRole('menuitem', { name: 'Run Task' }).waitFor();
  await press('Escape');
  await graph.hasFocus(graph.pane);
  await plait.row('test').waitFor();
});

test('edges, menus and the inspector edit the file', async () => {
  const { page } = workbench;
  const onEdge = (from: string, to: string) => graph.pointOf(graph.edge(from, to));
  await plait.row('fields').click();
  await graph.shows('plan>build');

  const middle = await onEdge('plan', 'build');
  await page.mouse.click(middle.x, middle.y);
  await graph.button('Insert Task').click();
  await graph.name('draft');
  await graph.shows('plan>draft', 'draft>build');
  await graph.node('draft').locator('[data-severity="error"]').waitFor();

  await graph.choose('Kind of work', 'Prompt file');
  await graph.field('Prompt file').fill('absent.md');
  await graph.node('draft').getByRole('img', { name: 'absent.md' }).waitFor();

  await graph.node('build').click();
  expect(await graph.inspector.getByRole('list', { name: 'Upstream tasks' }).innerText()).toMatch(
    /draft\s+plan\s+indirectly/,
  );
  await graph.inspector.getByText('Edits files in its worktree').waitFor();
  await graph.choose('Agent', 'Codex');
  await graph.choose('Mode', 'yolo');
  await graph.inspector.getByText('no approvals and no sandbox').waitFor();
  await graph.node('build').getByRole('img', { name: 'Full access' }).waitFor();
  await graph.field('Checks').fill('npm test\nnpm run lint');
  await graph.node('build').getByRole('img', { name: 'Checked by npm test' }).waitFor();

  await plait.choose(graph.node('draft'), 'Remove');
  await graph.shows();

  await plait.choose(graph.node('plan'), 'Rename');
  await graph.name('outline');
  await graph.hasFocus(graph.pane);
  await press('Enter', 'End');
  await type(' Now.');
  await press('ControlOrMeta+z');
  await expect.poll(() => graph.field('Prompt').inputValue()).toMatch(/^Plan it\.( N?o?w?)?$/);

  await press('Escape', 'Escape');
  await graph.field('Tasks at once').fill('2');
  expect(parse(await saved('fields.yaml'))).toMatchObject({
    maxConcurrency: 2,
    tasks: [
      { id: 'outline' },
      { id: 'build', agent: 'codex', mode: 'yolo', check: ['npm test', 'npm run lint'] },
    ],
  });
});

test('the graph follows the text beside it, outlasts broken text, and shows markup as text', async () => {
  const text = workbench.page.locator('.editor-instance .monaco-editor .view-lines');
  await plait.row('both').click();
  await graph.node('one').getByText(MARKUP).click();
  await graph.inspector.getByRole('heading', { name: MARKUP }).waitFor();
  expect(await graph.frame.locator('img, b, .codicon-bug').count()).toBe(0);

  await graph.button('Show in Text').click();
  // It takes the focus when it opens, and with it any key that is meant for the graph.
  await workbench.page.locator('.editor-instance .monaco-editor.focused').waitFor();
  await graph.field('Id').fill('first');
  await press('Enter');
  await text.getByText('first').nth(1).waitFor();

  await text.click();
  await press('ControlOrMeta+End');
  await workbench.page.keyboard.insertText('x');
  const banner = graph.frame.getByRole('alert');
  await banner.getByText('line 4').waitFor();
  await graph.shows('first>two');
  expect(await graph.button('Add Task').isDisabled()).toBe(true);
  await workbench.screenshot('graph-broken');

  await press('ControlOrMeta+Home');
  await graph.button('Go to Error').click();
  await workbench.page.locator('.statusbar').getByText('Ln 4,').waitFor();
  await press('Home', 'Shift+End');
  await workbench.page.keyboard.insertText('  - { id: three, needs: two, run: date }');
  await graph.shows('first>two', 'two>three');
  expect(await banner.count()).toBe(0);
  await saved('both.yaml');
  await plait.row('three').waitFor();
});

test('a large JSON workflow can be searched, fitted, turned and edited', async () => {
  await plait.row('t1').click();
  await graph.frame.getByRole('img', { name: 'Minimap' }).waitFor();
  await expect.poll(() => graph.marked('selected')).toEqual(['t1']);
  await graph.button('Find').click();
  await type('t199');
  await press('Escape');
  await graph.node('t199').click();
  await press('Delete');
  const { tasks } = JSON.parse(LARGE);
  expect(await saved('large.json')).toBe(JSON.stringify({ tasks: tasks.slice(0, -1) }, null, 2));

  await graph.button('Lay Out Left to Right').click();
  await plait.row('t0').click();
  const step = async () => {
    const [from, to] = [
      await graph.pointOf(graph.node('t0')),
      await graph.pointOf(graph.node('t10')),
    ];
    return [Math.sign(to.x - from.x), Math.round(to.y - from.y)];
  };
  await expect.poll(step).toEqual([1, 0]);

  await workbench.openFile('.plait/workflows/keys.yaml');
  await workbench.page.locator('.tab', { hasText: 'large.json' }).click();
  await expect.poll(step).toEqual([1, 0]);
  expect(await graph.marked('selected')).toEqual(['t0']);
  await graph.button('Fit to View').click();
  await graph.pane.locator('.silhouette').waitFor({ state: 'attached' });
});
