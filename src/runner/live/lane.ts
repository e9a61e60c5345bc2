import { setTimeout as delay } from 'node:timers/promises';
import type { Session } from '../../agents/agent';
import { asExpected, explain, Problem } from '../../common/problem';
import { activityChanged, type RunEvent } from '../../engine/events';
import { conclude, type Outcome } from '../../engine/outcomes';
import type { Step } from '../../engine/records';
import { hasTerminal } from '../../engine/report';
import { taskOf, type Run, type TaskRecord } from '../../engine/run';
import { Terminal } from '../../terminal/terminal';
import { logError } from '../log';
import type { Services } from '../services';
import type { Job } from '../steps/job';
import { perform } from '../steps/perform';
import type { RunFolder } from '../storage/run-folder';
import { taskEnvironment, type Surroundings } from './surroundings';
import type { TaskSource } from './task-source';
import { WorkClock } from './work-clock';

export interface CommitOptions {
  /** Leaves the steps that the events end running. */
  keepSteps?: boolean;
  /** On a full disk the events hold all the same, and are written once there is room. */
  despiteDisk?: boolean;
}

/** What a lane needs of its run. */
export interface LaneHost {
  readonly run: Run;
  readonly folder: RunFolder;
  readonly services: Services;
  readonly source: TaskSource | null;
  surroundings(): Surroundings;
  /** Stores and applies events, and aborts each step that they end. */
  commit(events: RunEvent[], options?: CommitOptions): void;
  pump(): void;
  until(condition: () => boolean): Promise<void>;
}

interface CurrentStep {
  abort: AbortController;
  session?: Session;
  finish?: { whenIdle: boolean };
  /** Its work is over, and its outcome waits to be written. */
  awaitsRoom?: boolean;
}

const RETRY_MS = 2000;

/** Carries out one task's steps, one at a time, and holds what lasts from one to the next. */
export class Lane {
  readonly #host: LaneHost;
  readonly #id: string;
  readonly #clock = new WorkClock(() => this.#timeOut());
  #current: CurrentStep | null = null;
  #queue: Promise<void> = Promise.resolve();
  #unfinished = 0;
  #terminal: Terminal | null = null;
  #port: number | null = null;

  constructor(host: LaneHost, id: string) {
    this.#host = host;
    this.#id = id;
  }

  /** Whether a step that is over is still ending its processes or putting its work away. */
  get windingDown(): boolean {
    return this.#unfinished > (this.#current ? 1 : 0);
  }

  get unused(): boolean {
    return this.#unfinished === 0 && !this.#terminal && !this.#awaitsLimit();
  }

  /** Brings the lane in line with the task's state. */
  follow(): void {
    const { activity, plan } = this.#task();
    if (activity.kind === 'busy' && !this.#current) this.#start(activity.step);

    const timed = activity.kind === 'busy' && ['work', 'collect', 'verify'].includes(activity.step);
    const working = timed && !activity.attention && !this.#current?.awaitsRoom;
    if (working && plan.timeoutMs !== null) this.#clock.run(plan.timeoutMs);
    else if (timed || this.#awaitsLimit()) this.#clock.pause();
    else this.#clock.reset();
  }

  abort(): void {
    this.#current?.abort.abort();
    this.#current = null;
  }

  /** Takes effect as soon as the step's session has started. Resolves when the task has moved on. */
  async finishSession(options: { whenIdle: boolean }): Promise<void> {
    const current = this.#current;
    if (!current) return;
    current.finish = options;
    current.session?.finish(options);
    const goesOn = (): boolean => current.session !== undefined || current.awaitsRoom === true;
    await this.#host.until(() => this.#current !== current || (!current.finish && goesOn()));
  }

  terminal(): Terminal {
    const { folder, services } = this.#host;
    this.#terminal ??= new Terminal({ logFile: folder.logFile(this.#id), ledger: services.ledger });
    return this.#terminal;
  }

  get openTerminal(): Terminal | null {
    return this.#terminal;
  }

  #task(): TaskRecord {
    return taskOf(this.#host.run, this.#id);
  }

  #awaitsLimit(): boolean {
    const { activity, limits } = this.#task();
    return activity.kind === 'resting' || (activity.kind === 'idle' && limits > 0);
  }

  #start(step: Step): void {
    const job = this.#createJob(step);
    this.#unfinished++;
    this.#queue = this.#queue
      .then(() => this.#carryOut(job))
      .then(() => this.#endLiveStretch())
      .catch(logError)
      .finally(() => {
        this.#unfinished--;
        this.#host.pump();
      });
  }

  async #carryOut(job: Job): Promise<void> {
    if (job.signal.aborted) return;
    const outcome = await this.#perform(job).catch((error: unknown): Outcome => {
      const problem = asExpected(error);
      if (!problem && !job.signal.aborted) logError(error);
      return { kind: 'failed', reason: 'workspace', message: explain(problem ?? error) };
    });
    const released = await this.#conclude(job, outcome);
    for (const worktree of released) await job.services.pool.release(worktree);
  }

  async #perform(job: Job): Promise<Outcome> {
    await this.#host.source?.clear(job.id, job.step);
    job.signal.throwIfAborted();
    return perform(job);
  }

  /** Returns the worktrees that the run let go of. On a full disk, it waits for room. */
  async #conclude(job: Job, outcome: Outcome): Promise<string[]> {
    const { run } = this.#host;
    const held = (): string[] =>
      [this.#task(), ...run.conflicts.values()].flatMap(({ worktree }) => worktree ?? []);
    while (!job.signal.aborted) {
      const before = held();
      try {
        this.#host.commit(conclude(run, this.#id, outcome, Date.now()));
        return before.filter((worktree) => !held().includes(worktree));
      } catch (error) {
        logError(error);
        if (error instanceof Problem) await this.#awaitRoom();
        else outcome = { kind: 'failed', reason: 'workspace', message: explain(error) };
      }
    }
    return [];
  }

  async #awaitRoom(): Promise<void> {
    if (this.#current) this.#current.awaitsRoom = true;
    this.#host.pump();
    await delay(RETRY_MS);
  }

  async #endLiveStretch(): Promise<void> {
    if (hasTerminal(this.#task())) return;
    if (this.#port !== null) this.#host.services.ports.giveBack(this.#port);
    const terminal = this.#terminal;
    this.#port = this.#terminal = null;
    await terminal?.close();
  }

  #createJob(step: Step): Job {
    const host = this.#host;
    const id = this.#id;
    const current: CurrentStep = (this.#current = { abort: new AbortController() });
    const { signal } = current.abort;
    const record = (...events: RunEvent[]): void => {
      host.commit(events, { keepSteps: true, despiteDisk: true });
      host.pump();
    };
    return {
      id,
      step,
      signal,
      record,
      run: host.run,
      services: host.services,
      folder: host.folder,
      task: () => this.#task(),
      caller: () => host.surroundings().caller,
      terminal: () => this.terminal(),
      toolServers: () => host.source?.toolServers(id) ?? [],
      environment: (cwd) =>
        taskEnvironment(host.surroundings(), {
          workflow: host.run.origin.workflow,
          task: id,
          port: (this.#port ??= host.services.ports.take()),
          cwd,
        }),
      show: (change) => {
        const { activity } = this.#task();
        if (signal.aborted || activity.kind !== 'busy') return;
        const { stage = activity.stage, attention = null, note } = change;
        const same = stage === activity.stage && attention === activity.attention;
        if (same && note === activity.note) return;
        record(activityChanged(id, { ...activity, stage, attention, note }));
      },
      hold: (session) => {
        current.session = session;
        if (current.finish) session.finish(current.finish);
        // One `finish` ends one session, not also the next round of a conflict's resolution.
        void session.ended.then(() => (current.session = current.finish = undefined));
        host.pump();
      },
    };
  }

  #timeOut(): void {
    const seconds = (this.#task().plan.timeoutMs ?? 0) / 1000;
    const message = `It worked for longer than its timeout of ${seconds} s. Raise \`timeout\` if it needs more, and run again.`;
    const failed = activityChanged(this.#id, { kind: 'failed', reason: 'timeout', message });
    this.#host.commit([failed], { despiteDisk: true });
    this.#host.pump();
  }
}
