// Refs cannot tell whose a commit is, since a task may branch, tag and push. The reflog of the
// worktree's HEAD can: it lists every commit that was made there.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { statOf, textOf } from '../../git/files';
import type { WorktreeLocation } from './location';

export interface HeadMove {
  from: string;
  to: string;
  /** Git's words for it, such as `commit (amend): Fix the test`. Plait's own moves have none. */
  action: string;
}

const MAKES_COMMIT =
  /^(commit( \(.+?\))?|revert|am|cherry-pick): (?!fast-forward$)|^(rebase|pull).* \((pick|reword|edit|squash|fixup|continue|merge)\): |^(merge|pull).*: Merge made by /;

const reflogFile = ({ gitDir }: WorktreeLocation): string => join(gitDir, 'logs', 'HEAD');
const markFile = ({ gitDir }: WorktreeLocation): string => join(gitDir, 'plait-reflog-mark');

export const madeCommit = ({ action }: HeadMove): boolean => MAKES_COMMIT.test(action);

/** Notes where the moves of the worktree's next task begin. Earlier ones stay, to find commits by. */
export async function markReflog(location: WorktreeLocation): Promise<void> {
  const text = (await textOf(reflogFile(location))) ?? '';
  await writeFile(markFile(location), text.slice(text.lastIndexOf('\n') + 1));
}

/** The moves of HEAD since the task got the worktree, and that time in git's whole seconds. */
export async function readReflog(
  location: WorktreeLocation,
): Promise<{ moves: HeadMove[]; since: number }> {
  const [text, mark, marked, created] = await Promise.all([
    textOf(reflogFile(location)),
    textOf(markFile(location)),
    statOf(markFile(location)),
    statOf(join(location.gitDir, 'commondir')),
  ]);
  const lines = text ? text.split('\n') : [];
  const moves = lines.slice(lines.indexOf(mark ?? '') + 1).map((line) => {
    const [from = '', to = ''] = line.split(' ', 2);
    return { from, to, action: line.split('\t')[1] ?? '' };
  });
  return { moves, since: Math.floor(((marked ?? created)?.mtimeMs ?? 0) / 1000) };
}
