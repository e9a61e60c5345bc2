import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { say, shell } from '../../scripts/tools/replies';
import type { Script } from '../../scripts/tools/scripted-agents';
import type { Workbench } from '../support/workbench';
import { graphView } from './graph-view';
import { plaitViews } from './plait-views';
import { story } from './story';

const FILE = '.plait/workflows/search.yaml';
const HELD = 'until [ -e "$HOME/go" ]; do sleep 0.1; done';

const files = {
  'notes.md': 'To do\n',
  [FILE]: `maxConcurrency: 0
mergeConflictAgent: false
tasks:
  - id: search
    title: Build the search
    prompt: Build it.
    check: test -s search.js # quick
    candidates:
      - { agent: claude, mode: acceptEdits, model: opus }
      - { agent: codex, mode: auto }
  - id: notes
    run: echo mine > notes.md; ${HELD}
`,
};

const script: Script = ({ prompt, turn, agent }) => {
  if (prompt.startsWith('Review')) return say('It does <b>what</b> was asked.\nPLAIT: pass');
  const more = agent === 'codex' ? '; echo test > search.test.js; echo theirs > notes.md' : '';
  if (turn === 0) return shell(`echo "// by ${agent}" > search.js${more}`);
  return turn === 1 && more ? shell(HELD) : say(`The search by ${agent} is done.`);
};

let workbench: Workbench;
let plait: ReturnType<typeof plaitViews>;
let graph: ReturnType<typeof graphView>;

story({ files, script, settings: { 'plait.notifications': false } }, async (opened) => {
  workbench = opened;
  plait = plaitViews(workbench);
  graph = graphView(workbench);
  await plait.open();
  await plait.row('Build the search').click();
  await graph.node('search').getByText('Agent ×2').waitFor();
});

test('the inspector edits reviews, candidates and the way to choose', async () => {
  const group = (name: string) => graph.inspector.getByRole('group', { name, exact: true });
  await graph.node('search').click();
  await graph.button('Add a Review by an Agent').click();
  await group('Review 1').getByRole('textbox', { name: 'Prompt', exact: true }).fill('Review it.');
  await graph.field('Checks').fill('test -s search.js\ntrue');
  await graph.button('Candidates').click();
  await graph.button('Add a Candidate').click();
  await group('Candidate 3').getByRole('textbox', { name: 'Model' }).fill('haiku');
  await graph.choose('Choose', 'An agent compares them');
  await group('Judge').waitFor();
  await workbench.screenshot('candidates-inspector');
  expect(parse(await graph.saved(FILE)).tasks[0]).toMatchObject({
    check: ['test -s search.js', 'true', { agent: 'claude', prompt: 'Review it.' }],
    candidates: [{ model: 'opus' }, { agent: 'codex' }, { agent: 'claude', model: 'haiku' }],
    choose: { agent: 'claude' },
  });

  await graph.button('Remove Candidate 3').click();
  await graph.choose('Choose', 'You pick (default)');
  const text = await graph.saved(FILE);
  expect(text).toContain('# quick');
  expect(text).not.toMatch(/haiku|choose/);
});

test('a running card shows what its agent does, and a conflict ahead', async () => {
  workbench.plait('run', 'search', '--detach');
  await graph
    .node('search')
    .getByText(/3 files changed · Shell: until/)
    .waitFor();
  await graph.node('notes').getByLabel('conflicts with search, in notes.md').waitFor();
  await plait.row('Candidate 1 · Claude Code · opus', 'passed').waitFor();
  await graph.node('search').click();
  await graph.inspector.getByText('conflicts with notes, in notes.md').waitFor();
  await workbench.screenshot('candidates-running');
});

test('the candidates are compared side by side, and one click chooses', async () => {
  workbench.run('sh', ['-c', 'touch "$HOME/go"']);
  await plait.waitingRow('Build the search', 'needs a choice').click();
  const page = workbench.webview();
  const row = (name: string) => page.locator('tr', { has: page.getByRole('rowheader', { name }) });
  await expect
    .poll(() => row('Change').getByRole('cell').allInnerTexts())
    .toEqual(['1 file, +1 −0', '3 files, +3 −1']);
  await row('Checks').getByText('It does <b>what</b> was asked.').first().waitFor();
  await workbench.screenshot('candidates-compared');

  await page.getByRole('button', { name: 'Diff of candidate 2 against 1' }).click();
  for (const text of ['by claude', 'by codex']) {
    await plait.editor.locator('.view-line', { hasText: text }).first().waitFor();
  }
  await workbench.screenshot('candidates-diff');
  await workbench.command('View: Close Editor');

  await page.getByRole('button', { name: 'Choose: candidate 1' }).click();
  await row('State').getByText('chosen', { exact: true }).waitFor();
  await expect.poll(async () => (await workbench.status('search')).state).toBe('done');
  expect((await workbench.status('search')).tasks[0]!.choice!.candidate).toBe(1);
  await workbench.screenshot('candidates-chosen');
});
