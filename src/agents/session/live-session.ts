import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { explain } from '../../common/problem';
import { describeExit } from '../../terminal/pty/pty';
import type { TerminalProcess } from '../../terminal/terminal';
import type { Adapter, Judgement, Launch, Watcher } from '../adapter';
import type { Notice, Outcome, Progress, Session, SessionEnd, SessionRequest } from '../agent';
import { inspect } from '../inspect';
import { NO_USAGE } from '../../common/usage';
import { decide } from './decide';
import { Stopwatch } from './stopwatch';

const POLL_MS = 150;
const PROGRESS_MS = 15_000;
const LAST_OUTPUT_LINES = 15;

type Exit = Awaited<TerminalProcess['exited']>;

/** Runs an agent's program, has its signals judged, and acts on the verdict. */
export class LiveSession<Signal> implements Session {
  readonly ended: Promise<SessionEnd>;
  readonly #adapter: Adapter<Signal>;
  readonly #request: SessionRequest;
  readonly #watcher: Watcher<Signal>;
  readonly #process: TerminalProcess;
  readonly #steeredBefore: boolean;
  readonly #stopwatch = new Stopwatch();
  readonly #signals: Signal[] = [];
  #signalsJudged = 0;
  #judgement: Judgement;
  #notice: Notice = { attention: null };
  #progress: Progress = { lastMessage: null, usage: NO_USAGE };
  readonly #startedAt = performance.now();
  #progressReadAt = this.#startedAt;
  #touched = false;
  #finishWhenIdle = false;
  #exit: Exit | null = null;
  /** Why Plait ended the program. What the person `ordered` stands whatever turns up later. */
  #ending: { outcome: Outcome; ordered: boolean } | null = null;

  constructor(options: {
    adapter: Adapter<Signal>;
    request: SessionRequest;
    launch: Launch;
    command: { file: string; args: string[] };
    steered: boolean;
  }) {
    const { adapter, request, launch, command } = options;
    this.#adapter = adapter;
    this.#request = request;
    this.#steeredBefore = options.steered;
    this.#watcher = adapter.watch(launch);
    this.#judgement = adapter.judge([], request.prompt !== null);
    this.#process = request.terminal.spawn(
      { ...command, cwd: launch.cwd, env: launch.env },
      {
        onOsc: (code, payload) => this.#add(this.#watcher.readOsc?.(code, payload)),
        onInput: (data) => {
          this.#touched = true;
          this.#add(this.#watcher.readInput?.(data));
        },
        onOutput: (data) => this.#stopwatch.noteOutput(data),
      },
    );
    void this.#process.exited.then((exit) => (this.#exit = exit));
    this.ended = this.#run().catch((error: unknown) => this.#abandon(error));
  }

  get steered(): boolean {
    return this.#steeredBefore || this.#judgement.steered;
  }

  finish({ whenIdle }: { whenIdle: boolean }): void {
    if (whenIdle) this.#finishWhenIdle = true;
    else this.#end({ kind: 'finished' }, true);
  }

  stop(): void {
    this.#end({ kind: 'stopped' }, true);
  }

  async #run(): Promise<SessionEnd> {
    const running = (): boolean => !this.#exit && !this.#ending;
    while (running()) {
      await sleep(POLL_MS);
      await this.#observe();
      await this.#reportProgress();
      if (running()) await this.#act();
    }
    const exit = await this.#process.exited;
    await this.#observe();
    return { ...this.#outcome(exit), ...(await this.#readProgress()) };
  }

  #add(signal: Signal | null | undefined): void {
    if (signal) this.#signals.push(signal);
  }

  async #observe(): Promise<void> {
    for (const signal of await this.#watcher.collect()) this.#add(signal);
    if (this.#signals.length === this.#signalsJudged) return;
    this.#signalsJudged = this.#signals.length;
    this.#stopwatch.restart();
    const known = this.#judgement.sessionId;
    this.#judgement = this.#adapter.judge(this.#signals, this.#request.prompt !== null);
    const id = this.#judgement.sessionId;
    if (id !== null && id !== known) this.#request.onUpdate({ kind: 'session', id });
  }

  async #readProgress(): Promise<Progress> {
    this.#progressReadAt = performance.now();
    return { lastMessage: this.#judgement.lastMessage, usage: await this.#watcher.usage() };
  }

  async #reportProgress(): Promise<void> {
    // Often at first, so that a new session soon shows that it is at work.
    const age = this.#progressReadAt - this.#startedAt;
    const due = performance.now() - this.#progressReadAt >= Math.min(age / 2, PROGRESS_MS);
    if (!due && this.#judgement.lastMessage === this.#progress.lastMessage) return;
    const progress = await this.#readProgress();
    if (isDeepStrictEqual(progress, this.#progress)) return;
    this.#progress = progress;
    this.#request.onUpdate({ kind: 'progress', ...progress });
  }

  async #act(): Promise<void> {
    const decision = decide({
      label: this.#adapter.label,
      verdict: this.#judgement.verdict,
      ...this.#stopwatch.read(),
      person: this.#request.prompt === null ? 'opened' : this.steered ? 'steered' : 'absent',
      finishWhenIdle: this.#finishWhenIdle,
    });
    if (!decision || isDeepStrictEqual(decision, this.#notice)) return;
    if ('end' in decision) {
      this.#end(decision.end, false);
    } else if (decision.attention && (await this.#isAtLogin())) {
      const { label, loginRemedy } = this.#adapter;
      const message = `${label} is not logged in.\n${loginRemedy}`;
      this.#end({ kind: 'failed', reason: 'auth', message }, false);
    } else {
      this.#notice = decision;
      this.#request.onUpdate({ kind: 'notice', ...decision });
    }
  }

  /** Asked only of a program that is stuck, as some that call themselves logged out work well. */
  async #isAtLogin(): Promise<boolean> {
    if (!this.#adapter.waitsAtLogin || this.#judgement.verdict.kind !== 'starting') return false;
    const { loggedIn } = await inspect(this.#adapter, this.#request.executable, this.#request.env);
    // Whoever is logging in there is left to it.
    return loggedIn === false && !this.#touched;
  }

  #end(outcome: Outcome, ordered: boolean): void {
    if (this.#ending || this.#exit) return;
    this.#ending = { outcome, ordered };
    void this.#process.end();
  }

  #outcome({ output, ...exit }: Exit): Outcome {
    const { verdict } = this.#judgement;
    if (this.#ending?.ordered) return this.#ending.outcome;
    // An error, or a limit's reset time, may reach the agent's records only as it exits.
    if (verdict.kind === 'halted' && this.#request.prompt !== null) return verdict.outcome;
    if (this.#ending) return this.#ending.outcome;
    const resuming = this.#request.resume !== null && verdict.kind === 'starting';
    if (resuming && this.#adapter.unknownSession.test(output)) return { kind: 'unknown-session' };

    const lines = output.split('\n').filter((line) => /[\p{L}\p{N}]/u.test(line));
    const last = lines.slice(-LAST_OUTPUT_LINES).join('\n');
    const remedy =
      verdict.kind === 'starting'
        ? "Check the task's mode, and the program's version with `plait doctor`; then run again."
        : 'Run the task again to go on.';
    const message = `${this.#adapter.label} ${describeExit(exit)} before the task was finished. ${remedy}`;
    return {
      kind: 'failed',
      reason: 'exit',
      message: last ? `${message} Its last output:\n${last}` : message,
    };
  }

  /** A program that nobody watches any more must not go on working. */
  async #abandon(error: unknown): Promise<SessionEnd> {
    await this.#process.end();
    return {
      kind: 'failed',
      reason: 'exit',
      message: `Plait lost track of ${this.#adapter.label}: ${explain(error)}. Run the task again to go on.`,
      ...this.#progress,
    };
  }
}
