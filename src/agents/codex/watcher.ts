import { resolve } from 'node:path';
import { escapePath, glob } from 'tinyglobby';
import { NO_USAGE, type Usage } from '../../common/usage';
import type { AgentLaunch, Watcher } from '../driver';
import { followHooks, type HookEvent, type ToolCall } from '../session/hooks';
import { JsonLines } from '../session/json-lines';
import { rolloutRow, type RolloutRow } from './rollout';
import type { CodexSignal } from './state';

const STATUS_OSC = 7501;

interface Thread {
  /** Null until its file is found. */
  rows: JsonLines<RolloutRow> | null;
  firstOrdinal: number | null;
}

/** Turns Codex's hooks, its terminal status and the rollouts of all its threads into signals. */
export class CodexWatcher implements Watcher<CodexSignal> {
  readonly #launchedAt: number;
  readonly #hooks: JsonLines<HookEvent>;
  readonly #threads = new Map<string, Thread>();
  readonly #usage: Usage = { ...NO_USAGE };
  readonly #edits: string[] = [];
  #latestCall: ToolCall | null = null;
  /** Holds `<year>/<month>/<day>/rollout-<time>-<thread id>.jsonl`. */
  #sessionsFolder = '';

  constructor({ startedAt, hook }: AgentLaunch) {
    this.#launchedAt = startedAt;
    this.#hooks = followHooks(hook);
  }

  async collect(): Promise<CodexSignal[]> {
    const signals: CodexSignal[] = [];
    for (const hook of await this.#hooks.read()) {
      // Codex tidies its memories in a session of its own, which has no rollout.
      if (hook.event === 'SessionStart' && hook.transcript === null) continue;
      signals.push({ kind: 'hook', hook });
      if (hook.subagent || !hook.transcript) continue;
      this.#sessionsFolder = resolve(hook.transcript, '..', '..', '..', '..');
      this.#follow(hook.sessionId, hook.transcript);
    }
    // A map's iterator also visits the subagents that are added on the way.
    for (const [id, thread] of this.#threads) signals.push(...(await this.#read(id, thread)));
    return signals;
  }

  takeEdits(): string[] {
    return this.#edits.splice(0);
  }

  takeLatestCall(): ToolCall | null {
    const call = this.#latestCall;
    this.#latestCall = null;
    return call;
  }

  recordOf(sessionId: string): string | undefined {
    return this.#threads.get(sessionId)?.rows?.file;
  }

  readOsc(code: number, payload: string): CodexSignal | null {
    if (code !== STATUS_OSC) return null;
    const fields = new URLSearchParams(payload.replaceAll(':', '&'));
    const { state, kind, id } = Object.fromEntries(fields);
    return state ? { kind: 'status', status: { state, kind, id } } : null;
  }

  usage(): Promise<Usage> {
    return Promise.resolve({ ...this.#usage });
  }

  #follow(id: string, file?: string): void {
    if (this.#threads.has(id)) return;
    this.#threads.set(id, {
      rows: file ? new JsonLines(file, rolloutRow) : null,
      firstOrdinal: null,
    });
  }

  async #read(id: string, thread: Thread): Promise<CodexSignal[]> {
    thread.rows ??= await this.#find(id);
    const signals: CodexSignal[] = [];
    for (const { at, ordinal, event } of (await thread.rows?.read()) ?? []) {
      if (event?.kind === 'created') thread.firstOrdinal ??= event.firstOrdinal;
      // A turn of an earlier launch may have no end, if that launch was killed.
      if (!event || at < this.#launchedAt || ordinal < (thread.firstOrdinal ?? 0)) continue;
      if (event.kind === 'subagents') for (const child of event.threads) this.#follow(child);
      if (event.kind === 'tokens') {
        this.#usage.inputTokens += event.input;
        this.#usage.outputTokens += event.output;
      } else if (event.kind === 'edited') {
        this.#edits.push(...event.files);
      } else if (event.kind === 'call') {
        this.#latestCall = event.call;
      } else {
        signals.push({ kind: 'thread', thread: id, at, event });
      }
    }
    return signals;
  }

  async #find(id: string): Promise<JsonLines<RolloutRow> | null> {
    const options = { cwd: this.#sessionsFolder, absolute: true };
    const [file] = await glob(`*/*/*/*-${escapePath(id)}.jsonl`, options);
    return file ? new JsonLines(file, rolloutRow) : null;
  }
}
