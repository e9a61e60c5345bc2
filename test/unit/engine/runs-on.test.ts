import { expect, test } from 'vitest';
import type { BoardTask } from '../../../src/board/task';
import { Problem } from '../../../src/common/problem';
import { replan } from '../../../src/engine/decide';
import { dryRun } from '../../../src/engine/dry-run';
import { planChanges } from '../../../src/engine/events';
import { withListedItems } from '../../../src/engine/items';
import { createRun, simulate } from '../../../src/engine/reduce';
import { decodeEntry, encodeEntry } from '../../../src/journal/format-2';
import { planOf } from '../../../src/plan/from-workflow';
import { candidateSpecsOf, gatesKeyOf, localAgentsOf, type Plan } from '../../../src/plan/spec';
import { instantiate } from '../../../src/plan/templates';
import { settingsOf, specOf } from '../../../src/runner/board/specs';
import { agentTask, EngineRig, HEADER } from '../../support/engine-rig';
import { tasks, workflowOf } from '../workflow/parsing';

const DEFAULTS = 'defaults: { runsOn: { container: { image: dev, user: 1000, memory: 1g } } }\n';
const CONTAINER = { kind: 'container', image: 'dev', user: '1000', memory: 2 ** 30, passEnv: [] };
const POD =
  '{ kubernetes: { image: big, cpu: 500m, passEnv: KEY, podTemplate: { spec: { a: [1, "1", null] } } } }';

function planFor(text: string): Plan {
  const workflow = workflowOf(text);
  const texts = new Map(workflow.tasks.map(({ id }) => [id, 'Do it.']));
  const rest = { promptFiles: new Map(), file: 'w.yaml', checkout: null };
  return planOf({ workflow, texts, preferredAgent: 'claude', ...rest }, HEADER);
}

const MIXED =
  DEFAULTS +
  tasks(
    'id: usual, prompt: p, candidates: 2',
    `id: heavy, prompt: p, forEach: [x], runsOn: ${POD}`,
    'id: here, prompt: p, runsOn: local',
  );

test('tasks, candidates, items, the integration and the run each know where they run', () => {
  const { settings, tasks } = planFor(MIXED);
  const [usual, heavy, here, integration] = tasks;
  for (const each of [settings, usual, integration, ...candidateSpecsOf(usual!)]) {
    expect(each?.runsOn).toStrictEqual(CONTAINER);
  }
  const item = instantiate(heavy!.forEach!.template, { item: 'x' }, HEADER);
  expect(item.runsOn).toMatchObject({ kind: 'kubernetes', cpu: 0.5 });
  expect(here).not.toHaveProperty('runsOn');
});

test('it survives the journal, so that the same file is no change of plan', () => {
  const plan = planFor(MIXED);
  const line = JSON.stringify(encodeEntry({ at: 0, events: planChanges(createRun(HEADER), plan) }));
  const run = simulate(createRun(HEADER), decodeEntry(JSON.parse(line)).events);
  expect(planChanges(run, plan)).toEqual([]);
});

test('a change of it is taken up, and repeats no work and no check', () => {
  const text = tasks('id: a, prompt: p, check: make');
  const [before, after] = [planFor(text), planFor(DEFAULTS + text)];
  expect(JSON.stringify(before)).not.toContain('runsOn');
  const keysOf = ({ tasks }: Plan) => tasks.map((spec) => [spec.workKey, gatesKeyOf(spec)]);
  expect(keysOf(after)).toEqual(keysOf(before));
  const run = simulate(createRun(HEADER), planChanges(createRun(HEADER), before));
  expect(planChanges(run, after)).toMatchObject([{ changed: after.tasks }]);
});

test('the dry run and the status say where a task runs', () => {
  const run = createRun(HEADER);
  const plan = withListedItems(planFor(MIXED), run);
  const events = replan(run, { plan, targets: null, keepSelection: false });
  const places = dryRun(run, simulate(run, events)).map(({ runsOn, image }) => [runsOn, image]);
  const nowhere = [undefined, undefined];
  expect(places).toEqual([['container', 'dev'], ['kubernetes', 'big'], nowhere, nowhere]);
  const rig = new EngineRig([agentTask('a'), { ...agentTask('b'), runsOn: plan.settings.runsOn }]);
  expect(rig.status().tasks.map(({ runsOn }) => runsOn)).toEqual(['local', 'container']);
});

test('only agents that start on this machine have to be installed on it', () => {
  const needed = (defaults: string, runsOn: string): string[] => {
    const task = `id: a, prompt: p, check: { agent: codex, prompt: p }, runsOn: ${runsOn}`;
    const plan = planFor(defaults + tasks(task));
    return localAgentsOf(plan.tasks[0]!, plan.settings).map(({ agent }) => agent);
  };
  expect(needed('', 'local')).toEqual(['claude', 'codex']);
  expect(needed('', POD)).toEqual(['codex']);
  expect(needed(DEFAULTS, 'local')).toEqual(['claude']);
  expect(needed(DEFAULTS, POD)).toEqual([]);
});

test("the board's tasks run where its settings say, and cannot say otherwise", async () => {
  const template = planFor(DEFAULTS + tasks('id: t, prompt: p')).tasks[0]!;
  const board = [{}, { run: 'make' }, { runsOn: 'local' }, { 'runs-on': 'local' }].map(
    (plait, id) => ({ id, subject: 's', description: '', reopened: 0, plait }) as BoardTask,
  );
  const own = await settingsOf('board.yaml', board, template);
  const specs = board.map((task) => specOf(task, { template, header: HEADER, own }));
  expect(specs.map((spec) => spec && spec.runsOn)).toEqual([CONTAINER, CONTAINER, null, null]);
  expect(own.get('2')).toBeInstanceOf(Problem);
});
