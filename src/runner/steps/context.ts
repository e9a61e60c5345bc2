import type { Session, ToolServer } from '../../agents/agent';
import type { Stage } from '../../engine/activity';
import type { Answer, Run } from '../../engine/model';
import type { StepFact } from '../../engine/steps';
import type { Executor, MergingExecutor, SessionLaunch, StepIO } from '../../executor/executor';
import type { Repository } from '../../git/repository';
import type { RunHeader } from '../../plan/spec';
import type { AgentName } from '../../workflow/model';
import type { ResultStore } from '../results';

/** What a step can do besides reading its input. It can neither see nor change its run. */
export interface StepContext extends StepIO {
  readonly header: RunHeader;
  readonly repository: Repository;
  readonly executor: Executor;
  /** Of the agents that review or compare results. They run where `defaults` says. */
  readonly reviewers: Executor;
  /** So do resolvers, but always with a worktree, where a person can take over. */
  readonly resolvers: MergingExecutor;
  readonly results: ResultStore;
  /** The user's checkout. */
  checkout(): string;
  /** The runs of any workflow, to read what their tasks set out to do. */
  runsOf(workflow: string): Run[];
  executable(agent: AgentName): string | undefined;
  sessionFolder(name: string): string;
  toolServers(): ToolServer[];
  /** Who and what watches over its sessions. */
  supervision(): Pick<SessionLaunch, 'unattended' | 'metered'>;
  report(fact: StepFact): void;
  show(change: Partial<Stage>): void;
  /** Shows what its agent is doing. Nothing is recorded. */
  showDoing(text: string | null): void;
  /** The answer that the run has, or is about to get from another step. Only without one does it ask. */
  askOnce<T>(question: string, ask: () => Promise<T>): Promise<Answer | T>;
  /** Lets `finish` reach the session. */
  attach(session: Session): void;
}
