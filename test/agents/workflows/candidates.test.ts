import { expect, test } from 'vitest';
import { apiError, say, shell } from '../../../scripts/tools/replies';
import type { ModelRequest } from '../../../scripts/tools/scripted-agents';
import { useAgentProject } from '../../support/agent-project';
import { stateOf, taskIn } from '../../support/project';
import { MODES } from '../rig';

const by = (agent: 'claude' | 'codex', model: string) => ({ agent, mode: MODES[agent], model });
const isJudge = ({ prompt }: ModelRequest) => prompt.startsWith('Prefer more.');
const SCORES = { small: 1, large: 3, medium: 2, tiny: 0 };

/** Each model writes its score, and signs its commit. */
function work({ turn, model, latest }: ModelRequest) {
  if (latest.includes('Add a note')) return shell('echo note > note');
  const commit = `git add -A; git commit -qm "By ${model}"`;
  return turn === 0
    ? shell(`echo score ${SCORES[model]} > answer; ${commit} || true`)
    : say(`${model} is done.`);
}

test.each(['claude', 'codex'] as const)(
  '%s compares the candidates in pairs, without their names',
  async (judge) => {
    const candidates = [by('claude', 'small'), by('codex', 'large'), by('claude', 'medium')];
    const flow = (all: object[]) => ({
      tasks: [
        {
          id: 'a',
          prompt: 'Answer.',
          candidates: all,
          choose: { agent: judge, prompt: 'Prefer more.' },
        },
      ],
    });
    const { project, requests } = await useAgentProject(flow(candidates), (request) => {
      if (!isJudge(request)) return work(request);
      const [a, b] = request.prompt.match(/score \d/g)!;
      return say(`It has the higher score.\nPLAIT: ${a > b! ? 'A' : 'B'}`);
    });

    const status = await project.run();

    const task = taskIn(status, 'a');
    expect(project.integrated(status).answer).toBe('score 3\n');
    expect(task).toMatchObject({
      agent: 'codex',
      lastMessage: 'large is done.',
      choice: { candidate: 2, by: 'agent' },
    });
    expect(task.choice!.reason).toContain('It has the higher score.');
    expect(task.usage.outputTokens).toBe(50 * requests.length);
    const comparisons = requests.filter(isJudge);
    expect(comparisons.map(({ turn }) => turn)).toEqual([0, 0]);
    for (const { prompt } of comparisons) {
      const commits = [...prompt.matchAll(/git show (\w+)/g)].map(([, commit]) =>
        project.git('show', commit!),
      );
      expect([prompt, ...commits].join()).not.toMatch(/claude|codex|small|large|medium/i);
    }

    // One that is put in front is no other's place, and only it is paid for.
    requests.length = 0;
    project.workflow(flow([by('codex', 'tiny'), ...candidates]));
    expect(taskIn(await project.run(), 'a').choice!.candidate).toBe(3);
    expect(requests.map((it) => (isJudge(it) ? 'judge' : it.model))).toEqual([
      'tiny',
      'tiny',
      'judge',
    ]);
  },
);

test('without a verdict a person chooses, and only the winner is updated after a change upstream', async () => {
  const flow = (text: string) => ({
    tasks: [
      { id: 'up', run: `echo ${text} > up` },
      {
        id: 'a',
        dependencies: ['up'],
        prompt: 'Answer.',
        candidates: [by('claude', 'small'), by('codex', 'large')],
        choose: { agent: 'claude', prompt: 'Prefer more.' },
      },
    ],
  });
  const { project, requests } = await useAgentProject(flow('one'), (request) =>
    isJudge(request) ? say('Both are fine.') : work(request),
  );
  const task = taskIn(await project.run(3), 'a');
  expect([stateOf(task), task.message]).toEqual([
    'review/choose',
    expect.stringContaining('Both are fine.'),
  ]);
  await project.decide(0, 'choose', 'a', '1');

  requests.length = 0;
  const revised = await project.decide(0, 'revise', 'a', '--candidate', '2', '-m', 'Add a note.');
  expect(requests.map(({ model, turn }) => `${model} ${turn}`)).toEqual(['large 2', 'large 3']);
  expect(project.integrated(revised)).not.toHaveProperty('note');

  requests.length = 0;
  project.workflow(flow('two'));
  expect(project.integrated(await project.run())).toMatchObject({
    up: 'two\n',
    answer: 'score 1\n',
  });
  expect(new Set(requests.map(({ model }) => model))).toEqual(new Set(['small']));

  const other = await project.decide(0, 'choose', 'a', '2');
  expect(project.integrated(other)).toMatchObject({
    up: 'two\n',
    answer: 'score 3\n',
    note: 'note\n',
  });
});

test("an error in a candidate's review does not start the next in order", async () => {
  let isDown = true;
  const candidates = [by('claude', 'small'), by('claude', 'large')];
  const check = { ...by('claude', 'tiny'), prompt: 'Review it.' };
  const tasks = [{ id: 'a', prompt: 'Answer.', candidates, choose: 'in-order', check }];
  const { project, requests } = await useAgentProject({ tasks }, (request) => {
    if (request.model !== 'tiny') return work(request);
    return isDown ? apiError(400, 'Out of order') : say('PLAIT: pass');
  });
  expect(stateOf(taskIn(await project.run(1), 'a'))).toBe('failed/api');

  isDown = false;
  expect(project.integrated(await project.run()).answer).toBe('score 1\n');
  expect(requests.map(({ model }) => model)).not.toContain('large');
});

test('candidates that all need an answer fail the task, with a way to answer', async () => {
  const tasks = [{ id: 'a', ...by('claude', 'small'), prompt: 'Answer.', candidates: 2 }];
  const { project } = await useAgentProject({ tasks }, () => say('PLAIT: blocked: which key?'));
  expect(stateOf(taskIn(await project.run(1), 'a'))).toBe('failed/none-passed');
  const { stdout } = await project.plait('status', 'flow');
  expect(stdout).toContain('plait revise flow a --candidate 2');
  expect(stdout).not.toContain('`plait run flow` goes on from here\n  ');
});

test("a person's commit on the task's branch is carried with the winner's work", async () => {
  const task = { ...by('claude', 'small'), prompt: 'Answer.', candidates: 2, choose: 'in-order' };
  const flow = (text: string) => ({
    tasks: [
      { id: 'up', run: `echo ${text} > up` },
      { id: 'a', dependencies: ['up'], branchName: 'feature', onUpstreamChange: 'keep', ...task },
    ],
  });
  const { project } = await useAgentProject(flow('one'), work);
  await project.run();
  project.git('switch', '--quiet', 'feature');
  project.write({ hand: 'mine' });
  project.git('add', 'hand');
  project.git('commit', '--quiet', '--message', 'By hand');
  project.git('switch', '--quiet', '-');

  project.workflow(flow('two'));
  expect(project.integrated(await project.run())).toMatchObject({ up: 'two\n', hand: 'mine' });
});
