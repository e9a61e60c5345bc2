import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  CLI,
  isAlive,
  note,
  statesOf,
  taskIn,
  useProject,
  waitFor,
  writer,
} from '../../support/project';

test('a task sees its upstream and nothing else, and the checkout stays as it is', async () => {
  const looking = (id, dependencies) => ({ id, dependencies, run: `ls > ${id}.txt` });
  const project = useProject({
    maxConcurrency: 1,
    tasks: [
      looking('plan', []),
      looking('left', ['plan']),
      looking('right', ['plan']),
      looking('join', ['left', 'right']),
    ],
  });
  project.write({ 'README.md': 'Edited.\n', 'staged.txt': 'Staged.\n' });
  project.git('add', 'staged.txt');
  const checkout = () => [project.git('status', '--porcelain'), project.git('rev-parse', 'HEAD')];
  const before = checkout();

  const status = await project.run();

  expect(status).toMatchObject({ workflow: 'flow', runNumber: 1, state: 'done', base: before[1] });
  expect(status.integration).toMatchObject({
    state: 'accepted',
    branch: 'plait/flow/1/integration',
  });
  const files = project.integrated(status);
  expect(files['README.md']).toBe('A project.\n');
  expect(files['right.txt']).not.toContain('left.txt');
  expect(files['left.txt']).not.toContain('right.txt');
  expect(files['join.txt']).toMatch(/left\.txt\nplan\.txt\nright\.txt/);
  for (const { id, branch, commit, baseline } of status.tasks) {
    expect(branch).toBe(`plait/flow/1/task/${id}`);
    expect(project.git('rev-parse', branch!, `${commit}^@`)).toBe(`${commit}\n${baseline}`);
  }
  expect(checkout()).toEqual(before);
  expect(project.read('README.md')).toBe('Edited.\n');
});

test('independent tasks run side by side, up to the limit, longest chain first', async () => {
  const held = (id, dependencies = [] as string[]) => ({
    id,
    dependencies,
    run: `${note('$PLAIT_TASK $PLAIT_PORT $PWD')}; ${waitFor('go')}`,
  });
  const project = useProject({
    maxConcurrency: 2,
    tasks: [held('short'), held('a'), held('b'), held('after', ['a', 'b'])],
  });
  await project.run(0, '--detach');
  await expect.poll(() => project.notes()).toHaveLength(2);

  expect(statesOf(await project.status())).toEqual({
    short: 'waiting/slot',
    a: 'running/command',
    b: 'running/command',
    after: 'waiting/upstream',
  });
  const [first, second] = project.notes().map((line) => line.split(' '));
  expect(Math.abs(Number(first![1]) - Number(second![1]))).toBeGreaterThanOrEqual(10);
  expect(first![2]).not.toBe(second![2]);
  expect(first![2]).toContain(project.env.PLAIT_HOME);
  project.open('go');
  await project.json(0, 'wait', 'flow');
});

test('a failure holds back only its downstream, and fails the run', async () => {
  const project = useProject({
    tasks: [
      { id: 'bad', run: 'echo half > half.txt; echo "no such thing"; exit 7' },
      writer('after', ['bad']),
      writer('other'),
    ],
  });
  const status = await project.run(1);

  expect(status.state).toBe('failed');
  expect(statesOf(status)).toEqual({
    bad: 'failed/exit',
    after: 'waiting/upstream',
    other: 'accepted',
  });
  const bad = taskIn(status, 'bad');
  expect(bad.message).toMatch(/code 7: no such thing/);
  expect(project.at(bad.worktree!).read('half.txt')).toBe('half\n');
  expect((await project.plait('logs', 'flow', 'bad')).stdout).toMatch(/^no such thing$/m);
  expect((await project.plait('diff', 'flow', 'bad')).stdout).toContain('+half');
  expect((await project.plait('status', 'flow')).code).toBe(0);
});

test('a result is one commit, whatever the task did with git', async () => {
  const commit = (name) => `echo x > ${name}; git add -A; git commit -qm "Add ${name}"`;
  const project = useProject({
    tasks: [
      {
        id: 'a',
        title: 'Do --the $(thing)',
        run: `${commit('one')}; git checkout -qb elsewhere; ${commit('two')}; echo x > three`,
      },
    ],
  });
  const status = await project.run();

  const { commit: result } = taskIn(status, 'a');
  expect(Object.keys(project.filesAt(result!))).toEqual(['README.md', 'one', 'three', 'two']);
  expect(project.git('rev-parse', `${result}^@`)).toBe(status.base);
  expect(project.git('log', '-1', '--format=%B', result!)).toBe(
    'Do --the $(thing)\n\nAdd one\n\nAdd two\n\nPlait-Workflow: flow\nPlait-Task: a',
  );
});

test('ids and folders that git or a shell would refuse get distinct, working branches', async () => {
  const ids = ['a b', 'a-b', 'A-B', '数据 库', '--force', 'x..y.lock', "it's/~^:?*[", 'a/b', 'a'];
  const tasks = ids.map((id, i) => ({ id, run: `printf %s "$PLAIT_TASK" > ${i}.txt` }));
  const project = useProject(undefined, undefined, 'my répo $x');
  project.workflow({ tasks }, 'deep/my flow');

  const status = await project.json(0, 'run', 'deep/my flow');

  const files = project.integrated(status);
  expect(ids.map((_, i) => files[`${i}.txt`])).toEqual(ids);
  const branches = status.tasks.map(({ branch }) => branch!.toLowerCase());
  expect(new Set(branches).size).toBe(ids.length);
});

test('a task gets the caller’s environment, which is never stored', async () => {
  const project = useProject({
    tasks: [
      {
        id: 'a',
        env: { OWN: 'own-secret' },
        run: note('$FROM_CALLER $OWN $PLAIT_WORKFLOW $PLAIT_REPO [$GIT_INDEX_FILE]'),
      },
    ],
  });
  const env = { FROM_CALLER: 'caller-secret', GIT_INDEX_FILE: join(project.path, '.git/index') };
  await project.start(['run', 'flow'], { env }).done;
  await project.plait('shutdown');
  await project.decide(0, 'redo', 'a');

  expect(project.notes()).toEqual([
    `caller-secret own-secret flow ${project.path} []`,
    ` own-secret flow ${project.path} []`,
  ]);
  const search = ['grep', '--no-index', '-l', '-e', '-secret'];
  expect(() => project.at(join(project.path, '.git', 'plait')).git(...search)).toThrow();
});

test('when a task ends, so does every process it started', async () => {
  const project = useProject({
    tasks: [{ id: 'a', run: `nohup sleep 600 >/dev/null 2>&1 & ${note('$!')}` }],
  });
  await project.run();
  expect(isAlive(Number(project.notes()[0]))).toBe(false);
});

test('a task cannot steer its own repository', async () => {
  const plait = `"${process.execPath}" "${CLI}"`;
  const attempts = ['run flow', 'skip flow b', 'land flow', 'status flow'];
  const run = attempts.map((args) => `${plait} ${args}; ${note('$?')}`).join('\n');
  const project = useProject({ tasks: [{ id: 'a', run }, writer('b', ['a'])] });
  await project.run();
  expect(project.notes()).toEqual(['1', '1', '1', '0', 'b']);
});

test('timeout ends a task, and its work is kept', async () => {
  const project = useProject({
    tasks: [{ id: 'slow', timeout: '3s', run: `echo x > x.txt; ${note('$$')}; sleep 600` }],
  });
  const slow = taskIn(await project.run(1), 'slow');

  expect(slow).toMatchObject({ state: 'failed', reason: 'timeout' });
  expect(isAlive(Number(project.notes()[0]))).toBe(false);
  expect(project.filesAt(slow.snapshots[0]!)).toHaveProperty(['x.txt']);
});

test('worktrees are made ready by setup, copy and keep, none of which enters a result', async () => {
  const project = useProject(
    {
      workspace: {
        setup: `mkdir -p cache; echo run >> cache/setups; echo made > generated.txt`,
        copy: ['.env'],
        keep: ['cache'],
      },
      finalCheck: `test -e generated.txt && ${note('final')}`,
      tasks: [
        { id: 'a', run: 'cat .env local.json generated.txt > seen.txt' },
        { id: 'b', dependencies: ['a'], run: 'cp cache/setups setups.txt' },
      ],
    },
    { '.gitignore': '.env\nlocal.json\ncache\n', '.worktreeinclude': 'local.json\n' },
  );
  project.write({ '.env': 'KEY=1\n', 'local.json': '{}\n' });

  const files = project.integrated(await project.run());

  expect(Object.keys(files)).toEqual(['.gitignore', '.worktreeinclude', 'seen.txt', 'setups.txt']);
  expect(files).toMatchObject({ 'seen.txt': 'KEY=1\n{}\nmade\n', 'setups.txt': 'run\nrun\n' });
  expect(project.notes()).toEqual(['final']);
});

test('a failed setup or an unusable data folder fails the task, never falling back', async () => {
  const project = useProject({ workspace: { setup: 'echo broken; false' }, tasks: [writer('a')] });
  expect(taskIn(await project.run(1), 'a')).toMatchObject({
    reason: 'workspace',
    message: expect.stringMatching(/setup.*broken/),
  });

  await project.plait('clean');
  await project.plait('shutdown');
  project.workflow({ tasks: [writer('a')] });
  project.env.PLAIT_HOME = join(project.path, 'README.md', 'data');
  expect(taskIn(await project.run(1), 'a')).toMatchObject({
    reason: 'workspace',
    message: expect.stringContaining('PLAIT_HOME'),
  });
  expect(project.notes()).toEqual([]);
  expect(existsSync(join(project.path, 'a.txt'))).toBe(false);
});

test('a nested repository fails the task and keeps its worktree, until it is removed', async () => {
  const nest = 'git init -q inner; cd inner; echo x > x; git add x; git commit -qm x';
  const project = useProject({ tasks: [{ id: 'a', run: `${note()}; ${nest}` }] });
  const failed = taskIn(await project.run(1), 'a');
  expect(failed).toMatchObject({ reason: 'workspace', message: expect.stringContaining('inner') });

  project.at(failed.worktree!).write({ 'inner/.git': null });
  expect(project.integrated(await project.run())).toHaveProperty(['inner/x']);
  expect(project.notes()).toEqual(['a']);
});

test('branchName is used, unless the user or another run has it', async () => {
  const project = useProject({ tasks: [writer('a', [], { branchName: 'feature/a' })] });
  project.git('branch', 'feature/a');
  expect((await project.refusal(1, 'run', 'flow')).code).toBe('branch-taken');

  project.git('branch', '-D', 'feature/a');
  await project.run();
  expect(project.filesAt('feature/a')).toHaveProperty(['a.txt']);
  await project.run();
  expect(await project.refusal(1, 'run', 'flow', '--fresh')).toMatchObject({
    code: 'branch-taken',
    remedy: expect.stringContaining('`plait run flow --fresh`'),
  });
});

test('a linked worktree of the user’s is a checkout like any other', async () => {
  const project = useProject({ tasks: [writer('a')] });
  project.commit();
  const linked = project.at(join(project.root, 'linked'));
  project.git('worktree', 'add', '-q', '-b', 'topic', linked.path);
  const tip = linked.commit({ 'sub/topic.txt': 'topic\n' });
  const inLinked = (...args) => project.start(args, { cwd: join(linked.path, 'sub') }).done;

  expect((await inLinked('run', 'flow')).code).toBe(0);
  expect(await project.status()).toMatchObject({ base: tip, baseBranch: 'topic' });
  expect((await inLinked('land', 'flow')).code).toBe(0);
  expect(linked.read('a.txt')).toBe('a\n');
  expect(existsSync(join(project.path, 'a.txt'))).toBe(false);
});

test('the user can commit, switch branch and collect garbage while a run goes on', async () => {
  const project = useProject({
    tasks: [writer('a'), writer('b'), { ...writer('c', ['a', 'b']), check: waitFor('go') }],
  });
  await project.run(0, '--detach');
  await project.untilTask('c', 'running/check');
  project.git('checkout', '-q', '-b', 'other');
  project.commit({ 'mine.txt': 'mine\n' });
  project.git('reflog', 'expire', '--expire=now', '--all');
  project.git('gc', '--quiet', '--prune=now');
  project.open('go');

  const files = project.integrated(await project.json(0, 'wait', 'flow'));
  expect(Object.keys(files)).toEqual(['README.md', 'a.txt', 'b.txt', 'c.txt']);
});
