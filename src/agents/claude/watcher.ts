import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { addUsage, NO_USAGE, type Usage } from '../../common/usage';
import type { Launch, Watcher } from '../adapter';
import { followHooks, type HookEvent, type ToolCall } from '../session/hooks';
import type { JsonLines } from '../session/json-lines';
import type { ApiError, Signal, Status } from './judge';
import { StatusFile } from './status-file';
import { Transcript } from './transcript';

/** Turns Claude Code's hooks, status file and transcript into signals. */
export class ClaudeWatcher implements Watcher<Signal> {
  readonly #launchedAt: number;
  readonly #hooks: JsonLines<HookEvent>;
  readonly #statusFile: StatusFile;
  readonly #transcripts = new Map<string, Transcript>();
  #transcript: Transcript | null = null;
  #configFolder: string;
  #sessionId: string;
  #status: Status | null = null;
  #call: ToolCall | null = null;
  #error: ApiError | null = null;

  constructor({ startedAt, hook, env, resume, id }: Launch) {
    this.#launchedAt = startedAt;
    this.#hooks = followHooks(hook);
    this.#statusFile = new StatusFile(startedAt);
    this.#configFolder = env.CLAUDE_CONFIG_DIR ?? join(env.HOME ?? homedir(), '.claude');
    this.#sessionId = resume ?? id;
  }

  async collect(): Promise<Signal[]> {
    const signals: Signal[] = [];
    // The status comes first, so that an idle one is never judged without the hooks before it.
    const status = await this.#statusFile.read(this.#configFolder, this.#sessionId);
    if (!isDeepStrictEqual(status, this.#status)) {
      this.#status = status;
      signals.push({ kind: 'status', status });
    }
    for (const hook of await this.#hooks.read()) {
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

  readInput(data: string): Signal | null {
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
    this.#transcript = this.#transcripts.get(file) ?? new Transcript(file, this.#launchedAt);
    this.#transcripts.set(file, this.#transcript);
  }
}
