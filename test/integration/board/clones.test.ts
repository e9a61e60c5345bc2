import { expect, test } from 'vitest';
import type { BoardExchange } from '../../../src/protocol/replies';
import { commandTask, useClones } from '../../support/board-project';
import { note, statesOf, taskIn, waitFor } from '../../support/project';

test('a run leaves alone what another clone’s run of the same number has recorded', async () => {
  const [one, two] = useClones(
    commandTask(1),
    commandTask(2),
    commandTask(3, [], { review: true }),
    commandTask(4),
  );
  await one.runBoard(3, '--task', '1', '--task', '3');
  await two.runBoard(0, '--task', '2');
  one.share();
  two.share();

  await two.plait('shutdown');
  await two.status('board');
  await two.json(0, 'board', 'run', '--dry-run');
  expect(two.git('status', '--porcelain')).toBe('');

  expect(statesOf(await two.runBoard())).toEqual({ 2: 'accepted', 4: 'accepted' });
  await two.json(0, 'discard', 'board');
  expect(await two.tasks()).toMatchObject([
    { status: 'completed', owner: 'plait board run 1' },
    { status: 'pending' },
    { status: 'in_progress', owner: 'plait board run 1' },
    { status: 'pending' },
  ]);
});

test('a task waits for a blocker’s result that is not in this clone', async () => {
  const [one, two] = useClones(commandTask(1), commandTask(2, [1]));
  await one.runBoard(0, '--task', '1');
  one.share();
  two.share();

  const waiting = {
    code: 'missing-result',
    message: expect.stringContaining('its blocker 1'),
    remedy: expect.stringContaining('`plait board fetch`'),
  };
  expect(await two.refusal(1, 'board', 'run')).toMatchObject(waiting);
  await two.board('create', 'Apart', '--manual');
  two.write(commandTask(4));
  expect(await two.refusal(1, 'board', 'run', '--task', '2')).toMatchObject(waiting);
  const { stdout, stderr } = await two.plait('board', 'run');
  expect(stdout + stderr).toContain('Task 2 waits for the result of its blocker 1');
  expect((await two.plait('board', 'render')).stderr).toContain('its blocker 1');
  expect(two.notes()).toEqual(['4']);

  expect(await one.board('push')).toMatchObject({ remote: 'origin', results: [{ task: '1' }] });
  expect(await two.board('fetch', 'origin')).toMatchObject({
    results: [{ task: '1' }],
    unfinished: [],
  });
  expect(two.textsAt(taskIn(await two.runBoard(), '2').commit)).toEqual(['1.txt', '2.txt']);
});

test('a person can say that a result which is not here has landed', async () => {
  const [one, two] = useClones(commandTask(1), commandTask(2, [1]));
  const { commit } = taskIn(await one.runBoard(0, '--task', '1'), '1');
  one.git('merge', '--quiet', '--squash', commit!);
  one.share();
  two.share();

  expect((await two.refusal(1, 'board', 'run')).remedy).toContain(
    '`plait board update 1 --landed`',
  );
  expect(await two.board('update', '1', '--landed')).toMatchObject({ landed: true });
  expect(two.textsAt(taskIn(await two.runBoard(), '2').commit)).toEqual(['1.txt', '2.txt']);
});

test.each([
  { hasResult: false, isMarked: true, hasRun: false },
  { hasResult: true, isMarked: false, hasRun: false },
  { hasResult: false, isMarked: true, hasRun: true },
  { hasResult: true, isMarked: false, hasRun: true },
])(
  'a squashed task stays reverted in another clone: %o',
  async ({ hasResult, isMarked, hasRun }) => {
    const [one, two] = useClones(commandTask(1), commandTask(2, [1]), commandTask(3));
    if (hasRun) await two.runBoard(0, '--task', '3');
    await one.runBoard(0, '--task', '1');
    if (hasResult) await one.board('push');
    one.share();
    await one.json(0, 'land', 'board', '--task', '1', '--squash');
    one.git('revert', '--no-edit', 'HEAD');
    if (isMarked) one.share();
    else one.git('push', '--quiet');
    two.share();
    await two.board('fetch');

    expect(await two.board('get', '1')).toMatchObject({ landed: true });
    expect(two.textsAt(taskIn(await two.runBoard(), '2').commit)).toEqual(['2.txt']);
    await two.json(0, 'land', 'board');
    expect(two.textsAt('HEAD')).toEqual(['2.txt', '3.txt']);
  },
);

test.each(['the same run', 'a fresh run'])(
  'work that was built on it before the revert lands without it, in %s',
  async (run) => {
    const [one, two] = useClones(commandTask(1), commandTask(2, [1]));
    await one.runBoard(0, '--task', '1');
    await one.board('push');
    one.share();
    two.share();
    await two.board('fetch');
    await two.runBoard();

    await one.json(0, 'land', 'board', '--task', '1', '--squash');
    one.git('revert', '--no-edit', 'HEAD');
    one.share();
    two.share();
    await two.runBoard(0, ...(run === 'a fresh run' ? ['--fresh'] : []));
    await two.json(0, 'land', 'board');

    expect(two.textsAt('HEAD')).toEqual(['2.txt']);
    expect(two.notes()).toEqual(['2']);
  },
);

test('a blocker that landed on a branch which the run cannot follow holds its task back', async () => {
  const [one, two] = useClones(commandTask(1), commandTask(2, [1]), commandTask(3));
  two.commit({ 'local.md': 'Not pushed.\n' });
  await two.runBoard(0, '--task', '3');
  await one.runBoard(0, '--task', '1');
  await one.json(0, 'land', 'board', '--task', '1');
  one.share();
  two.share('--rebase');

  const { code, remedy } = await two.refusal(1, 'board', 'run', '--task', '2');
  expect([code, remedy]).toEqual([
    'base-missing',
    expect.stringContaining('plait board run --fresh'),
  ]);
  await two.runBoard(0, '--fresh');
  await two.json(0, 'sync', 'board');
  await two.json(0, 'land', 'board');
  expect(two.textsAt('HEAD')).toEqual(['1.txt', '2.txt', '3.txt']);
});

test('a teammate goes on with unfinished work, which does not run again', async () => {
  const run = `echo half > half.txt; ${note()}; ${waitFor('go')}`;
  const [one, two] = useClones(commandTask(1), commandTask(2, [1], { run }));
  await one.runBoard(0, '--detach');
  await one.noted('2');
  const pushed = await one.board<BoardExchange>('push');
  await one.json(0, 'stop', 'board');
  one.share();
  two.share();

  const { stdout } = await two.plait('board', 'fetch');
  const restore = /`plait (restore board 2 \w+)`/.exec(stdout)![1]!.split(' ');
  expect(pushed.unfinished).toEqual([
    { task: '2', commit: expect.stringMatching(`^${restore[3]}`) },
  ]);
  expect((await two.refusal(2, ...restore)).remedy).toContain('`plait board release 2`');
  await two.board('release', '2');
  await two.json(0, ...restore);
  expect(statesOf(await two.json(3, 'wait', 'board'))).toEqual({ 2: 'review/requested' });
  await two.json(0, 'accept', 'board', '2');
  await two.runBoard();
  await two.json(0, 'land', 'board');

  expect(two.textsAt('HEAD')).toEqual(['1.txt', 'half.txt']);
  expect(two.notes()).toEqual([]);
});

test('with unique ids, clones add and delete tasks without a conflict', async () => {
  const [one, two] = useClones(commandTask(1), {
    '.plait/board.yaml': 'ids: unique',
    '.tasks/.highwatermark': '1\n',
  });
  const made = [
    await one.board('create', 'One'),
    await two.board('create', 'Two', '--blocked-by', '1'),
  ];
  await two.board('delete', String((await two.board('create', 'Gone')).id));
  await two.board('create', 'Named', '--id', 'login');
  one.share();
  two.share();

  expect(made.map(({ id }) => id)).toEqual([
    expect.stringMatching(/^[a-z]\w{5}$/),
    expect.any(String),
  ]);
  expect((await two.tasks()).map(({ subject }) => subject).sort()).toEqual([
    'Named',
    'One',
    'Task 1',
    'Two',
  ]);
  expect(two.read('.tasks/.highwatermark')).toBe('1\n');
  expect((await two.refusal(1, 'board', 'create', 'Again', '--id', 'LOGIN')).code).toBe('id-taken');
  expect((await two.refusal(2, 'board', 'create', 'Outside', '--id', '../x')).code).toBe('usage');
});

test('a remote that cannot be reached is named', async () => {
  const [one] = useClones(commandTask(1));
  await one.runBoard();
  expect((await one.refusal(1, 'board', 'push', 'nowhere')).code).toBe('push-failed');
  expect((await one.refusal(1, 'board', 'fetch', 'nowhere')).code).toBe('fetch-failed');
  one.git('remote', 'remove', 'origin');
  expect((await one.refusal(1, 'board', 'fetch')).code).toBe('no-remote');
});

test('discarding a run does not reopen what another clone has landed', async () => {
  const [one, two] = useClones(commandTask(1), commandTask(2));
  await one.runBoard(0, '--task', '1');
  await one.board('push');
  one.share();
  two.share();
  await two.board('fetch');
  await two.runBoard();
  await two.json(0, 'land', 'board', '--squash');
  two.share();
  one.share();

  await one.json(0, 'discard', 'board');
  expect(await one.tasks()).toMatchObject([{ landed: true }, { landed: true }]);
});

test('a run writes nothing into a board that git is rebasing, and catches up afterwards', async () => {
  const [one, two] = useClones(commandTask(1, [], { review: true }), commandTask(2, [1]));
  two.commit({ 'README.md': 'Theirs.\n' });
  two.share();
  one.commit({ 'README.md': 'Mine.\n' });
  await one.runBoard(3);
  expect(() => one.share('--rebase')).toThrow('pull');

  await one.json(0, 'accept', 'board', '1');
  expect((await one.json(0, 'wait', 'board')).state).toBe('done');
  expect(one.git('status', '--porcelain')).toBe('UU README.md');
  one.git('add', 'README.md');
  one.git('-c', 'core.editor=true', 'rebase', '--continue');
  await expect.poll(() => one.tasks('--unlanded')).toHaveLength(2);
});

test('with unique ids, two clones that import one list get each task once', async () => {
  const clones = useClones({
    '.plait/board.yaml': 'ids: unique',
    'tasks.md': '- [ ] T001 One\n- [ ] T002 Two\n',
  });
  for (const clone of clones) await clone.board('import', 'tasks.md');
  for (const clone of clones) clone.share();
  expect(await clones[1].tasks()).toHaveLength(2);
});

test.each([
  [0, '--squash'],
  [1, '--squash'],
  [1, '--no-check'],
])(
  'the run that made a result sees its revert too, if clone %i has landed it with %s',
  async (lander, flag) => {
    const clones = useClones(commandTask(1), commandTask(2, [1]));
    const [one, two] = clones;
    await one.runBoard(0, '--task', '1');
    await one.board('push');
    await one.board('claim', '2', '--owner', 'me');
    for (const clone of clones) clone.share();
    await two.board('fetch');
    if (lander === 1) await two.runBoard();
    await clones[lander]!.json(0, 'land', 'board', flag, ...(lander === 0 ? ['--task', '1'] : []));
    clones[lander]!.git('revert', '--no-edit', '--mainline=1', 'HEAD');
    for (const clone of [two, one]) clone.share();

    await one.board('release', '2');
    expect(one.textsAt(taskIn(await one.runBoard(), '2').commit)).toEqual(['2.txt']);
    await one.json(0, 'land', 'board');
    expect(one.textsAt('HEAD')).toEqual(['2.txt']);
  },
);
