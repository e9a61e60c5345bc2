import { sep } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { explain } from '../../common/problem';
import { NO_USAGE } from '../../common/usage';
import type { TerminalProcess } from '../../terminal/terminal';
import type {
  SessionNotice,
  SessionOutcome,
  SessionProgress,
  Session,
  SessionEnd,
  SessionRequest,
} from '../agent';
import type { Driver, Observation, AgentLaunch, Watcher } from '../driver';
import { isLoggedIn } from '../program';
import { readClosing, readVerdict, type Closing } from './closing-line';
import { decide, HoldClock, Stopwatch } from './decide';
import { Draft } from './draft';
import { exitedEarly, type ProgramEnd } from './failures';
import { describeToolCall, type ToolCall } from './hooks';
import { Meter } from './meter';

const POLL_MS = 150;
const PROGRESS_MS = 15_000;
const METERED_MS = 1000;

/** Runs an agent's program, reads its state from its signals, and acts on that state. */
export class LiveSession<Signal> implements Session {
  readonly ended: Promise<SessionEnd>;
  readonly #driver: Driver<Signal>;
  readonly #request: SessionRequest;
  readonly #watcher: Watcher<Signal>;
  readonly #process: TerminalProcess;
  readonly #stopwatch = new Stopwatch();
  readonly #holdClock = new HoldClock();
  readonly #draft = new Draft();
  readonly #meter = new Meter();
  readonly #signals: Signal[] = [];
  #signalsRead = 0;
  #observation: Observation;
  #closing: Closing | null = null;
  #notice: SessionNotice = { attention: null };
  #progress: SessionProgress = { lastMessage: null, usage: NO_USAGE };
  readonly #startedAt = performance.now();
  #progressReadAt = this.#startedAt;
  #touched = false;
  /** Whether the user has stepped in, in a way that this launch's signals do not show. */
  #steered: boolean;
  #finishWhenIdle = false;
  #exit: ProgramEnd | null = null;
  /** Why Plait ended the program. An end that the user asked for is final. */
  #ending: { outcome: SessionOutcome; byUser: boolean } | null = null;

  constructor(options: {
    driver: Driver<Signal>;
    request: SessionRequest;
    launch: AgentLaunch;
    command: { file: string; args: string[] };
    steered: boolean;
  }) {
    const { driver, request, launch, command } = options;
    this.#driver = driver;
    this.#request = request;
    this.#steered = options.steered;
    this.#watcher = driver.watch(launch);
    this.#observation = driver.readState([], request.prompt !== null);
    this.#process = request.terminal.spawn(
      { ...command, cwd: launch.cwd, env: { ...launch.env, ...driver.variables?.(launch) } },
      {
        onOsc: (code, payload) => this.#add(this.#watcher.readOsc?.(code, payload)),
        onInput: (data) => {
          this.#touched = true;
          if (this.#showsDialog) this.#draft.addInDialog(data);
          else this.#draft.add(data, performance.now());
          this.#add(this.#watcher.readInput?.(data));
        },
        onOutput: (data) => this.#stopwatch.noteOutput(data),
      },
    );
    void this.#process.exited.then((exit) => (this.#exit = exit));
    this.ended = this.#run().catch((error: unknown) => this.#abandon(error));
  }

  get steered(): boolean {
    return this.#steered || this.#observation.steered;
  }

  finish({ whenIdle }: { whenIdle: boolean }): void {
    if (whenIdle) this.#finishWhenIdle = true;
    else this.#end({ kind: 'finished' }, true);
  }

  stop(): void {
    this.#end({ kind: 'stopped' }, true);
  }

  get #showsDialog(): boolean {
    const { state } = this.#observation;
    return state.kind === 'asking' || (state.kind === 'starting' && !state.reported);
  }

  async #run(): Promise<SessionEnd> {
    const running = (): boolean => !this.#exit && !this.#ending;
    while (running()) {
      await sleep(POLL_MS);
      await this.#observe();
      const call = this.#watcher.takeLatestCall();
      if (call) this.#reportCall(call);
      await this.#reportProgress(call !== null);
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
    const files = this.#watcher.takeEdits();
    if (files.length > 0 && this.#request.isolated)
      this.#request.onUpdate({ kind: 'edited', files });
    if (this.#signals.length === this.#signalsRead) return;
    this.#signalsRead = this.#signals.length;
    this.#stopwatch.restart();
    const known = this.#observation.sessionId;
    this.#observation = this.#driver.readState(this.#signals, this.#request.prompt !== null);
    if (this.#showsDialog) this.#draft.noteDialog();
    const { sessionId: id, closingMessage } = this.#observation;
    this.#closing = closingMessage ? this.#closingIn(closingMessage) : null;
    if (id === null || id === known) return;
    this.#request.onUpdate({ kind: 'session', id, record: this.#watcher.recordOf(id) });
  }

  #closingIn(message: string): Closing | null {
    const { statusNote, verdicts } = this.#request;
    if (verdicts) return readVerdict(message, verdicts) === null ? null : { kind: 'done' };
    return statusNote ? readClosing(message) : null;
  }

  #reportCall(call: ToolCall): void {
    const subject = call.subject?.replaceAll(this.#request.cwd + sep, '');
    this.#request.onUpdate({ kind: 'doing', text: describeToolCall({ ...call, subject }) });
  }

  async #readProgress(): Promise<SessionProgress> {
    this.#progressReadAt = performance.now();
    return { lastMessage: this.#observation.lastMessage, usage: await this.#watcher.usage() };
  }

  async #reportProgress(hasCalled: boolean): Promise<void> {
    const { metered } = this.#request;
    // Often at first, so that a new session soon shows that it is at work.
    const age = this.#progressReadAt - this.#startedAt;
    const longest = metered ? METERED_MS : PROGRESS_MS;
    const due = performance.now() - this.#progressReadAt >= Math.min(age / 2, longest);
    const { lastMessage, closingMessage } = this.#observation;
    if (!due && !(metered && hasCalled) && lastMessage === this.#progress.lastMessage) return;
    const read = await this.#readProgress();
    if (isDeepStrictEqual(read, this.#progress)) return;
    const signs = { hasCalled, hasClosed: closingMessage !== null };
    const progress = metered ? this.#meter.release(read, signs, this.#stopwatch.totalMs) : read;
    if (!progress) return;
    this.#progress = progress;
    this.#request.onUpdate({ kind: 'progress', ...progress });
  }

  async #act(): Promise<void> {
    const typing = this.#draft.read(performance.now());
    const decision = decide({
      label: this.#driver.descriptor.label,
      state: this.#observation.state,
      ...this.#stopwatch.read(),
      heldMs: this.#holdClock.read(this.#observation.state, performance.now()),
      closing: this.#closing,
      user: this.#request.prompt === null ? 'opened' : this.steered ? 'steered' : 'absent',
      typing,
      finishWhenIdle: this.#finishWhenIdle,
    });
    if (!decision || isDeepStrictEqual(decision, this.#notice)) return;
    if ('end' in decision) {
      this.#end(decision.end, false);
    } else if (decision.attention && (await this.#isAtLogin())) {
      const { label, loginRemedy } = this.#driver.descriptor;
      const message = `${label} is not logged in.\n${loginRemedy}`;
      this.#end({ kind: 'failed', reason: 'auth', message }, false);
    } else {
      // Once it is their turn, they may erase their text and think again.
      this.#steered ||= typing === 'unsent' && decision.attention?.reason === 'your-turn';
      this.#notice = decision;
      this.#request.onUpdate({ kind: 'notice', ...decision });
    }
  }

  /** Only for a program that is stuck: some say that they are logged out, and still work. */
  async #isAtLogin(): Promise<boolean> {
    if (!this.#driver.waitsAtLogin || this.#observation.state.kind !== 'starting') return false;
    const loggedIn = await isLoggedIn(this.#driver, this.#request.executable, this.#request.env);
    // A user who has typed there may be logging in.
    return loggedIn === false && !this.#touched;
  }

  #end(outcome: SessionOutcome, byUser: boolean): void {
    if (this.#ending || this.#exit) return;
    this.#ending = { outcome, byUser };
    void this.#process.end();
  }

  #outcome({ output, ...exit }: ProgramEnd): SessionOutcome {
    const { state } = this.#observation;
    if (this.#ending?.byUser) return this.#ending.outcome;
    // An error, or a limit's reset time, may reach the agent's records only as it exits.
    if (state.kind === 'halted' && this.#request.prompt !== null) return state.outcome;
    if (this.#ending) return this.#ending.outcome;
    const resuming = this.#request.resume !== null && state.kind === 'starting';
    if (resuming && this.#driver.unknownSession.test(output)) return { kind: 'unknown-session' };

    const remedy =
      state.kind === 'starting'
        ? "Check the task's mode, and the program's version with `plait doctor`; then run again."
        : 'Run the task again to resume it.';
    return exitedEarly(this.#driver.descriptor.label, { ...exit, output }, remedy);
  }

  /** A program that nobody watches any more must not go on working. */
  async #abandon(error: unknown): Promise<SessionEnd> {
    await this.#process.end();
    return {
      kind: 'failed',
      reason: 'exit',
      message: `Plait lost track of ${this.#driver.descriptor.label}: ${explain(error)}. Run the task again to resume it.`,
      ...this.#progress,
    };
  }
}
