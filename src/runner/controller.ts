import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Environment } from '../common/environment';
import { Problem } from '../common/problem';
import type { SnapshotReason } from '../common/revisions';
import { plaitCommand } from '../common/shell-quoting';
import { isCleanUp, isLive, runningStepOf } from '../engine/activity';
import { stopRun } from '../engine/decide';
import { onAttempt, type RunEvent } from '../engine/events';
import {
  NOTHING_IN_BASE_BRANCH,
  noticeLandings,
  withLandings,
  type InBaseBranch,
} from '../engine/landings';
import {
  activeTasksOf,
  attemptOf,
  finalTaskOf,
  taskOf,
  type Run,
  type Task,
} from '../engine/model';
import { reduce } from '../engine/reduce';
import { isBeingAccepted, schedule, type SchedulerInput } from '../engine/schedule';
import { statusOf } from '../engine/status';
import { CheckoutExecutor } from '../executor/checkout';
import type { Executor } from '../executor/executor';
import type { RunFolder, StoredRun } from '../journal/run-folder';
import { isShared } from '../plan/from-workflow';
import { runPrefix, taskPrefix } from '../plan/names';
import { publicIdOf, type TaskSpec } from '../plan/spec';
import type { RunState, RunStatus, StopReason } from '../protocol/status';
import type { Terminal } from '../terminal/terminal';
import { awaitedBy, stateWhileWaiting } from './after';
import { CheckoutResults } from './checkout-results';
import { GitResults } from './git-results';
import type { LaunchContext } from './launch-context';
import { LiveWork } from './live-work';
import { logError } from './log';
import { Notifier } from './notifier';
import { Preparations } from './preparations';
import { Recorder } from './recorder';
import type { ResultStore } from './results';
import { executorFor, type Services } from './services';
import type { StepHost, TaskSource } from './step-host';
import { DISK_RETRY_MS, StepRunner } from './step-runner';

export interface RunListener {
  schedulerInput(): SchedulerInput;
  changed(controller: RunController): void;
  history(workflow: string): { run: Run }[];
  findReadable(workflow: string): { status: RunStatus } | null;
}

/** A workspace that a run holds, for an attempt or for a conflict. */
interface HeldWorkspace {
  ref: string;
  task: string;
  executor: Executor;
  /** Under which its snapshots are saved. */
  prefix: string;
  letGo: RunEvent[];
}

interface LandingCheckView {
  branch: string;
  /** Set while an agent is the check, which may need a person at its terminal. */
  session?: { live: true; message: string | null };
}

/** A workflow's current run. It alone writes the run's events, and it has its steps carried out. */
export class RunController implements StepHost {
  readonly run: Run;
  readonly folder: RunFolder;
  readonly services: Services;
  readonly results: ResultStore;
  readonly liveWork = new LiveWork(this);
  readonly asking = new Set<string>();
  /** Null until a client moves the run on in this runner's lifetime. */
  launchContext: LaunchContext | null = null;
  /** Null for a workflow file, which only `run` reads. */
  source: TaskSource | null = null;

  readonly #recorder: Recorder;
  readonly #listener: RunListener;
  readonly #runners = new Map<string, StepRunner>();
  readonly #preparations = new Preparations(this, () => this.#listener.schedulerInput());
  readonly #notifier = new Notifier(() => this.reconcile());
  readonly #waiters = new Set<() => void>();
  #retry: NodeJS.Timeout | undefined;
  #status: RunStatus;
  /** As of when git was last asked. */
  #inBaseBranch: InBaseBranch = NOTHING_IN_BASE_BRANCH;
  #landingCheck: LandingCheckView | null = null;

  constructor({ run, folder, journal }: StoredRun, services: Services, listener: RunListener) {
    this.run = run;
    this.folder = folder;
    this.services = services;
    this.results = isShared(run.header)
      ? new CheckoutResults(() => this.checkout())
      : new GitResults(services.repository, run, (event) => this.record([event]));
    this.#recorder = new Recorder(journal, services.requireLock);
    this.#listener = listener;
    this.#status = statusOf(run, listener.schedulerInput());
  }

  /** As of the last time that the scheduler had nothing more to say. */
  get status(): RunStatus {
    return this.#status;
  }

  /** Whether it has a process or a timer. */
  get active(): boolean {
    return this.#status.state === 'running' || activeTasksOf(this.run).some(isLive);
  }

  requireLaunchContext(): LaunchContext {
    const { launchContext: context, source } = this;
    if (!context) {
      const remedy = `Go on with ${plaitCommand('run', this.run.header.workflow)}.`;
      throw new Problem('no-caller', 'The runner has restarted.', remedy);
    }
    if (!source) return context;
    const get = (id: string): Environment => ({
      ...context.taskEnv.get(id),
      ...source.environmentOf(id),
    });
    return { ...context, taskEnv: { get } };
  }

  /** A shared workspace stays where it began. Otherwise this is the last caller's checkout. */
  checkout(): string {
    if (!isShared(this.run.header)) return this.requireLaunchContext().caller.checkout;
    return resolve(this.services.repository.mainCheckout, this.run.settings.checkout ?? '');
  }

  executorOf({ executor, runsOn }: TaskSpec): Executor {
    switch (executor.kind) {
      case 'worktree':
        return executorFor(this.services, runsOn);
      case 'checkout':
        return new CheckoutExecutor(this.checkout());
    }
  }

  heldWorkspaces(): HeldWorkspace[] {
    const { tasks, conflicts, header, settings } = this.run;
    const held: HeldWorkspace[] = [];
    for (const [id, task] of tasks) {
      const attempt = attemptOf(task);
      if (!attempt?.workspace) continue;
      const letGo = onAttempt(task, attempt, { type: 'workspace-changed', workspace: null });
      const [executor, prefix] = [this.executorOf(task.spec), taskPrefix(header, id)];
      held.push({ ref: attempt.workspace.ref, task: id, executor, prefix, letGo });
    }
    for (const { key, owner, workspace: ref } of conflicts.values()) {
      if (ref === null) continue;
      const letGo: RunEvent[] = [{ type: 'conflict-changed', key, workspace: null }];
      const [executor, prefix] = [executorFor(this.services, settings.runsOn), runPrefix(header)];
      held.push({ ref, task: owner, executor, prefix, letGo });
    }
    return held;
  }

  /** Applies a command's events, and waits until every step that they ended has wound down. */
  apply(events: RunEvent[]): Promise<RunStatus> {
    if (events.length > 0) this.noticeLandings();
    this.commit(events);
    this.reconcile();
    return this.#settled();
  }

  /**
   * Like `apply`, but agents cost money: neither a full disk nor a git call that hangs stands in the
   * way. That holds for the steps of `tasks`, or all, also those that start before `commands` ends.
   */
  async stop(
    events: RunEvent[],
    { tasks, commands }: { tasks?: string[]; commands?: Promise<void> } = {},
  ): Promise<RunStatus> {
    const cancelGit = (): void => {
      for (const [id, runner] of this.#runners) {
        const ids = [id, publicIdOf(taskOf(this.run, id).spec)];
        if (tasks?.some((task) => ids.includes(task)) ?? true) runner.cancelGit();
      }
    };
    this.#waiters.add(cancelGit);
    try {
      this.record(events);
      await commands;
      return await this.#settled();
    } finally {
      this.#waiters.delete(cancelGit);
    }
  }

  /** The events that stop the run, if anything of it is under way or about to be. */
  interruption(reason: StopReason): RunEvent[] {
    const isAboutTo = schedule(this.run, this.#listener.schedulerInput()).length > 0;
    return this.active || isAboutTo ? stopRun(this.run, reason) : [];
  }

  /** Ends the run for good: stops it, snapshots what its workspaces hold, and gives them back. */
  async retire(reason: SnapshotReason = 'run-replaced'): Promise<void> {
    await this.stop(this.interruption('user'));
    await this.#runners.get(finalTaskOf(this.run).spec.id)?.takeBack();
    await this.source?.close();
    for (const { ref, task, executor, letGo } of this.heldWorkspaces()) {
      const snapshot = await (await executor.reopen(ref))?.snapshot();
      if (snapshot) {
        this.commit([
          {
            type: 'snapshot-saved',
            task,
            ref: snapshot,
            isCheckpoint: false,
            reason,
          },
        ]);
      }
      await this.apply(letGo);
      await executor.release(ref);
    }
    this.close();
  }

  /** Call it last: whatever the journal lacks after this is forgotten. */
  close(): void {
    try {
      this.#recorder.close();
    } catch (error) {
      logError(error);
    }
  }

  /** Shows tasks, or the run, as landed while these commits are their results. Nothing is recorded. */
  showInBaseBranch(commits: InBaseBranch): void {
    if (isDeepStrictEqual(commits, this.#inBaseBranch)) return;
    this.#inBaseBranch = commits;
    this.reconcile();
  }

  noticeLandings(): void {
    this.commit(this.source?.takeLandings() ?? []);
    this.commit(noticeLandings(this.run, this.#inBaseBranch));
  }

  /** Shows that the merge with a branch is being checked. Nothing is recorded. */
  showLandingCheck(check: LandingCheckView | null): void {
    this.#landingCheck = check;
    this.reconcile();
  }

  runsOf(workflow: string): Run[] {
    return this.#listener.history(workflow).map(({ run }) => run);
  }

  commit(events: RunEvent[], at = Date.now()): void {
    if (events.length === 0) return;
    this.#recorder.write(events, at);
    this.#reduce(events, at);
  }

  record(events: RunEvent[]): void {
    const at = Date.now();
    if (events.length > 0) this.#recorder.writeOrQueue(events, at);
    this.#reduce(events, at);
    this.reconcile();
  }

  /** Lets the scheduler have its say, starts the steps that it asks for, and tells the clients. */
  reconcile(): void {
    const input = this.#listener.schedulerInput();
    const stalled = !this.#schedule(input);
    for (const [id, runner] of this.#runners) {
      runner.follow();
      if (runner.unused) this.#runners.delete(id);
    }
    this.source?.follow();
    this.#preparations.follow();
    this.liveWork.follow();
    // Whoever follows the run must not go on while one of its processes is still being ended.
    this.#status = this.#shown(statusOf(this.run, input), stalled || this.#windingDown());
    this.#notifier.follow(this.run.settings.notify, this.#status, this.launchContext);
    this.#listener.changed(this);
    for (const check of this.#waiters) check();
  }

  until(condition: () => boolean): Promise<void> {
    return new Promise((done) => {
      const check = (): void => {
        if (!condition()) return;
        this.#waiters.delete(check);
        done();
      };
      this.#waiters.add(check);
      check();
    });
  }

  runnerOf(task: string): StepRunner {
    let runner = this.#runners.get(task);
    if (!runner) this.#runners.set(task, (runner = new StepRunner(this, task)));
    return runner;
  }

  openTerminal(task: string): Terminal | null {
    return this.#runners.get(task)?.openTerminal ?? null;
  }

  #reduce(events: RunEvent[], at: number): void {
    for (const event of events) {
      reduce(this.run, event, at);
      if (event.type !== 'activity-changed') continue;
      this.#runners.get(event.task)?.endStep();
      if (event.activity.kind === 'running') this.runnerOf(event.task);
    }
  }

  /** False if the journal cannot be written. It then tries again later. */
  #schedule(input: SchedulerInput): boolean {
    try {
      this.#recorder.catchUp();
      for (let events; (events = schedule(this.run, input)).length > 0;) this.commit(events);
      return true;
    } catch (error) {
      logError(error);
      clearTimeout(this.#retry);
      this.#retry = setTimeout(() => this.reconcile(), DISK_RETRY_MS).unref();
      return false;
    }
  }

  #shown(status: RunStatus, isBusy: boolean): RunStatus {
    const problem = this.#recorder.trouble;
    const isRunning = isBusy || status.state === 'running';
    const { failure: notifyFailure } = this.#notifier;
    const own: RunStatus = {
      ...status,
      state: isRunning ? 'running' : this.#stateAtRest(status),
      ...(isRunning && problem && { problem }),
      ...(notifyFailure !== null && { notifyFailure }),
    };
    const shown = withLandings(this.run, this.liveWork.shownIn(own), this.#inBaseBranch);
    if (this.#landingCheck === null) return shown;
    const { branch, session } = this.#landingCheck;
    return { ...shown, landingCheck: branch, integration: { ...shown.integration, ...session } };
  }

  #stateAtRest({ state }: RunStatus): RunState {
    const awaited = awaitedBy(this.run);
    if (awaited === null || this.run.hold || state !== 'paused') return state;
    return stateWhileWaiting(this.#listener.findReadable(awaited)?.status);
  }

  async #settled(): Promise<RunStatus> {
    await this.until(() => !this.#windingDown() && !activeTasksOf(this.run).some(isPartOfDecision));
    return this.#status;
  }

  #windingDown(): boolean {
    if (this.#preparations.windingDown) return true;
    return this.source?.behind || [...this.#runners.values()].some((runner) => runner.windingDown);
  }
}

/** Putting work away and taking an accepted result are quick, so a decision waits for them. */
function isPartOfDecision(task: Task): boolean {
  const step = runningStepOf(task);
  return isCleanUp(step) || step === 'take' || (step !== null && isBeingAccepted(task));
}
