import { setTimeout as delay } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Session } from '../agents/agent';
import { asExpected, explain, Problem } from '../common/problem';
import { activityOf, ownerOf, type Owner, type Stage, type Step } from '../engine/activity';
import { limitsInARow } from '../engine/attempt';
import { activityEnded } from '../engine/events';
import { attemptOf, taskOf, type Task } from '../engine/model';
import { conclude, recordFact } from '../engine/outcomes';
import { hasTerminal } from '../engine/status';
import { stepInputOf, type Outcome } from '../engine/steps';
import { publicIdOf } from '../plan/spec';
import type { Attention } from '../protocol/status';
import { Terminal } from '../terminal/terminal';
import { logError } from './log';
import { withCancellableGit } from './services';
import { contextFromHost, type StepHost } from './step-host';
import type { StepContext } from './steps/context';
import { perform } from './steps/perform';
import { WorkClock } from './work-clock';

interface RunningStep {
  step: Step;
  owner: Owner;
  /** Aborts when the engine has moved the task on; the step's outcome is then ignored. */
  abort: AbortController;
  cancelGit: AbortController;
  state: 'working' | 'concluding' | 'waiting-for-disk';
  /** For a container, or for room in a cluster. */
  isWaiting?: boolean;
  session?: Session;
  finish?: { whenIdle: boolean };
}

export const DISK_RETRY_MS = 2000;

const UNANSWERED: Record<Attention['reason'], string> = {
  permission: 'Nobody is there to approve this:',
  question: 'Nobody is there to answer this:',
  startup: 'Nobody is there to help it start.',
  'your-turn': 'Nobody is there to take over.',
};

/** Carries out one task's steps in turn, and holds the terminal, ports and clock that they share. */
export class StepRunner {
  readonly #host: StepHost;
  readonly #id: string;
  readonly #clock = new WorkClock(() => this.#timeOut());
  readonly #inTurn = pLimit(1);
  /** The current step, and those that are still ending their processes or saving their work. */
  readonly #unfinished = new Set<RunningStep>();
  /** Work that has borrowed its terminal and ports. */
  readonly #borrowers = new Map<AbortController, { isAwaited: boolean }>();
  #current: RunningStep | null = null;
  #terminal: Terminal | null = null;
  #port: number | null = null;

  constructor(host: StepHost, id: string) {
    this.#host = host;
    this.#id = id;
  }

  get windingDown(): boolean {
    return this.#unfinished.size > (this.#current ? 1 : 0);
  }

  get unused(): boolean {
    return (
      this.#unfinished.size + this.#borrowers.size === 0 && !this.#terminal && !this.#awaitsLimit()
    );
  }

  get openTerminal(): Terminal | null {
    return this.#terminal;
  }

  terminal(): Terminal {
    const { folder, services } = this.#host;
    this.#terminal ??= new Terminal({ logFile: folder.logFile(this.#id), ledger: services.ledger });
    return this.#terminal;
  }

  /** Starts the step that the task's state asks for, and runs or pauses its clock. */
  follow(): void {
    const task = this.#task();
    const [activity, { timeoutMs }] = [activityOf(task), task.spec];
    if (activity.kind === 'running' && !this.#current) this.#start(activity.step, ownerOf(task));

    const timed =
      activity.kind === 'running' && ['work', 'capture', 'verify'].includes(activity.step);
    const waits = this.#current?.state === 'waiting-for-disk' || this.#current?.isWaiting;
    const working = timed && !activity.attention && !waits;
    if (working && timeoutMs !== null) this.#clock.run(timeoutMs);
    else if (timed || this.#awaitsLimit()) this.#clock.pause();
    else this.#clock.reset();
  }

  /** The task's activity has changed, so its current step is over. */
  endStep(): void {
    const current = this.#current;
    this.#current = null;
    if (!current || current.state === 'concluding') return;
    current.abort.abort();
    this.cancelGit();
  }

  /** From now on, a git call that hangs cannot hold up the steps that are under way. */
  cancelGit(): void {
    for (const { cancelGit } of this.#unfinished) cancelGit.abort();
  }

  /** Takes effect as soon as the step's session has started. Resolves when the task has moved on. */
  async finishSession(options: { whenIdle: boolean }): Promise<void> {
    const current = this.#current;
    if (!current) return;
    current.finish = options;
    current.session?.finish(options);
    const goesOn = (): boolean => !!current.session || current.state === 'waiting-for-disk';
    await this.#host.until(() => this.#current !== current || (!current.finish && goesOn()));
  }

  /**
   * Lends the task's terminal and ports to work that is no step of the run. A step aborts it, or
   * with `isAwaited` waits for it.
   */
  lend<T>(
    signals: AbortSignal[],
    work: (context: StepContext) => Promise<T>,
    options = { isAwaited: false },
  ): Promise<T> {
    const abort = new AbortController();
    for (const signal of signals) {
      if (signal.aborted) abort.abort();
      signal.addEventListener('abort', () => abort.abort());
    }
    const owner = { task: this.#id, attempt: null };
    this.#borrowers.set(abort, options);
    return this.#inTurn(() =>
      work(
        this.#contextOf({ step: 'verify', owner, abort, cancelGit: abort, state: 'working' }),
      ).finally(async () => {
        await this.#closeTerminalIfDone().catch(logError);
        this.#borrowers.delete(abort);
      }),
    );
  }

  /** Aborts the work that `lend` began, and resolves when it has ended. */
  async takeBack(): Promise<void> {
    if (this.#borrowers.size === 0) return;
    for (const borrower of this.#borrowers.keys()) borrower.abort();
    await this.#inTurn(() => undefined);
  }

  #task(): Task {
    return taskOf(this.#host.run, this.#id);
  }

  #awaitsLimit(): boolean {
    const task = this.#task();
    const { kind } = activityOf(task);
    const wasLimited = limitsInARow(attemptOf(task)?.sessions ?? []) > 0;
    return kind === 'rate-limited' || (kind === 'idle' && wasLimited);
  }

  #start(step: Step, owner: Owner): void {
    const [abort, cancelGit] = [new AbortController(), new AbortController()];
    const running: RunningStep = { step, owner, abort, cancelGit, state: 'working' };
    for (const [borrower, { isAwaited }] of this.#borrowers) if (!isAwaited) borrower.abort();
    this.#current = running;
    this.#unfinished.add(running);
    void this.#inTurn(async () => {
      const { services } = this.#host;
      await withCancellableGit(services, cancelGit.signal, () => this.#carryOut(running)).catch(
        logError,
      );
      await this.#closeTerminalIfDone().catch(logError);
      this.#unfinished.delete(running);
      this.#host.reconcile();
    });
  }

  async #carryOut(running: RunningStep): Promise<void> {
    const { signal } = running.abort;
    if (signal.aborted) return;
    const outcome = await this.#perform(running).catch((error: unknown): Outcome => {
      const problem = asExpected(error);
      if (!problem && !signal.aborted) logError(error);
      return { kind: 'failed', reason: 'workspace', message: explain(problem ?? error) };
    });
    const released = await this.#conclude(running, outcome);
    for (const ref of released) await this.#host.executorOf(this.#task().spec).release(ref);
  }

  async #perform(running: RunningStep): Promise<Outcome> {
    await this.#host.source?.beforeStep(publicIdOf(this.#task().spec), running.step);
    running.abort.signal.throwIfAborted();
    return perform(stepInputOf(this.#host.run, this.#id), this.#contextOf(running));
  }

  /** Returns the workspaces that the run let go of. On a full disk, it waits for room. */
  async #conclude(running: RunningStep, outcome: Outcome): Promise<string[]> {
    const { run } = this.#host;
    const held = (): string[] =>
      [
        attemptOf(this.#task())?.workspace?.ref,
        ...[...run.conflicts.values()].map(({ workspace }) => workspace),
      ].flatMap((ref) => ref ?? []);
    while (!running.abort.signal.aborted) {
      const before = held();
      try {
        running.state = 'concluding';
        this.#host.commit(conclude(run, this.#id, outcome, Date.now()));
        return before.filter((ref) => !held().includes(ref));
      } catch (error) {
        logError(error);
        if (error instanceof Problem) await this.#waitForDisk(running);
        else outcome = { kind: 'failed', reason: 'workspace', message: explain(error) };
      }
    }
    return [];
  }

  async #waitForDisk(running: RunningStep): Promise<void> {
    running.state = 'waiting-for-disk';
    this.#host.reconcile();
    await delay(DISK_RETRY_MS);
  }

  async #closeTerminalIfDone(): Promise<void> {
    if (hasTerminal(this.#task())) return;
    if (this.#port !== null) this.#host.services.ports.giveBack(this.#port);
    const terminal = this.#terminal;
    this.#port = this.#terminal = null;
    await terminal?.close();
  }

  #contextOf(running: RunningStep): StepContext {
    const [host, { spec }, { signal }] = [this.#host, this.#task(), running.abort];
    const port = (): number => (this.#port ??= host.services.ports.take());
    const report: StepContext['report'] = (fact) =>
      host.record(recordFact(host.run, running.owner, fact, !signal.aborted));
    return {
      ...contextFromHost(host, spec, signal, port),
      report,
      terminal: () => this.terminal(),
      waiting: (note) => {
        running.isWaiting = note !== null;
        this.#show(running, { note });
      },
      warn: (warning) => report({ type: 'warned', warning }),
      withdrawWarnings: (code) => report({ type: 'warnings-withdrawn', code }),
      show: (change) => this.#show(running, change),
      showDoing: (text) => host.liveWork.showDoing(this.#id, text),
      settingUp: () => this.#show(running, { stage: 'setup' }),
      attach: (session) => {
        running.session = session;
        if (running.finish) session.finish(running.finish);
        // One `finish` ends one session, not also the next round of a conflict's resolution.
        void session.ended.then(() => (running.session = running.finish = undefined));
        host.reconcile();
      },
    };
  }

  #show(running: RunningStep, change: Partial<Stage>): void {
    const now = activityOf(this.#task());
    if (running !== this.#current || now.kind !== 'running') return;
    const { stage = now.stage, attention = null, note = null } = change;
    if (stage === now.stage && attention === now.attention && note === now.note) return;
    if (
      attention &&
      running.step !== 'interactive' &&
      this.#host.requireLaunchContext().caller.unattended
    ) {
      const message = `${UNANSWERED[attention.reason]} ${attention.message}`;
      this.#host.record(
        activityEnded(this.#task(), { kind: 'failed', reason: 'unattended', message }),
      );
      return;
    }
    this.#host.record([{ type: 'stage-changed', ...running.owner, stage, attention, note }]);
  }

  #timeOut(): void {
    const task = this.#task();
    const seconds = (task.spec.timeoutMs ?? 0) / 1000;
    const message = `It worked for longer than its timeout of ${seconds} s. Raise \`timeout\` if it needs more, and run again.`;
    this.#host.record(activityEnded(task, { kind: 'failed', reason: 'timeout', message }));
  }
}
