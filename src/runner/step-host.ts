import type { ToolServer } from '../agents/agent';
import { limitsCost, type Budget } from '../common/budget';
import type { Environment } from '../common/environment';
import type { Step } from '../engine/activity';
import type { RunEvent } from '../engine/events';
import type { Answer, Run } from '../engine/model';
import type { Executor, SessionLaunch } from '../executor/executor';
import type { RunFolder } from '../journal/run-folder';
import { publicIdOf, type TaskSpec } from '../plan/spec';
import { variablesNamedIn, variablesOf, type Values } from '../workflow/expressions';
import {
  inheritedFrom,
  ownEnvironment,
  taskEnvironment,
  type LaunchContext,
} from './launch-context';
import type { LiveWork } from './live-work';
import type { ResultStore } from './results';
import { executorFor, type Services } from './services';
import type { StepContext } from './steps/context';

/** What a step runner needs of its run's controller. */
export interface StepHost {
  readonly run: Run;
  readonly folder: RunFolder;
  readonly services: Services;
  readonly results: ResultStore;
  readonly source: TaskSource | null;
  readonly liveWork: LiveWork;
  /** The keys of the questions that agents are being asked. */
  readonly asking: Set<string>;
  executorOf(spec: TaskSpec): Executor;
  checkout(): string;
  runsOf(workflow: string): Run[];
  requireLaunchContext(): LaunchContext;
  /** Stores and applies events, and aborts each step that they end. If it throws, nothing happened. */
  commit(events: RunEvent[]): void;
  /** For what has happened anyway: on a full disk, it is written once there is room. */
  record(events: RunEvent[]): void;
  reconcile(): void;
  until(condition: () => boolean): Promise<void>;
}

/** Where a run's tasks come from, if that changes while the run is live and tracks their state. */
export interface TaskSource {
  /** Whether it has yet to hear of something, and so the run is not at rest. */
  readonly behind: boolean;
  /** Whether it holds something that would expire without the runner. */
  readonly holding: boolean;
  /** Called whenever the run may have changed. */
  follow(): void;
  /** Resolves once the source and the run agree. */
  catchUp(): Promise<void>;
  /** It may end the step by changing the plan, or fail it by throwing. */
  beforeStep(task: string, step: Step): Promise<void>;
  /** Throws if a person has taken back a result that would land with these tasks. */
  requireCurrent(tasks: readonly string[]): Promise<void>;
  /** Results in the run that it has seen land elsewhere, each once. */
  takeLandings(): RunEvent[];
  /** The task's own variables, which no journal has. */
  environmentOf(task: string): Environment;
  toolServers(task: string): ToolServer[];
  /** The run is over for good. */
  close(): Promise<void>;
}

/** What a step runner adds to a step's context: all that tells of the step under way. */
type OwnContext =
  | 'report'
  | 'terminal'
  | 'waiting'
  | 'warn'
  | 'withdrawWarnings'
  | 'show'
  | 'showDoing'
  | 'settingUp'
  | 'attach';

/** The rest of that context. `port` is asked only when a process is about to start. */
export function contextFromHost(
  host: StepHost,
  spec: TaskSpec,
  signal: AbortSignal,
  port: () => number,
): Omit<StepContext, OwnContext> {
  const id = publicIdOf(spec);
  const { run, services, folder, results } = host;
  const values = (): Values => ({ inputs: run.settings.inputs?.values, item: spec.itemOf?.item });
  const ownEnv = (): Environment => ownEnvironment(host.requireLaunchContext(), spec, values());
  const variables = (): Environment => ({
    ...ownEnv(),
    ...variablesOf(values()),
    PLAIT_WORKFLOW: run.header.workflow,
    PLAIT_TASK: id,
    ...(spec.candidateOf && { PLAIT_CANDIDATE: String(spec.candidateOf.number) }),
    PLAIT_PORT: String(port()),
  });
  return {
    signal,
    results,
    header: run.header,
    repository: services.repository,
    executor: host.executorOf(spec),
    reviewers: host.executorOf({ ...spec, runsOn: run.settings.runsOn }),
    resolvers: executorFor(services, run.settings.runsOn),
    checkout: () => host.checkout(),
    runsOf: (workflow) => host.runsOf(workflow),
    taskEnv: () => ({
      ...ownEnv(),
      ...variablesNamedIn([run.settings.workspace.setup ?? ''], values()),
    }),
    supervision: () => ({
      unattended: host.requireLaunchContext().caller.unattended,
      metered: meteringFor(run.settings.budget, spec.budget),
    }),
    executable: (agent) => host.requireLaunchContext().caller.executables?.[agent],
    sessionFolder: (name) => folder.sessionFolder(name),
    toolServers: () => host.source?.toolServers(id) ?? [],
    environment: (cwd) =>
      taskEnvironment(host.requireLaunchContext(), variables(), {
        checkout: host.checkout(),
        cwd,
      }),
    callerEnvironment: () => inheritedFrom(host.requireLaunchContext().caller),
    ownEnvironment: variables,
    askOnce: (question, ask) => askOnce(host, question, ask, signal),
  };
}

async function askOnce<T>(
  host: StepHost,
  question: string,
  ask: () => Promise<T>,
  signal: AbortSignal,
): Promise<Answer | T> {
  while (host.asking.has(question)) {
    await host.until(() => !host.asking.has(question) || signal.aborted);
    signal.throwIfAborted();
  }
  const known = host.run.answers.get(question);
  if (known && known.verdict !== null) return known;
  host.asking.add(question);
  try {
    return await ask();
  } finally {
    host.asking.delete(question);
    host.reconcile();
  }
}

function meteringFor(...budgets: (Budget | undefined)[]): SessionLaunch['metered'] {
  if (budgets.some(limitsCost)) return 'cost';
  return budgets.some(Boolean) ? 'tokens' : undefined;
}
