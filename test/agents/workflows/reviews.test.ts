import { expect, test } from 'vitest';
import {
  apiError,
  rateLimit,
  say,
  shell,
  shellNeedingApproval,
} from '../../../scripts/tools/replies';
import type { ModelRequest } from '../../../scripts/tools/scripted-agents';
import { useAgentProject } from '../../support/agent-project';
import { stateOf, taskIn, writer } from '../../support/project';
import { MODES } from '../rig';

const on = (agent: 'claude' | 'codex') => ({ agent, mode: MODES[agent] });
const isReview = ({ prompt }: ModelRequest) => prompt.startsWith('Review it.');
const sessionsIn = (requests: ModelRequest[]) => new Set(requests.map((it) => it.sessionId)).size;

test.each([
  ['claude', 'codex'],
  ['codex', 'claude'],
] as const)(
  'what %s makes is reviewed by %s, and goes back until it passes',
  async (maker, reviewer) => {
    const check = ['test -s text', { ...on(reviewer), model: 'strict', promptFile: 'review.md' }];
    const tasks = [{ id: 'a', ...on(maker), prompt: 'Write the text.', check }];
    const { project, requests } = await useAgentProject(
      { tasks },
      (request) => {
        const { turn, latest } = request;
        if (isReview(request)) {
          if (turn === 0) return shell('cat text; echo junk > junk; echo spoilt > text');
          return say(
            latest.includes('polite') ? 'Fine.\n\nPLAIT: pass' : 'Say please.\nPLAIT: fail',
          );
        }
        if (turn === 0) return shell('echo rude > text');
        return latest.includes('Say please.') ? shell('echo polite > text') : say('Written.');
      },
      { '.plait/workflows/review.md': 'Review it.' },
    );

    const status = await project.run();

    const task = taskIn(status, 'a');
    expect(project.integrated(status)).toEqual(expect.objectContaining({ text: 'polite\n' }));
    expect(project.integrated(status)).not.toHaveProperty('junk');
    expect(task).toMatchObject({ lastMessage: 'Written.', snapshots: [] });
    expect(task.checks.at(-1)).toEqual({
      kind: 'agent',
      name: reviewer,
      outcome: 'pass',
      findings: 'Fine.\n\nPLAIT: pass',
    });
    const reviews = requests.filter(isReview);
    expect([sessionsIn(reviews), sessionsIn(requests)]).toEqual([2, 3]);
    expect(reviews[0]).toMatchObject({ agent: reviewer, model: 'strict' });
    for (const part of ['Write the text.', task.baseline, 'PLAIT: pass'])
      expect(reviews[0]!.prompt).toContain(part);
    expect(reviews[0]!.whole).not.toContain('PLAIT: done');
    expect(task.usage.outputTokens).toBe(50 * requests.length);
    expect((await project.plait('logs', 'flow', 'a')).stdout).toContain('Say please.');

    // Another check makes it be verified again, and the same tree has its verdict.
    const paid = requests.length;
    project.workflow({ tasks: [{ ...tasks[0], check: [...check, 'true'] }] });
    expect(taskIn(await project.run(), 'a').checks).toHaveLength(3);
    expect(requests).toHaveLength(paid);
  },
);

test('no verdict is no pass, and neither is an error or a limit', async () => {
  let trouble: 'error' | 'limit' | null = 'error';
  const check = { ...on('claude'), prompt: 'Review it.' };
  const { project, requests } = await useAgentProject(
    { tasks: [writer('a', [], { check })] },
    () => {
      if (trouble === 'error') return apiError(400, 'Out of order');
      return trouble
        ? rateLimit(Date.now() + 3_600_000)
        : say('I would write `PLAIT: pass` if I were sure.');
    },
  );
  expect(taskIn(await project.run(1), 'a')).toMatchObject({ reason: 'api', checks: [] });

  trouble = 'limit';
  await project.run(0, '--detach');
  await project.untilTask('a', 'waiting/rate-limit');
  await project.json(0, 'stop', 'flow');
  trouble = null;
  const task = taskIn(await project.run(3), 'a');

  expect(stateOf(task)).toBe('review/no-verdict');
  expect(sessionsIn(requests)).toBe(1);
  expect(project.notes()).toEqual(['a']);
  expect((await project.plait('status', 'flow')).stdout).toContain('if I were sure');
  await project.decide(3, 'redo', 'a');
  expect(sessionsIn(requests)).toBe(2);
  const accepted = taskIn(await project.decide(0, 'accept', 'a'), 'a');
  expect(accepted).toMatchObject({ overridden: true, checks: [{ outcome: 'overridden' }] });
});

test('a revision is a new question for the reviewer, also if no file changes', async () => {
  const check = { ...on('claude'), prompt: 'Review it.' };
  const tasks = [{ id: 'a', ...on('claude'), prompt: 'Write.', fixAttempts: 0, check }];
  const { project } = await useAgentProject({ tasks }, (request) => {
    if (isReview(request))
      return say(`PLAIT: ${request.prompt.includes('French') ? 'fail' : 'pass'}`);
    return request.turn === 0 ? shell('echo hello > text') : say('Done.');
  });
  await project.run();
  const status = await project.decide(1, 'revise', 'a', '-m', 'Put it in French.');
  expect(stateOf(taskIn(status, 'a'))).toBe('failed/check-failed');
});

test('a reviewer asks for approval in the terminal of the task, and shows what it is doing', async () => {
  const check = { agent: 'codex', prompt: 'Review it.' };
  const { project } = await useAgentProject({ tasks: [writer('a', [], { check })] }, ({ turn }) =>
    turn === 0 ? shellNeedingApproval('touch looked') : say('PLAIT: pass'),
  );
  await project.run(3);
  await project.until((status) => taskIn(status, 'a').doing === 'Shell: touch looked');
  expect((await project.plait('status', 'flow')).stdout.match(/Shell: touch looked/g)).toHaveLength(
    1,
  );
  const terminal = project.inTerminal('attach', 'flow', 'a');
  await expect.poll(terminal.text).toContain('touch looked');
  terminal.pty.write('\r');
  await project.untilTask('@integration', 'accepted');
});

test('a final check is fixed in a commit of its own, which stays while it applies', async () => {
  const flow = (b: string, more = '') => ({
    finalCheck: ['cmp a.txt b.txt', { ...on('codex'), prompt: 'Review it.' }],
    finalFix: on('claude'),
    tasks: [
      { id: 'a', run: 'echo one > a.txt' },
      { id: 'b', run: `echo ${b} > b.txt; ${more}` },
    ],
  });
  const { project, requests } = await useAgentProject(flow('two'), (request) => {
    if (isReview(request)) return say('PLAIT: pass');
    return request.turn === 0 ? shell('cp a.txt b.txt') : say('Fixed.');
  });
  const fixes = () => sessionsIn(requests.filter((it) => !isReview(it)));
  const base = project.git('rev-parse', 'HEAD');

  const { integration } = await project.run();
  expect(project.git('log', '-1', '--format=%s', integration.branch!)).toBe(
    'Fix what the final check found',
  );
  expect(requests[0]!.prompt).toMatch(/echo one.*echo two.*cmp a.txt b.txt/s);
  expect(requests.at(-1)!.prompt).toContain(`git diff ${base} HEAD`);

  project.workflow(flow('two', 'touch more'));
  expect(project.integrated(await project.run())).toMatchObject({ 'b.txt': 'one\n', more: '' });
  expect(fixes()).toBe(1);
  expect(project.git('log', '--format=%s', `..${integration.branch}`).split('\n').sort()).toEqual([
    'Fix what the final check found',
    'Merge a and b',
    'a',
    'b',
  ]);

  project.workflow(flow('three'));
  expect(project.integrated(await project.run())['b.txt']).toBe('one\n');
  expect(fixes()).toBe(2);

  const { snapshots } = (await project.decide(0, 'redo', '@integration')).integration;
  expect(snapshots.map((ref) => project.filesAt(ref)['b.txt'])).toEqual(['one\n']);
  expect(fixes()).toBe(3);

  // What lands is another tree, which the agent has not seen.
  project.write({ later: 'x' });
  project.git('add', 'later');
  project.git('commit', '--quiet', '--message', 'Later');
  requests.length = 0;
  await project.json(0, 'land', 'flow', '--linear');
  expect(requests.map(isReview)).toEqual([true]);
  expect(project.git('log', '-1', '--format=%s')).toBe('Fix what the final check found');
});
