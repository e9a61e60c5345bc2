import { listed } from '../../common/words';
import { hasSpace } from '../../executor/worktree/data-folder';
import type { WorktreePool } from '../../executor/worktree/pool';
import { pathInside, realPathOf } from '../../project/files';
import type { Caller } from '../../protocol/requests';
import { FILE_START, type Diagnostic } from '../../workflow/model';

const RISK =
  'A hook or script that leaves the path unquoted, as in `$CLAUDE_PROJECT_DIR/guard.sh`, fails there, and a guard that fails blocks nothing.';

/** Tells where a space in a worktree's path could not be avoided, and where avoiding it overrules the user. */
export function worktreeWarnings(pool: WorktreePool, { env }: Caller): Diagnostic[] {
  const folder = realPathOf(pool.folder);
  const earlier = pool.heldPaths.filter((it) => hasSpace(it) && pathInside(folder, it) === null);
  const isOverruled = hasSpace(env.PLAIT_HOME ?? '') && !hasSpace(pool.folder);
  const messages = [
    hasSpace(folder) &&
      `Worktrees are kept in ${folder}, which has a space. ${RISK} Set PLAIT_HOME to a folder without one, and run \`plait shutdown\`.`,
    earlier.length > 0 &&
      `Unfinished work stays in ${listed(earlier)}, where the path has a space. ${RISK} Put such paths in quotes.`,
    isOverruled &&
      `PLAIT_HOME has a space, which breaks hooks that leave a path unquoted, so worktrees are kept in ${pool.folder}. To choose their place, name a folder without one, and run \`plait shutdown\`.`,
  ];
  return messages
    .filter((message) => message !== false)
    .map((message) => ({ severity: 'warning', code: 'space-in-path', message, ...FILE_START }));
}
