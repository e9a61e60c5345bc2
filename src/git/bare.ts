import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { gitDirOf, linkedCheckouts } from './checkouts';
import { statOf } from './files';
import { gitList, runGit } from './run-git';

/** The board's folder. It decides which folder of a bare repository stands for the main checkout. */
const BOARD = '.tasks';

/** The user's worktrees, oldest first, so that a new one does not change which comes first. */
export async function worktreesOf(commonDir: string): Promise<string[]> {
  const own = (await linkedCheckouts(commonDir)).filter(
    ({ path, pooled }) => !pooled && existsSync(path),
  );
  const dated = await Promise.all(
    own.map(async ({ path, gitDir }) => ({
      path: await realpath(path),
      made: (await statOf(join(gitDir, 'commondir')))?.mtimeMs ?? 0,
    })),
  );
  dated.sort((a, b) => a.made - b.made || a.path.localeCompare(b.path, 'en'));
  return dated.map(({ path }) => path);
}

/**
 * What stands for the main checkout, which a bare repository lacks. Any worktree may be removed, so
 * it is the folder whose `.git` file names the repository, or else the repository itself. But a
 * board that is already in a worktree, committed or written by release 0.1.0, stays the board.
 */
export async function mainFolderOf(commonDir: string): Promise<string> {
  const parent = dirname(commonDir);
  const top = (await gitDirOf(parent)) === commonDir ? parent : commonDir;
  if (existsSync(join(top, BOARD))) return top;
  const worktrees = await worktreesOf(commonDir);
  const withBoard = worktrees.find((path) => existsSync(join(path, BOARD)));
  if (withBoard !== undefined || top === parent) return withBoard ?? top;
  // `safe.bareRepository` may forbid git to run there.
  const { code } = await runGit(top, ['rev-parse', '--git-dir'], { answers: [128] });
  return code === 0 ? top : (worktrees[0] ?? top);
}

/** Release 0.1.0 gave each worktree a board. Their ids clash, so they cannot be made into one. */
export async function hasOwnBoard(worktree: string): Promise<boolean> {
  if (!existsSync(join(worktree, BOARD))) return false;
  const uncommitted = await gitList(worktree, ['ls-files', '--others', '-z', '--', BOARD]);
  return uncommitted.some((path) => path.endsWith('.json'));
}
