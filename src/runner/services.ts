import type { MergingExecutor } from '../executor/executor';
import { RemoteExecutor } from '../executor/remote/executor';
import type { Workers } from '../executor/remote/workers';
import type { WorktreeExecutor } from '../executor/worktree/executor';
import { inGitScope } from '../git/cancel';
import type { Repository } from '../git/repository';
import type { ProcessLedger } from '../terminal/process-ledger';
import type { RunsOn } from '../workflow/runs-on';
import type { PortBlocks } from './ports';

/** What all runs of a repository share. */
export interface Services {
  repository: Repository;
  worktrees: WorktreeExecutor;
  workers: Workers;
  ledger: ProcessLedger;
  ports: PortBlocks;
  /** Throws if the repository's records are no longer this runner's to write. */
  requireLock: () => void;
}

/** Gives worktrees, whose processes run there, or else on this machine. */
export function executorFor(
  { worktrees, workers }: Services,
  runsOn: RunsOn | undefined,
): MergingExecutor {
  return runsOn ? new RemoteExecutor(worktrees, workers, runsOn) : worktrees;
}

/** Once the signal has aborted, a git call of `work` that does not end soon is ended. */
export function withCancellableGit<T>(
  { ledger }: Services,
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T> {
  return inGitScope({ signal, track: (env) => ledger.track(env) }, work);
}
