import { readdir, readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { addUsage, NO_USAGE, type Usage } from '../../common/usage';
import type { AgentLaunch, Watcher } from '../driver';
import { followHooks, type HookEvent, type ToolCall } from '../session/hooks';
import { parseJson, type JsonLines } from '../session/json-lines';
import type { ApiError, ClaudeSignal, ClaudeStatus } from './state';
import { ClaudeTranscript } from './transcript';

/** Turns Claude Code's hooks, status file and transcript into signals. */
export class ClaudeWatcher implements Watcher<ClaudeSignal> {
  readonly #launchedAt: number;
  readonly #hooks: JsonLines<HookEvent>;
  readonly #statusFile: StatusFile;
  readonly #transcripts = new Map<string, ClaudeTranscript>();
  readonly #edits: string[] = [];
  #transcript: ClaudeTranscript | null = null;
  #configFolder: string;
  #sessionId: string;
  #status: ClaudeStatus | null = null;
  #call: ToolCall | null = null;
  #error: ApiError | null = null;

  constructor({ startedAt, hook, env, resume, id }: AgentLaunch) {
    this.#launchedAt = startedAt;
    this.#hooks = followHooks(hook);
    this.#statusFile = new StatusFile(startedAt);
    this.#configFolder = env.CLAUDE_CONFIG_DIR ?? join(env.HOME ?? homedir(), '.claude');
    this.#sessionId = resume ?? id;
  }

  async collect(): Promise<ClaudeSignal[]> {
    const signals: ClaudeSignal[] = [];
    // The status comes first, so that an idle one is never read without the hooks before it.
    const status = await this.#statusFile.read(this.#configFolder, this.#sessionId);
    if (!isDeepStrictEqual(status, this.#status)) {
      this.#status = status;
      signals.push({ kind: 'status', status });
    }
    for (const hook of await this.#hooks.read()) {
      if (hook.edited) this.#edits.push(hook.edited);
      if (hook.costUsd !== undefined)
        this.#transcripts.get(hook.transcript ?? '')?.noteCost(hook.costUsd);
      // These say nothing of the turn.
      if (['PostToolUse', 'WorktreeCreate', 'Status'].includes(hook.event)) continue;
      if (!this.#isOwn(hook)) continue;
      if (!hook.subagent) this.#follow(hook);
      signals.push({ kind: 'hook', hook });
    }
    const { error = null, call = null } = (await this.#transcript?.read()) ?? {};
    if (error !== this.#error) {
      this.#error = error;
      signals.push({ kind: 'reply', error });
    }
    if (call !== this.#call) {
      this.#call = call;
      signals.push({ kind: 'call', call });
    }
    return signals;
  }

  takeEdits(): string[] {
    return this.#edits.splice(0);
  }

  takeLatestCall(): ToolCall | null {
    return this.#transcript?.takeLatestCall() ?? null;
  }

  recordOf(sessionId: string): string | undefined {
    return [...this.#transcripts.keys()].find((file) => file.endsWith(`${sessionId}.jsonl`));
  }

  readInput(data: string): ClaudeSignal | null {
    return data.includes('\r') ? { kind: 'enter' } : null;
  }

  async usage(): Promise<Usage> {
    const each = [...this.#transcripts.values()].map((transcript) => transcript.usage());
    return (await Promise.all(each)).reduce(addUsage, NO_USAGE);
  }

  /** Only `/clear`, `/resume` and the like change the session; a `startup` is another program's. */
  #isOwn({ sessionId, event, source }: HookEvent): boolean {
    return sessionId === this.#sessionId || (event === 'SessionStart' && source !== 'startup');
  }

  #follow({ sessionId, transcript: file }: HookEvent): void {
    this.#sessionId = sessionId;
    if (!file) return;
    // `<config>/projects/<project>/<id>.jsonl`, even where a wrapper script chose the folder.
    this.#configFolder = resolve(file, '..', '..', '..');
    this.#transcript = this.#transcripts.get(file) ?? new ClaudeTranscript(file, this.#launchedAt);
    this.#transcripts.set(file, this.#transcript);
  }
}

const statusRecord = z.object({
  sessionId: z.string(),
  startedAt: z.number(),
  status: z.enum(['busy', 'waiting', 'shell', 'idle']),
  waitingFor: z.string().optional(),
});

/**
 * Follows `sessions/<pid>.json` in Claude Code's configuration folder. The file is found by its
 * content, because behind a wrapper script the process that Plait started has another pid.
 */
class StatusFile {
  readonly #launchedAt: number;
  #file: string | null = null;

  constructor(launchedAt: number) {
    this.#launchedAt = launchedAt;
  }

  async read(configFolder: string, sessionId: string): Promise<ClaudeStatus | null> {
    const folder = join(configFolder, 'sessions');
    const candidates = this.#file
      ? [this.#file]
      : (await readdir(folder).catch(() => []))
          .filter((name) => name.endsWith('.json'))
          .map((name) => join(folder, name));
    for (const file of candidates) {
      const record = parseJson(await readFile(file, 'utf8').catch(() => ''), statusRecord);
      // A killed process leaves its file behind.
      if (!record || record.startedAt < this.#launchedAt) continue;
      if (file !== this.#file && record.sessionId !== sessionId) continue;
      this.#file = file;
      return { sessionId: record.sessionId, status: record.status, waitingFor: record.waitingFor };
    }
    return null;
  }
}
