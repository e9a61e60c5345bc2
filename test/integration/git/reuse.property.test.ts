import { execSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { WorktreePool } from '../../../src/executor/worktree/pool';
import { commitTree } from '../../../src/git/commits';
import { findRepository } from '../../../src/git/repository';
import { revOf } from '../../../src/git/revisions';
import { useGitRepository } from '../../support/git-repository';

const SEED = Number(process.env.PLAIT_TEST_SEED ?? 20_261_225);
const CASES = Number(process.env.PLAIT_TEST_CASES ?? 40);

/** `$N` is new each time and always as long, so that only its content tells an edit. */
const deeds = fc.array(
  fc.constantFrom(
    'echo $N > a.txt',
    'echo $N > a.txt',
    'mkdir -p new/deep; echo $N > new/deep/$N.txt',
    'rm -rf src; echo $N > src',
    'rm -rf src; mkdir src; echo $N > src/b.txt',
    'echo $N > ignored.log',
    'mkdir -p empty/$N',
    'mkdir -p kept; echo $N > kept/$N.log',
    'mkdir -p kept; echo $N > kept/$N.txt',
    'echo $N > é-$N.txt',
    'rm -rf new',
    'rm -rf src; mkdir -p src/b.txt; echo $N > src/b.txt/inside',
    'git add --all',
    'git add --intent-to-add .',
    'git commit --quiet --all --allow-empty --message $N',
    'git update-index --assume-unchanged a.txt; echo $N > a.txt',
    'git update-index --skip-worktree a.txt; echo $N > a.txt',
    'git rm --quiet --cached --force --sparse a.txt; git add a.txt',
    'git checkout --quiet --detach',
    'rm -f "$(git rev-parse --git-path index)"; git reset --quiet',
  ),
  { maxLength: 3 },
);

function filesOnDisk(folder: string) {
  const paths = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.name !== '.git')
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
    .filter((path) => !/^kept.*log$/.test(path));
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(folder, path), 'utf8')]));
}

test('a reused worktree holds exactly its baseline, and what it held is kept', async () => {
  const repo = useGitRepository({
    'a.txt': '0000\n',
    'src/b.txt': '0000\n',
    '.gitignore': '*.log\n',
  });
  const repository = await findRepository(repo.path);
  const pool = new WorktreePool(repository, join(repo.root, 'data'));
  const versions = [(await revOf(repository, 'HEAD'))!];
  const lease = {
    branch: null,
    checkout: repo.path,
    copy: [],
    keep: ['kept'],
    snapshotPrefix: 'task',
  };
  let counter = 1000;
  let leftBehind = versions[0]!.tree;

  /** Returns the tree of the files, as git reads them with no index to go by. */
  const act = (cwd: string, commands: string[]) => {
    const run = (command: string, env: object) =>
      execSync(command, { cwd, env: { ...repo.env, ...env }, encoding: 'utf8' }).trim();
    for (const command of commands) run(command, { N: `${counter++}` });
    return run('git add --all; git write-tree', {
      GIT_INDEX_FILE: join(repo.root, `${counter++}`),
    });
  };

  const back = fc.oneof(fc.constant(0), fc.nat(5));
  const turn = fc.asyncProperty(
    back,
    deeds,
    fc.boolean(),
    deeds,
    async (back, byTask, isChecked, whileIdle) => {
      const start = versions.at(-1 - (back % versions.length))!;
      const worktree = await pool.lease({ ...lease, start });
      expect(filesOnDisk(worktree.path)).toEqual(repo.filesAt(start.commit));
      expect(repo.at(worktree.path).git('status', '--porcelain')).toBe('');
      expect(repo.at(worktree.path).git('clean', '-dx', '--exclude=kept', '--dry-run')).toBe('');
      const kept = repo.git('log', '--format=%T', '--glob=refs/plait/*', 'HEAD').split('\n');
      expect(kept).toContain(leftBehind);

      const made = act(worktree.path, byTask);
      const { tree } = await worktree.capture();
      expect(tree).toBe(made);
      versions.push(
        await commitTree(repository, { tree, parents: [start.commit], message: 'Result' }, 'run'),
      );
      await worktree.settle(versions.at(-1)!);
      expect(repo.at(worktree.path).git('status', '--porcelain')).toBe('');
      if (isChecked)
        await worktree.check(() => Promise.resolve(act(worktree.path, byTask.slice(1))));
      await pool.release(worktree.path);
      leftBehind = act(worktree.path, whileIdle);
    },
  );
  await fc.assert(turn, { seed: SEED, numRuns: CASES, endOnFailure: true });
  expect(await pool.removeIdle()).toHaveLength(1);
});
