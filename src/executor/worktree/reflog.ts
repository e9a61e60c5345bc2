// Refs cannot tell whose a commit is, since a task may branch, tag and push. The reflog of the
// worktree's HEAD can: it lists every commit that was made there.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { statOf, textOf } from '../../git/files';
import { usesReftable } from '../../git/reftable';
import { gitList } from '../../git/run-git';
import type { WorktreeLocation } from './location';

export interface HeadMove {
  from: string;
  to: string;
  /** Git's words for it, such as `commit (amend): Fix the test`. Plait's own moves have none. */
  action: string;
}

const MAKES_COMMIT =
  /^(commit( \(.+?\))?|revert|am|cherry-pick): (?!fast-forward$)|^(rebase|pull).* \((pick|reword|edit|squash|fixup|continue|merge)\): |^(merge|pull).*: Merge made by /;

const markFile = ({ gitDir }: WorktreeLocation): string => join(gitDir, 'plait-reflog-mark');

export const madeCommit = ({ action }: HeadMove): boolean => MAKES_COMMIT.test(action);

/** Notes where the moves of the worktree's next task begin. Earlier ones stay, to find commits by. */
export async function markReflog(location: WorktreeLocation): Promise<void> {
  await writeFile(markFile(location), (await linesOf(location)).at(-1) ?? '');
}

/** The moves of HEAD since the task got the worktree, and that time in git's whole seconds. */
export async function readReflog(
  location: WorktreeLocation,
): Promise<{ moves: HeadMove[]; since: number }> {
  const [lines, mark, marked, created] = await Promise.all([
    linesOf(location),
    textOf(markFile(location)),
    statOf(markFile(location)),
    statOf(join(location.gitDir, 'commondir')),
  ]);
  const moves = lines.slice(lines.indexOf(mark ?? '') + 1).map((line) => {
    const [from = '', to = ''] = line.split(' ', 2);
    return { from, to, action: line.split('\t')[1] ?? '' };
  });
  return { moves, since: Math.floor(((marked ?? created)?.mtimeMs ?? 0) / 1000) };
}

/** Oldest first. Each starts with the old and the new commit, and has the action after a tab. */
async function linesOf(location: WorktreeLocation): Promise<string[]> {
  if (!usesReftable(location.gitDir)) {
    const text = await textOf(join(location.gitDir, 'logs', 'HEAD'));
    return text ? text.split('\n') : [];
  }
  const format = ['--no-show-signature', '--date=raw', '--format=%H %gd%x09%gs'];
  const args = ['log', '--walk-reflogs', ...format, '--ignore-missing', 'HEAD', '--'];
  const entries = (await gitList(location, args)).reverse();
  return entries.map((entry, at) => `${entries[at - 1]?.split(' ', 1)[0] ?? '0'} ${entry}`);
}
