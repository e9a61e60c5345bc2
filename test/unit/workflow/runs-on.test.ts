import { describe, expect, test } from 'vitest';
import { explainAt } from '../../../src/workflow/assist/hover';
import { planEdit } from '../../../src/workflow/edits/plan-edit';
import { applySplices } from '../../../src/workflow/edits/splices';
import { parseWorkflow } from '../../../src/workflow/parse';
import { onlyProblemOf, problemsOf, tasks, workflowOf } from './parsing';

const taskOn = (runsOn: string): string => tasks(`id: a, run: make, runsOn: ${runsOn}`);
const read = (runsOn: string) => workflowOf(taskOn(runsOn)).tasks[0]!.runsOn;
const inContainer = (fields: string): string => `{ container: { image: dev, ${fields} } }`;
const inPod = (fields: string): string => `{ kubernetes: { image: dev, ${fields} } }`;
const GIB = 2 ** 30;

describe('reading', () => {
  test('a container, with only the keys that are set', () => {
    expect(read('{ container: { image: "node:22" } }')).toStrictEqual({
      kind: 'container',
      image: 'node:22',
      passEnv: [],
    });
    expect(
      read(inContainer('engine: Podman, user: 1000:1000, network: none, pass_env: KEY')),
    ).toStrictEqual({
      kind: 'container',
      image: 'dev',
      engine: 'podman',
      user: '1000:1000',
      network: 'none',
      passEnv: ['KEY'],
    });
    expect(read(inContainer('user: 1000'))).toMatchObject({ user: '1000' });
  });

  test('a pod', () => {
    expect(
      read(inPod('context: my cluster, namespace: ci, secret: agent.keys, passEnv: [A, B, A]')),
    ).toStrictEqual({
      kind: 'kubernetes',
      image: 'dev',
      context: 'my cluster',
      namespace: 'ci',
      secret: 'agent.keys',
      passEnv: ['A', 'B'],
    });
  });

  test.each([
    ['cpu', '4', 4],
    ['cpu', '0.5', 0.5],
    ['cpu', '"500m"', 0.5],
    ['memory', '8Gi', 8 * GIB],
    ['memory', '8g', 8 * GIB],
    ['memory', '8GB', 8 * GIB],
    ['memory', '"8 GiB"', 8 * GIB],
    ['memory', '1.5Gi', 1.5 * GIB],
    ['memory', '512m', GIB / 2],
    ['memory', '512Mi', GIB / 2],
  ])('%s: %s', (key, typed, value) => {
    expect(read(inContainer(`${key}: ${typed}`))).toMatchObject({ [key]: value });
  });

  test("a task's own replaces the default as a whole, and local opts out", () => {
    const workflow = workflowOf(
      `defaults: { runs-on: ${inContainer('cpu: 2')} }\n` +
        tasks(
          'id: a, run: make',
          'id: b, run: make, runsOn: { container: { image: other } }',
          'id: c, run: make, runs-on: Local',
        ),
    );
    const usual = { kind: 'container', image: 'dev', cpu: 2, passEnv: [] };
    expect(workflow.runsOn).toEqual(usual);
    expect(workflow.tasks.map(({ runsOn }) => runsOn)).toEqual([
      usual,
      { kind: 'container', image: 'other', passEnv: [] },
      undefined,
    ]);
  });

  test("a pod template keeps its values' types, in YAML and in JSON", () => {
    const podTemplate = {
      metadata: { labels: { team: '1000', version: '1.2.3', on: 'true', 'x-y': '' } },
      spec: { user: 1000, root: false, mode: 0o400, share: 0.5, list: [1, '1'], gone: null },
    };
    const yaml = `{
      metadata: { labels: { team: "1000", version: 1.2.3, on: 'true', x-y: "" } },
      spec: { user: 1000, root: false, mode: 0400, share: 0.5, list: [1, "1"], gone: null } }`;
    expect(read(inPod(`podTemplate: ${yaml}`))).toMatchObject({ podTemplate });
    const runsOn = { kubernetes: { image: 'dev', cpu: 2, podTemplate } };
    const json = JSON.stringify({ tasks: [{ id: 'a', run: 'make', runsOn }] });
    expect(workflowOf(json).tasks[0]!.runsOn).toMatchObject({ cpu: 2, podTemplate });
  });

  test("the board's settings give it to their template", () => {
    const text = `defaults: { runsOn: ${inContainer('')} }`;
    const { workflow } = parseWorkflow(text, { forBoard: true });
    expect(workflow?.tasks[0]?.runsOn).toMatchObject({ image: 'dev' });
  });
});

describe('mistakes', () => {
  test.each([
    ['container', 'must name an image, as in { container: { image: my-image } }'],
    ['Kubernetes', 'as in { kubernetes: { image: my-image } }'],
    ['ubuntu-latest', 'must be local, { container: { image: my-image } } or'],
    ['[self-hosted, linux]', 'must be local, {'],
    ['{}', 'names no image'],
    ['{ container: }', 'names no image'],
    ['{ container: {} }', '"container" names no image'],
    ['{ container: dev }', 'must be a mapping such as { image: my-image }'],
    ['{ container: { image: a }, kubernetes: { image: a } }', 'Keep either'],
    ['{ container: { image: a }, cpu: 2 }', 'Settings go under "container" or "kubernetes"'],
    ['{ docker: { image: a } }', 'Did you mean "container"?'],
    ['{ container: { image: --privileged } }', 'cannot start with "-"'],
    ['{ container: { image: a b } }', 'cannot hold a space'],
    [inContainer('engine: lxc'), 'must be docker or podman'],
    [inContainer('network: "a\\nb"'), 'must be one line'],
    [inContainer('cpu: 0'), 'above 0'],
    [inContainer('cpu: lots'), 'such as 4, 0.5 or 500m'],
    [inContainer('memory: 8'), 'with a unit, such as 512Mi or 8Gi'],
    [inContainer('passEnv: KEY=value'), 'goes under "env"'],
    [inContainer('passEnv: { KEY: value }'), 'under "env"'],
    [inContainer('passEnv: "A, B"'), 'as in [NAME, OTHER]'],
    [inContainer('namespace: ci'), 'Unknown key "namespace"'],
    [inPod('namespace: My_Team'), 'lowercase'],
    [inPod('secret: a..b'), 'name of a Secret'],
    [inPod('context: -x'), 'cannot start with "-"'],
    [inPod('podTemplate: pod.yaml'), 'written in place'],
    [inPod('podTemplate: { nodeSelector: { a: b } }'), 'Put it under "spec"'],
    [inPod('podTemplate: { spec: [a] }'), '"spec" must be a mapping'],
  ])('%s', (runsOn, message) => {
    const problem = onlyProblemOf(taskOn(runsOn));
    expect(problem).toMatchObject({ severity: 'error', task: 'a' });
    expect(problem.message).toContain(message);
  });

  test.each(['', 'inputs: { tag: { default: x } }\n'])('expressions, after %j', (inputs) => {
    for (const runsOn of [
      '{ container: { image: "dev:${{ inputs.tag }}" } }',
      inPod('namespace: "${{ inputs.tag }}"'),
      inPod('podTemplate: { metadata: { labels: { a: "${{ inputs.tag }}" } } }'),
    ]) {
      expect(onlyProblemOf(inputs + taskOn(runsOn)).code).toBe('misplaced-expression');
    }
  });

  test('a shared workspace is on this machine', () => {
    const shared = 'executionMode: shared-workspace\n';
    expect(problemsOf(shared + taskOn('local'))).toEqual([]);
    expect(problemsOf(shared + taskOn(inContainer('')))).toEqual(['3:25 conflicting-keys']);
    expect(problemsOf(`${shared}defaults: { runsOn: ${inPod('')} }\n${taskOn('local')}`)).toEqual([
      '2:13 conflicting-keys',
    ]);
  });
});

test('a hover explains the keys inside it', () => {
  const text = taskOn(inPod('secret: keys'));
  const hover = explainAt(parseWorkflow(text).written!, text.indexOf('secret'));
  expect(hover?.paragraphs[0]).toContain('becomes a variable');
});

describe('edits', () => {
  function edited(text: string, task: string | null, path: string, value: unknown): string {
    const changes = [{ path: path.split('.'), value }];
    const plan = planEdit(text, { kind: 'set-fields', task, changes }, 'yaml');
    return 'refusal' in plan ? plan.refusal : applySplices(text, plan.splices);
  }
  const TASKS = tasks('id: a, run: make');
  const IMAGE = 'defaults:\n  runsOn:\n    container:\n      image: dev # pinned\n';

  test('a setting comes and goes, and the rest stays', () => {
    const path = 'defaults.runsOn.container.cpu';
    const added = edited(IMAGE + TASKS, null, path, 0.5);
    expect(added).toBe(`${IMAGE}      cpu: 0.5\n${TASKS}`);
    expect(edited(added, null, path, null)).toBe(IMAGE + TASKS);
  });

  test('a cleared image is an error, and no move to this machine', () => {
    const path = 'defaults.runsOn.container.image';
    const cleared = edited(IMAGE + TASKS, null, path, null);
    expect(cleared).toContain('container: {}');
    expect(onlyProblemOf(cleared).code).toBe('missing-image');
    expect(workflowOf(edited(cleared, null, path, 'new')).runsOn?.image).toBe('new');
  });

  test('none changes a type in a pod template', () => {
    const aliased = (spec: string): string =>
      `x-pod: &pod ${inPod(`podTemplate: { spec: ${spec} }`)}\n${taskOn('*pod')}`;
    const path = 'runsOn.kubernetes.cpu';
    expect(workflowOf(edited(aliased('{ a: 1 }'), 'a', path, 2)).tasks[0]!.runsOn).toMatchObject({
      cpu: 2,
      podTemplate: { spec: { a: 1 } },
    });
    expect(edited(aliased('{ a: "1" }'), 'a', path, 2)).toContain('Make it in the text');
  });
});
