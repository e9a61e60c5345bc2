import type { WorktreeExecutor } from '../executor/worktree/executor';
import { inGitScope } from '../git/cancel';
import type { Repository } from '../git/repository';
import type { ProcessLedger } from '../terminal/process-ledger';
import type { PortBlocks } from './launch-context';

/** What all runs of a repository share. */
export interface Services {
  repository: Repository;
  worktrees: WorktreeExecutor;
  ledger: ProcessLedger;
  ports: PortBlocks;
  /** Throws if the repository's records are no longer this runner's to write. */
  requireLock: () => void;
}

/** Once the signal has aborted, a git call of `work` that does not end soon is ended. */
export function withCancellableGit<T>(
  { ledger }: Services,
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T> {
  return inGitScope({ signal, track: (env) => ledger.track(env) }, work);
}
