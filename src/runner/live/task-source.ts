import type { ToolServer } from '../../agents/agent';
import type { Step } from '../../engine/records';

/** Where a run's tasks come from, if that changes while the run is live and keeps their fate. */
export interface TaskSource {
  /** Whether it has yet to hear of something, and so the run is not at rest. */
  readonly behind: boolean;
  /** Whether it holds something that would lapse without the runner. */
  readonly holding: boolean;
  /** Called whenever the run may have changed. */
  follow(): void;
  /** Resolves once the source and the run agree. */
  catchUp(): Promise<void>;
  /** Comes before each step. It may end the step by changing the plan, or fail it by throwing. */
  clear(task: string, step: Step): Promise<void>;
  toolServers(task: string): ToolServer[];
  /** The run is over for good. */
  close(): Promise<void>;
}
