// One story in one window: each test goes on from the one before.
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { openWorkbench, type Workbench } from '../support/workbench';
import { plaitViews, taskFile } from './plait-views';

const FILE = '.plait/workflows/notes.yaml';
const NOTES = `tasks:
  - id: plan
    titel: '[Plan](https://example.com) *it*'
    run: echo plan > plan.md
    outputs: [plan.md]
  - id: build
    prompt: Follow plan.md and draft.md.
`;

let workbench: Workbench;

beforeAll(async () => {
  workbench = await openWorkbench({
    files: { [FILE]: NOTES, 'package-lock.json': '{}', '.tasks/task_1.json': taskFile(1, 'Knead') },
  });
  await workbench.write('draft.md', 'Not committed.\n');
});
afterEach(async ({ task }) => {
  if (task.result?.state === 'fail') await workbench.screenshot(`failed-${task.id}`);
  await press('Escape');
});
afterAll(() => workbench.close());

const shown = (selector: string, hasText: string | RegExp) =>
  workbench.page.locator(`${selector}:visible`, { hasText }).first();
const problem = (words: string) => shown('.markers-panel .monaco-list-row', words);

async function press(...keys: string[]) {
  for (const key of keys) await workbench.page.keyboard.press(key);
}

async function answer(prompt: string, text: string) {
  await shown('.quick-input-widget', prompt).waitFor();
  await workbench.page.locator('.quick-input-widget input.input').fill(text);
  await press('Enter');
}

async function goTo(line: number, column: number) {
  await press('Control+g');
  await workbench.page.locator('.quick-input-widget input.input').fill(`:${line}:${column}`);
  await workbench.pick(`line ${line}`);
  await shown('.statusbar-item', `Ln ${line}, Col ${column}`).waitFor();
}

async function fix(words: string) {
  await problem(words).dblclick({ position: { x: 100, y: 5 } });
  const editor = workbench.page.locator('.editor-instance .monaco-editor.focused');
  await editor.waitFor();
  // The editor shows no bulb for fixes that came before the focus did, until the cursor moves.
  await press('ArrowLeft');
  await editor.locator('[class*="lightbulb-auto"]').waitFor();
  await press('Shift+Alt+Period');
  await problem(words).waitFor({ state: 'hidden' });
}

test('problems show before a file is opened, and have quick fixes', async () => {
  await workbench.command('Problems: Focus on Problems View');
  await fix('Unknown key "titel"');
  await problem('will not see "draft.md"').waitFor();
  await workbench.screenshot('text-problems');
  await fix('will not see "plan.md"');
  await shown('.view-line', /dependencies:\s\[plan]/).waitFor();
});

test('a key is completed, and then its value', async () => {
  await press('Control+End');
  await workbench.page.keyboard.type('    age');
  await shown('.suggest-widget .monaco-list-row.focused', 'agent').waitFor();
  await press('Enter');
  await shown('.suggest-widget .monaco-list-row', 'codex').waitFor();
  await workbench.screenshot('text-completion');
  await press('ArrowDown', 'Enter');
  await shown('.view-line', /agent:\scodex/).waitFor();
});

test("a hover shows a task's title as text", async () => {
  await goTo(7, 21);
  await press('Control+k', 'Control+i');
  const hover = shown('.monaco-hover', '[Plan](https://example.com) *it*');
  await hover.waitFor();
  await workbench.screenshot('text-hover');
  expect(await hover.locator('a[data-href]').count()).toBe(0);
});

test('an id has a definition and references', async () => {
  await goTo(7, 21);
  await press('F12');
  await shown('.statusbar-item', 'Ln 2, Col 9').waitFor();
  await workbench.command('Peek References');
  await shown('.peekview-title', 'References (2)').waitFor();
});

test('a renamed id shows in its dependents and in the outline', async () => {
  await goTo(2, 10);
  await press('F2');
  await workbench.page.locator('.rename-box input:visible').fill('design');
  await press('Enter');
  await shown('.view-line', /dependencies:\s\[design]/).waitFor();
  await shown('.monaco-breadcrumb-item', 'design').waitFor();
});

test('New Workflow writes a template around the goal, and opens its graph', async () => {
  await workbench.command('Plait: New Workflow');
  await shown('.quick-input-list .monaco-list-row', 'One task').waitFor();
  await workbench.screenshot('new-workflow-templates');
  await workbench.pick('Plan, build in parallel, verify');
  await answer('What should get done?', 'Add search: #1');
  await answer('Name the workflow', 'notes');
  await answer('has that name already', 'search');
  await shown('.tab.active', 'search.yaml').waitFor();
  await plaitViews(workbench).notification('sets up its worktrees with: npm ci').waitFor();
  await workbench.webview().getByText('Verify the whole').waitFor();
  await workbench.screenshot('new-workflow');
  const { tasks, diagnostics } = JSON.parse(workbench.plait('validate', 'search', '--json'));
  expect(diagnostics).toEqual([]);
  expect(tasks[0].prompt).toMatch(/^Goal: Add search: #1\n/);
  expect(await workbench.read('.plait/workflows/search.yaml')).toContain(
    '  setup: npm ci\n  setupInputs: [package-lock.json]\n  keep: [node_modules]\n',
  );

  await workbench.command('Plait: Open as Text');
  await shown('.codelens-decoration a', 'Show in Graph').waitFor();
  await shown('.codelens-decoration a', 'Open Graph').click();
  await workbench.webview().getByText('Verify the whole').waitFor();
});

test('a lens runs its task', async () => {
  const tasks = 'tasks:\n  - { id: hi, run: echo hi > hi.txt }\n  - { id: later, run: echo }\n';
  await workbench.write('.plait/workflows/greeting.yaml', tasks);
  await workbench.openFile('.plait/workflows/greeting.yaml');
  await shown('.view-line', 'hi.txt').waitFor();
  await shown('.codelens-decoration a', 'Run Task').click();
  await expect.poll(() => workbench.plait('status', 'greeting', '--json')).toContain('"partial"');
});

// It needs a window in which the extension is active and the Plait view has never been open.
test('a list shows a change that arrives together with its first rows', async () => {
  const { connection } = workbench;
  const plait = plaitViews(workbench);
  await connection.stall();
  await plait.open();
  await expect.poll(connection.sent).toContain('"Ready"');
  await workbench.write('.tasks/task_2.json', taskFile(2, 'Prove'));
  await expect.poll(connection.sent).toMatch(/\$refresh[^]{0,9}"plait\.board"/);
  await connection.resume();
  await plait.boardRow('Prove').waitFor();
});
