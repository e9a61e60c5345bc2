import type { Session, ToolServer } from '../../agents/agent';
import type { Environment } from '../../common/environment';
import type { RunEvent } from '../../engine/events';
import type { Attention, Step } from '../../engine/records';
import type { Run, TaskRecord } from '../../engine/run';
import type { Caller } from '../../protocol/requests';
import type { RunningReason } from '../../protocol/status';
import type { Terminal } from '../../terminal/terminal';
import type { Services } from '../services';
import type { RunFolder } from '../storage/run-folder';

/** One step of one task, as the code that carries it out sees it. */
export interface Job {
  readonly id: string;
  readonly step: Step;
  readonly run: Run;
  readonly services: Services;
  readonly folder: RunFolder;
  /** Aborts when the engine has moved the task on; the step's outcome is then ignored. */
  readonly signal: AbortSignal;
  /** The task as it is now. */
  task(): TaskRecord;
  /** The client that last moved the run on. */
  caller(): Caller;
  terminal(): Terminal;
  toolServers(): ToolServer[];
  environment(cwd: string): Environment;
  /** Records facts, such as a worktree taken or tokens spent. They hold even after an abort. */
  record(...events: RunEvent[]): void;
  show(change: { stage?: RunningReason; attention?: Attention | null; note?: string }): void;
  /** Lets `finish` reach the session. */
  hold(session: Session): void;
}
