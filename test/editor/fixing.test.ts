// One story in one window: each test goes on from the one before.
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { openWorkbench, type Workbench } from '../support/workbench';
import { graphView } from './graph-view';

const TYPOS = '.plait/workflows/typos.yaml';
const DAG = '.codedag/dags/team.yaml';
const SETTINGS = '.codedag/settings.jsonc';

const MEANT = `tasks:
  - id: plan
    prompt: "Fix this: now"
    timeout: 30m
  - id: test
    needs: [plan]
    run: |
      set -e
      npm ci
      npm test
`;

let workbench: Workbench;

beforeAll(async () => {
  workbench = await openWorkbench({
    files: {
      [TYPOS]: MEANT.replaceAll('"', '').replace('30m', '30').replace('      set -e\n', ''),
      [DAG]: 'tasks:\n  - { id: 1, prompt: Plan it. }\n',
      [SETTINGS]: '{}',
    },
  });
});
afterEach(async ({ task }) => {
  if (task.result?.state === 'fail') await workbench.screenshot(`failed-fixing-${task.id}`);
});
afterAll(() => workbench.close());

const shown = (selector: string, hasText: string | RegExp) =>
  workbench.page.locator(`${selector}:visible`, { hasText }).first();
const problem = (words: string) => shown('.markers-panel .monaco-list-row', words);
const offers = () => workbench.page.locator('.action-widget .monaco-list-row.action');

/** The bulb for a preferred fix is another, so the one of the fix before does not pass for it. */
const BULBS = { preferred: 'lightbulb-autofix', plain: 'light-bulb' };

/**
 * For half a second after Ctrl+., VS Code holds back each refresh of the bulb, and then lets it replace
 * a newer answer. No person is that quick, but this is, so only a test's last fix uses the key.
 */
async function askForFixes(line: number, column: number, bulb: keyof typeof BULBS, key?: string) {
  await workbench.page.keyboard.press('Control+g');
  await workbench.page.locator('.quick-input-widget input.input').fill(`:${line}:${column}`);
  await workbench.pick(`line ${line}`);
  await shown('.statusbar-item', `Ln ${line}, Col ${column}`).waitFor();
  const icon = workbench.page.locator(`.monaco-editor.focused .codicon-${BULBS[bulb]}`);
  await icon.waitFor();
  await (key ? workbench.page.keyboard.press(key) : icon.click());
  await offers().first().waitFor();
  return (await offers().allInnerTexts()).map((text) => text.trim());
}

test('a syntax error, a missing unit and a script each have their fixes', async () => {
  const { keyboard } = workbench.page;
  await workbench.command('Problems: Focus on Problems View');
  await workbench.openFile(TYPOS);
  await shown('.view-line', 'timeout').waitFor();
  expect(await askForFixes(3, 13, 'preferred')).toEqual(['Put the text in quotes']);
  await keyboard.press('Enter');

  await problem('must be a duration').waitFor();
  expect(await askForFixes(4, 14, 'plain')).toEqual(
    ['s', 'm', 'h'].map((unit) => `Change to "30${unit}"`),
  );
  await workbench.screenshot('quick-fixes');
  await keyboard.press('ArrowDown');
  await keyboard.press('Enter');
  await shown('.markers-panel', 'No problems').waitFor();

  expect(await askForFixes(8, 8, 'preferred', 'Control+Period')).toEqual(['Start with "set -e"']);
  await workbench.screenshot('quick-fix-hint');
  await keyboard.press('Enter');
  await shown('.view-line', /set\s-e/).waitFor();
  await keyboard.press('ControlOrMeta+s');
  await expect.poll(() => workbench.read(TYPOS)).toBe(MEANT);
});

test("the Problems view and the graph follow CodeDAG's settings", async () => {
  await workbench.write(SETTINGS, '{\n  "taskAutoAccepted": "never"\n}');
  await problem(`${SETTINGS}:2:23`).waitFor();
  await workbench.openFile(DAG);
  await shown('.view-line', 'Plan').waitFor();
  await workbench.command('Plait: Open Graph');
  const graph = graphView(workbench);
  await graph.node('1').click();
  await workbench.screenshot('codedag-broken-settings');

  await workbench.write(SETTINGS, '{ "taskAutoAccepted": "none", "defaultAgent": "codex" }');
  await shown('.markers-panel', 'No problems').waitFor();
  const review = graph.inspector.getByRole('checkbox', { name: 'Review', exact: true });
  await expect.poll(() => review.isChecked()).toBe(true);
  const agent = graph.dropdown('Agent').locator('.selected-value');
  await expect.poll(() => agent.innerText()).toBe('Codex (default)');
  await workbench.screenshot('codedag-defaults');
  await review.click();
  expect(await graph.saved(DAG)).toContain('review: false');
});
