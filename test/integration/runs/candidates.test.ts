import { expect, test } from 'vitest';
import type { RunStatus } from '../../../src/protocol/status';
import { note, stateOf, taskIn, useProject, waitFor } from '../../support/project';

const N = '$PLAIT_CANDIDATE';
const WRITE = `${note(`start ${N}`)}; echo ${N} > answer`;
const USE = { id: 'use', dependencies: ['try'], run: `${note()}; cp answer used` };

const flow = (fields: object, ...more: object[]) => ({
  tasks: [{ id: 'try', run: WRITE, candidates: 3, ...fields }, ...more],
});
const candidatesIn = (status: RunStatus) => taskIn(status, 'try').candidates!;
const statesIn = (status: RunStatus) => candidatesIn(status).map(stateOf);

test('a person picks among those that pass, and choosing another is a change upstream', async () => {
  const project = useProject(flow({ check: '! grep -q 2 answer' }, USE));

  const waiting = await project.run(3);
  expect(taskIn(waiting, 'try')).toMatchObject({ state: 'review', reason: 'choose', commit: null });
  expect(candidatesIn(waiting)).toMatchObject([
    { number: 1, passed: true, checks: [{ kind: 'command', outcome: 'pass' }] },
    { number: 2, passed: false, state: 'failed', reason: 'check-failed' },
    { number: 3, passed: true, chosen: false },
  ]);
  expect((await project.plait('status', 'flow')).stdout).toContain('`plait choose flow try 3`');
  expect((await project.plait('diff', 'flow', 'try', '--candidate', '3')).stdout).toContain('+3');
  expect((await project.plait('logs', 'flow', 'try')).stdout).toMatch(
    /candidate 1 .*candidate 3 /s,
  );
  expect(await project.refusal(1, 'choose', 'flow', 'try', '2')).toMatchObject({
    remedy: '`plait accept flow try --candidate 2` takes it all the same.',
  });
  for (const args of [
    ['choose', 'flow', 'try', '4'],
    ['accept', 'flow', 'try'],
    ['stop', 'flow', '--candidate', '1'],
  ]) {
    await project.refusal(2, ...args);
  }
  expect(project.newNotes()).toEqual(['start 1', 'start 2', 'start 3']);

  const done = await project.decide(0, 'choose', 'try', '3');
  expect(project.integrated(done)).toMatchObject({ answer: '3\n', used: '3\n' });
  const { choice, snapshots, branch } = taskIn(done, 'try');
  expect(choice).toEqual({ candidate: 3, by: 'review', reason: null });
  expect(snapshots.map((ref) => project.filesAt(ref).answer)).toEqual(['1\n', '2\n']);
  expect(candidatesIn(done).map(({ worktree }) => worktree)).toEqual([null, null, null]);
  expect(project.git('log', '-1', '--format=%B', branch!)).toContain('Plait-Task: try');

  const changed = await project.decide(0, 'choose', 'try', '1');
  expect(project.integrated(changed)).toMatchObject({ answer: '1\n', used: '1\n' });
  expect(project.newNotes()).toEqual(['use', 'use']);
  await project.json(0, 'land', 'flow', '--linear');
  expect(project.git('log', '--format=%s', '-2').split('\n')).toEqual(['use', 'try']);
});

test('with `first`, the others stop, and what they had is kept', async () => {
  const run = `${WRITE}; ${waitFor(N)}`;
  const project = useProject({ maxConcurrency: 2, ...flow({ run, choose: 'first' }) });
  await project.run(0, '--detach');
  await project.noted('start 1');
  await project.noted('start 2');
  project.open('2');

  const status = await project.json(0, 'wait', 'flow');
  expect(statesIn(status)).toEqual(['stopped/not-chosen', 'accepted', 'skipped']);
  expect(project.filesAt(candidatesIn(status)[0]!.snapshots[0]!).answer).toBe('1\n');
  expect(project.integrated(status).answer).toBe('2\n');
  await project.run();
  expect(project.newNotes()).toEqual(['start 1', 'start 2']);
});

test('with `in-order`, the next starts only when the last has failed', async () => {
  const project = useProject(
    flow({ choose: 'in-order', check: `${note(`check ${N}`)}; grep -q 2 answer` }),
  );
  const status = await project.run();
  expect(project.notes()).toEqual(['start 1', 'check 1', 'start 2', 'check 2']);
  expect(taskIn(status, 'try').choice).toMatchObject({ candidate: 2, by: 'in-order' });
});

test('if none passes the task fails, and a person may still choose one', async () => {
  const project = useProject(flow({ candidates: 2, check: 'false', choose: 'first' }));
  expect(stateOf(taskIn(await project.run(1), 'try'))).toBe('failed/check-failed');
  const status = await project.decide(0, 'choose', 'try', '2');
  expect(taskIn(status, 'try')).toMatchObject({ state: 'accepted', overridden: true });
  expect(project.integrated(status).answer).toBe('2\n');
});

test('a crash and an added candidate repeat none that has finished', async () => {
  const fields = {
    run: `${WRITE}; test ${N} != 3 || ${waitFor('go')}`,
    check: '! grep -q 2 answer',
  };
  const project = useProject(flow(fields)).withRunnerProcess();
  await project.run(0, '--detach');
  await project.until(
    (status) => statesIn(status).join() === 'accepted,failed/check-failed,running/command',
  );
  await project.noted('start 3');
  await project.killRunner();
  project.newNotes();
  expect(stateOf(taskIn(await project.status(), 'try'))).toBe('stopped/crash');

  project.open('go');
  await project.run(3);
  await project.decide(0, 'choose', 'try', '1');
  project.workflow(flow({ ...fields, candidates: 4 }));
  const status = await project.run(3);
  expect(statesIn(status)).toEqual(['accepted', 'failed/check-failed', 'accepted', 'accepted']);
  expect(project.newNotes()).toEqual(['start 3', 'start 4']);
});

test("a conflict in the baseline is the task's to resolve, once for all candidates", async () => {
  const side = (id: string) => ({ id, run: `echo ${id} > shared` });
  const fields = { dependencies: ['a', 'b'], candidates: 2, choose: 'in-order' };
  const project = useProject({ mergeConflictAgent: false, ...flow(fields, side('a'), side('b')) });
  const { worktree, reason } = taskIn(await project.run(3), 'try');
  expect(reason).toBe('conflict');
  project.at(worktree!).write({ shared: 'both\n' });
  const status = await project.decide(0, 'finish', 'try');
  expect(project.integrated(status)).toMatchObject({ shared: 'both\n', answer: '1\n' });

  expect(project.integrated(await project.decide(0, 'skip', 'b')).shared).toBe('a\n');
  expect(project.newNotes()).toEqual(['start 1', 'start 1']);
});

test('one candidate can be stopped, and the review of the task is that of its winner', async () => {
  const run = `${WRITE}; test ${N} = 1 || ${waitFor('never')}`;
  const project = useProject(flow({ run, candidates: 2, review: true }));
  await project.run(0, '--detach');
  await project.until((status) => statesIn(status).join() === 'review/requested,running/command');
  const waiting = await project.decide(3, 'stop', 'try', '--candidate', '2');
  expect(stateOf(taskIn(waiting, 'try'))).toBe('review/choose');
  expect(project.integrated(await project.decide(0, 'choose', 'try', '1')).answer).toBe('1\n');
});

test('`restore` after `redo` or `skip` brings back the winner, and no choice outlasts a `redo`', async () => {
  const project = useProject(flow({}));
  await project.run(3);
  await project.decide(0, 'choose', 'try', '2');
  await project.json(0, 'pause', 'flow');
  await project.plait('redo', 'flow', 'try');
  await project.until((status) => candidatesIn(status).every(({ commit }) => commit === null));
  await project.plait('restore', 'flow', 'try');
  expect(taskIn(await project.run(3), 'try').choice).toMatchObject({ candidate: 2 });

  await project.decide(0, 'skip', 'try');
  expect(stateOf(taskIn(await project.decide(3, 'restore', 'try'), 'try'))).toBe(
    'review/requested',
  );
  expect(project.integrated(await project.decide(0, 'accept', 'try')).answer).toBe('2\n');
  expect(stateOf(taskIn(await project.decide(3, 'redo', 'try'), 'try'))).toBe('review/choose');
  expect((await project.refusal(1, 'land', 'flow', '--task', 'try')).remedy).toContain(
    'plait status',
  );
});

test('a loser keeps what a person has edited in its worktree', async () => {
  const project = useProject(flow({ candidates: 2, review: true }));
  const [, second] = candidatesIn(await project.run(3));
  project.at(second!.worktree!).write({ hand: 'mine' });
  await project.decide(0, 'choose', 'try', '1');

  expect((await project.plait('diff', 'flow', 'try', '--candidate', '2')).stdout).toContain(
    '+mine',
  );
  const asSeen = ['accept', 'flow', 'try', '--candidate', '2', '--commit', second!.commit!];
  expect((await project.refusal(1, ...asSeen)).remedy).toContain('diff flow try --candidate 2');
  const status = await project.decide(0, 'choose', 'try', '2');
  expect(project.integrated(status)).toMatchObject({ answer: '2\n', hand: 'mine' });
});

test('candidates that are taken off the list leave snapshots, and are not repeated if they return', async () => {
  const project = useProject(flow({}));
  await project.run(3);
  project.workflow(flow({ candidates: undefined, run: 'echo alone > answer' }));
  const { snapshots } = taskIn(await project.run(), 'try');
  expect(snapshots.map((ref) => project.filesAt(ref).answer)).toEqual(['1\n', '2\n', '3\n']);
  await project.decide(3, 'restore', 'try', snapshots[1]!);
  expect(project.integrated(await project.decide(0, 'accept', 'try')).answer).toBe('2\n');

  project.workflow(flow({}));
  await project.run(3);
  expect(project.integrated(await project.decide(0, 'choose', 'try', '3')).answer).toBe('3\n');
  expect(project.notes()).toHaveLength(3);
});

test('a loser has not passed a check that came later', async () => {
  const project = useProject(flow({ candidates: 2, check: 'true' }));
  await project.run(3);
  await project.decide(0, 'choose', 'try', '1');
  project.workflow(flow({ candidates: 2, check: 'grep -q 2 answer' }));
  expect(candidatesIn(await project.run(1))[1]).toMatchObject({ passed: false, checks: [] });

  const { stdout } = await project.plait('status', 'flow');
  expect(stdout).toMatch(/candidate 1 +chosen, failed.*`plait choose flow try 2`/s);
  expect(candidatesIn(await project.decide(0, 'choose', 'try', '2'))[1]!.passed).toBe(true);
});
