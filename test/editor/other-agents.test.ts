import { expect, test } from 'vitest';
import { parse } from 'yaml';
import type { Workbench } from '../support/workbench';
import { graphView } from './graph-view';
import { plaitViews } from './plait-views';
import { story } from './story';

const FILE = '.plait/workflows/notes.yaml';
const files = {
  [FILE]: `tasks:
  - id: write
    title: Write the notes
    mode: acceptEdits
    prompt: Some notes.
`,
};

let workbench: Workbench;
let plait: ReturnType<typeof plaitViews>;
let graph: ReturnType<typeof graphView>;

story({ files, settings: { 'plait.notifications': false } }, async (opened) => {
  workbench = opened;
  plait = plaitViews(workbench);
  graph = graphView(workbench);
  await plait.open();
  await plait.row('Write the notes').click();
  await graph.node('write').waitFor();
});

test("a preset brings its own modes, and drops another agent's", async () => {
  await graph.node('write').click();
  await graph.choose('Agent', 'Gemini CLI');
  await graph.node('write').getByText('Gemini').waitFor();
  await graph.choose('Mode', 'auto_edit');
  await graph.field('Effort').waitFor({ state: 'detached' });
  await workbench.screenshot('agents-preset');

  expect(parse(await graph.saved(FILE)).tasks).toMatchObject([
    { agent: 'gemini', mode: 'auto_edit' },
  ]);
});

test('an agent is declared in the inspector, and its task has the board and waits until it is finished', async () => {
  const script = 'echo "$1" | tee notes; plait board create Proofread';
  const command = ['sh', '-c', script, 'sh', '${{ prompt }}'];
  await graph.pane.click({ position: { x: 20, y: 20 } });
  await graph.button('Agents').click();
  await graph.field('New agent').fill('scribe');
  await graph.field('New agent').press('Enter');
  await graph.field('Command').fill(command.join('\n'));
  await graph.choose('Done when', 'You finish the task');
  await workbench.screenshot('agents-declared');
  await graph.node('write').click();
  await graph.choose('Agent', 'scribe');
  await graph.node('write').getByText('scribe').waitFor();
  const { agents, tasks } = parse(await graph.saved(FILE));
  expect(agents).toEqual({ scribe: { command, doneWhen: 'finish' } });
  expect(tasks[0]).not.toHaveProperty('mode');

  await workbench.command('Plait: Run Workflow');
  const state = expect.poll(async () => (await workbench.status('notes').catch(() => null))?.state);
  await state.toBe('needs-input');
  await graph.inspector.getByText('scribe has exited').waitFor();
  await workbench.screenshot('agents-waiting');
  await graph.inspector.getByRole('button', { name: /^Finish/ }).click();
  await state.toBe('done');
  expect(JSON.parse(workbench.plait('board', 'list', '--json'))).toMatchObject([
    { subject: 'Proofread', createdBy: 'task write of notes' },
  ]);
});
