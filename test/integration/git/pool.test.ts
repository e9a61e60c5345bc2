import { expect, test } from 'vitest';
import { joinCommits } from '../../../src/git/join';
import { landCommit } from '../../../src/git/land';
import { patchBetween } from '../../../src/git/diff';
import { FILES, filesOnDisk, mergeMemory, project } from './harness';

test('two tasks conflict, are resolved and land', async () => {
  const { repo, repository, pool, lease, finish, snapshots } = await project();
  repo.write({ '.env': 'secret' });
  const results = [];
  for (const name of ['one', 'two']) {
    const leased = await lease({ branch: name, copy: ['.env'], keep: ['cache'] });
    await leased.worktree.setUp(() => Promise.resolve(leased.task.write({ 'setup.txt': 'x' })));
    leased.task.commit({ 'a.txt': `${name}\n`, [name]: name, 'cache/x': 'x' }, name);
    await leased.worktree.check(() =>
      Promise.resolve(leased.task.write({ 'a.txt': 'x', junk: 'x' })),
    );
    const result = await finish(leased);
    expect(result).toMatchObject({ messages: [name], snapshot: null });
    expect(result.files).toEqual({ ...FILES, 'a.txt': `${name}\n`, [name]: name });
    results.push(result.commit);
    await pool.release(leased.worktree.path);
  }
  const memory = mergeMemory();
  const joined = await joinCommits(repository, results, memory);
  if (!('conflict' in joined)) throw new Error('no conflict');
  const { conflict } = joined;
  const { worktree, task } = await lease({ commit: conflict.left });
  expect(filesOnDisk(task.path)).toEqual(repo.filesAt(conflict.left));
  await worktree.openMerge(conflict);
  expect(task.git('status', '--short')).toBe('UU a.txt\nA  two');
  expect(await worktree.concludeMerge(conflict, { byPerson: false })).toHaveProperty('unresolved');
  task.write({ 'a.txt': 'both\n' });
  const outcome = await worktree.concludeMerge(conflict, { byPerson: false });
  if (!('tree' in outcome)) throw new Error('unresolved');
  memory.resolutions.set(conflict.key, outcome.tree);
  await pool.release(worktree.path);
  const again = await joinCommits(repository, results, memory);
  if (!('merged' in again)) throw new Error('conflict');
  expect(await patchBetween(repository, 'main', again.merged.commit)).toContain('+both');
  await landCommit(repository, {
    commit: again.merged.commit,
    message: 'Land',
    squash: false,
    env: repo.env,
  });
  expect(repo.read('a.txt')).toBe('both\n');
  expect(await pool.removeIdle()).toHaveLength(1);
  expect(snapshots()).toEqual([]);
});
