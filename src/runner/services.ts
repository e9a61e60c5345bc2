import type { WorktreePool } from '../executor/worktree/pool';
import type { Repository } from '../git/repository';
import type { ProcessLedger } from '../terminal/process-ledger';
import type { PortBlocks } from './live/ports';

/** What all runs of a repository share. */
export interface Services {
  repository: Repository;
  pool: WorktreePool;
  ledger: ProcessLedger;
  ports: PortBlocks;
  /** Throws if the repository's records are no longer this runner's to write. */
  requireSeat: () => void;
}
