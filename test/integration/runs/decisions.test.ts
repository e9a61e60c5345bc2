import { expect, test } from 'vitest';
import {
  isAlive,
  note,
  stateOf,
  statesOf,
  taskIn,
  useProject,
  waitFor,
  writer,
} from '../../support/project';

test('a review holds no slot, and accept takes the edits made in the worktree', async () => {
  const project = useProject({
    maxConcurrency: 1,
    tasks: [writer('a', [], { review: true }), writer('b', ['a']), writer('other')],
  });
  const status = await project.run(3);
  expect(status.state).toBe('needs-input');
  expect(statesOf(status)).toEqual({
    a: 'review/requested',
    b: 'waiting/upstream',
    other: 'accepted',
  });
  expect((await project.refusal(1, 'accept', 'flow', 'b')).code).toBe('not-applicable');
  expect((await project.refusal(1, 'revise', 'flow', 'a', '-m', 'x')).code).toBe('not-applicable');

  await project.plait('shutdown');
  project.at(taskIn(status, 'a').worktree!).write({ 'a.txt': 'by hand\n' });
  expect((await project.plait('diff', 'flow', 'a')).stdout).toContain('+by hand');
  const done = await project.decide(0, 'accept', 'a');

  expect(project.filesAt(taskIn(done, 'b').baseline!)['a.txt']).toBe('by hand\n');
  expect(project.git('rev-parse', `${taskIn(done, 'a').commit}^@`)).toBe(done.base);
});

test('a task that changes nothing stops for a decision, unless that is allowed', async () => {
  const project = useProject({ tasks: [{ id: 'a', run: 'true', allowEmpty: false }] });
  expect(statesOf(await project.run(3))).toEqual({ a: 'review/no-changes' });
  expect((await project.decide(0, 'accept', 'a')).state).toBe('done');
  expect((await project.run()).runNumber).toBe(1);
});

test('a failed check fails the task; what the check wrote is not part of the work', async () => {
  const check = [
    'echo junk > junk.txt; echo junk >> a.txt',
    'echo "2 tests failed"; exit 1',
    note(),
  ];
  const project = useProject({ tasks: [writer('a', [], { check })] });
  expect(taskIn(await project.run(1), 'a')).toMatchObject({
    reason: 'check-failed',
    checkOutput: expect.stringContaining('2 tests failed'),
  });

  const done = await project.decide(0, 'accept', 'a');

  expect(project.integrated(done)).toEqual({ 'README.md': 'A project.\n', 'a.txt': 'a\n' });
  expect(project.notes()).toEqual(['a']);
});

test('an edit made while a check runs is undone with the check’s, and stays in the reflog', async () => {
  const check = `${note('checking')}; ${waitFor('edited')}`;
  const project = useProject({ tasks: [writer('a', [], { check })] });
  await project.run(0, '--detach');
  await project.noted('checking');
  project.at(taskIn(await project.status(), 'a').worktree!).write({ 'idea.txt': 'mine\n' });
  project.open('edited');

  const files = project.integrated(await project.json(0, 'wait', 'flow'));
  expect(Object.keys(files)).toEqual(['README.md', 'a.txt']);
  const held = project.git('reflog', '--format=%H', 'refs/plait/recent').split('\n');
  expect(held.map((commit) => project.filesAt(commit)['idea.txt'])).toContain('mine\n');
});

test('an output that git ignores does not count', async () => {
  const project = useProject(
    {
      tasks: [
        { id: 'a', run: 'echo x > out.log; mkdir d; echo x > d/x', outputs: ['out.log', 'd'] },
      ],
    },
    { '.gitignore': '*.log\n' },
  );
  expect(taskIn(await project.run(1), 'a')).toMatchObject({
    reason: 'outputs-missing',
    message: expect.stringMatching(/: out\.log$/),
  });
});

test('skip drops a task until redo; its downstream goes on with what it inherited', async () => {
  const project = useProject({
    tasks: [writer('a'), writer('b', ['a']), { id: 'c', dependencies: ['b'], run: 'ls > c.txt' }],
  });
  await project.run();

  const skipped = await project.decide(0, 'skip', 'b');
  expect(statesOf(skipped)).toEqual({ a: 'accepted', b: 'skipped', c: 'accepted' });
  expect(project.integrated(skipped)['c.txt']).toMatch(/a\.txt\nc\.txt/);
  expect(project.filesAt(taskIn(skipped, 'b').snapshots[0]!)['b.txt']).toBe('b\n');
  expect(statesOf(await project.run()).b).toBe('skipped');

  expect(project.integrated(await project.decide(0, 'redo', 'b'))['c.txt']).toContain('b.txt');
  expect((await project.refusal(1, 'skip', 'flow', '@integration')).code).toBe('not-applicable');
});

test('redoing an accepted task stops and snapshots its live downstream at once', async () => {
  const project = useProject({
    tasks: [
      { id: 'a', run: `while [ -e "$NOTES/hold" ]; do sleep 0.05; done; echo a > a.txt` },
      { id: 'b', dependencies: ['a'], run: `echo half > b.txt; ${note('$$')}; sleep 600` },
    ],
  });
  await project.run(0, '--detach');
  await expect.poll(() => project.notes()).toHaveLength(1);
  project.open('hold');

  const b = taskIn(await project.json(0, 'redo', 'flow', 'a'), 'b');

  expect(isAlive(Number(project.notes()[0]))).toBe(false);
  expect(stateOf(b)).toBe('waiting/upstream');
  expect(project.filesAt(b.snapshots[0]!)['b.txt']).toBe('half\n');
});

test('pause lets live tasks end and starts nothing; no decision lifts it', async () => {
  const project = useProject({
    tasks: [
      { id: 'a', run: waitFor('go'), check: note('check'), review: true },
      writer('b', ['a']),
    ],
  });
  await project.run(0, '--detach');
  expect(await project.json(0, 'pause', 'flow')).toMatchObject({
    state: 'running',
    hold: 'paused',
  });
  expect((await project.plait('status', 'flow')).stdout).toContain('run 1: running, pausing');
  project.open('go');
  await project.untilTask('a', 'review/requested');

  const paused = await project.decide(3, 'accept', 'a');

  expect(paused.state).toBe('paused');
  expect(statesOf(paused)).toEqual({ a: 'accepted', b: 'waiting/paused' });
  expect((await project.run()).state).toBe('done');
  expect(project.notes()).toEqual(['check', 'b']);
});

test('stop interrupts one task or the run, and keeps the work', async () => {
  const held = (id) => ({ id, run: `echo x > ${id}.txt; ${note()}; ${waitFor('go')}` });
  const project = useProject({
    maxConcurrency: 2,
    tasks: [held('a'), held('b'), held('c'), held('d')],
  });
  const following = project.start(['run', 'flow']);
  await expect.poll(() => project.notes()).toHaveLength(2);

  await project.json(0, 'stop', 'flow', 'a');
  await project.noted('c');
  const stopped = await project.json(0, 'stop', 'flow');

  expect((await following.done).code).toBe(1);
  expect(stopped.state).toBe('stopped');
  expect(Object.values(statesOf(stopped))).toEqual([
    ...Array<string>(3).fill('stopped/user'),
    'waiting/paused',
  ]);
  expect(project.filesAt(taskIn(stopped, 'b').snapshots[0]!)).toHaveProperty(['b.txt']);
  expect(statesOf(await project.decide(1, 'redo', 'b')).b).toBe('waiting/paused');
  project.open('go');
  expect((await project.run()).state).toBe('done');
});

test('finalCheck and finalReview gate the integration, whose edits are kept', async () => {
  const flow = (a: object = {}) => ({
    finalCheck: 'test -e "$NOTES/pass" && test -e a.txt && test -e b.txt',
    finalReview: true,
    tasks: [writer('a', [], a), writer('b')],
  });
  const project = useProject(flow());
  expect(stateOf((await project.run(1)).integration)).toBe('failed/check-failed');
  expect((await project.refusal(1, 'land', 'flow')).code).toBe('not-done');

  project.open('pass');
  const { integration } = await project.run(3);
  expect(stateOf(integration)).toBe('review/requested');
  project.at(integration.worktree!).write({ 'polish.txt': 'polish\n' });
  const done = await project.decide(0, 'accept', '@integration');
  expect(project.integrated(done)['polish.txt']).toBe('polish\n');
  expect(done.integration.commit).toBe(project.git('rev-parse', done.integration.branch!));

  project.workflow(flow({ run: 'echo new > a.txt' }));
  expect(project.integrated(await project.run(3))).toMatchObject({
    'a.txt': 'new\n',
    'polish.txt': 'polish\n',
  });
});

test('a branch that the user has checked out is never moved', async () => {
  const project = useProject({ tasks: [writer('a')] });
  const { branch, commit } = taskIn(await project.run(), 'a');
  project.git('checkout', '-q', branch!);

  const failed = taskIn(await project.decide(1, 'redo', 'a'), 'a');

  expect(failed).toMatchObject({ reason: 'workspace', message: expect.stringContaining(branch!) });
  expect(project.git('rev-parse', 'HEAD')).toBe(commit);
  project.commit({ 'mine.txt': 'mine\n' });
  project.git('checkout', '-q', 'main');
  project.workflow({ tasks: [writer('a')] });
  const { snapshots } = taskIn(await project.run(), 'a');
  expect(snapshots.map((ref) => project.filesAt(ref)['mine.txt'])).toContain('mine\n');
});

test('restore brings back discarded work, also on a new baseline, without running anything', async () => {
  const child = (text: string) => ({ id: 'b', dependencies: ['a'], run: `${note()}; ${text}` });
  const project = useProject({ tasks: [writer('a'), child('echo first > b.txt')] });
  await project.run();
  expect((await project.refusal(1, 'restore', 'flow', 'b')).code).toBe('not-applicable');
  const parent = { id: 'a', run: 'echo new > other.txt' };
  project.workflow({ tasks: [parent, child('echo second > b.txt')] });
  const [first] = taskIn(await project.run(), 'b').snapshots;
  project.newNotes();
  expect((await project.refusal(2, 'restore', 'flow', 'b', 'nothing')).code).toBe('no-snapshot');

  const restored = taskIn(await project.decide(3, 'restore', 'b', first!), 'b');
  expect(stateOf(restored)).toBe('review/requested');
  expect(restored.snapshots.map((ref) => project.filesAt(ref)['b.txt'])).toContain('second\n');
  expect(project.integrated(await project.decide(0, 'accept', 'b'))).toEqual({
    'README.md': 'A project.\n',
    'other.txt': 'new\n',
    'b.txt': 'first\n',
  });
  expect(project.newNotes()).toEqual([]);

  project.workflow({ tasks: [{ id: 'a', run: 'echo mine > b.txt' }, child('true')] });
  await project.run();
  const failed = taskIn(await project.decide(1, 'restore', 'b', first!), 'b');
  expect(failed.message).toContain('conflicts with what the task inherits now, in b.txt');
  expect((await project.decide(0, 'redo', 'b')).state).toBe('done');
});

test('accept --commit takes only the result that it names, without later edits', async () => {
  const project = useProject({ tasks: [writer('a', [], { review: true })] });
  const { commit, baseline, worktree } = taskIn(await project.run(3), 'a');
  const refusal = (code, sha) => project.refusal(code, 'accept', 'flow', 'a', '--commit', sha);

  expect((await refusal(1, baseline)).code).toBe('other-result');
  expect((await refusal(2, '')).code).toBe('usage');
  project.at(worktree!).write({ 'late.txt': 'late\n' });
  expect((await refusal(1, commit)).message).toContain('has been edited');
  project.at(worktree!).write({ 'late.txt': null });

  const done = await project.decide(0, 'accept', 'a', '--commit', commit!.slice(0, 7));
  expect(taskIn(done, 'a')).toMatchObject({ state: 'accepted', commit });
});
