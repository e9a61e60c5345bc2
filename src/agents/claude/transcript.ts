import { glob } from 'tinyglobby';
import * as z from 'zod';
import type { Usage } from '../../common/usage';
import type { ToolCall } from '../session/hooks';
import { JsonLines } from '../session/json-lines';
import type { ApiError } from './state';

const tokens = z.int().nonnegative().nullish();
const text = z.string().optional().catch(undefined);
const block = z.object({
  text,
  id: text,
  name: text,
  input: z.object({ command: text, file_path: text, url: text }).optional().catch(undefined),
});
const replyRow = z.object({
  type: z.literal('assistant'),
  timestamp: z.string(),
  isApiErrorMessage: z.boolean().optional(),
  error: z.string().optional(),
  quotaLimits: z.object({ resetsAt: z.number() }).optional().catch(undefined),
  message: z.object({
    id: z.string(),
    content: z.array(block),
    usage: z.object({
      input_tokens: tokens,
      cache_read_input_tokens: tokens,
      cache_creation_input_tokens: tokens,
      output_tokens: tokens,
    }),
  }),
});
const resultsRow = z.object({
  type: z.literal('user'),
  message: z.object({ content: z.array(z.object({ tool_use_id: text })) }),
});
const costRow = z.object({ type: z.literal('cost-state'), totalCostUSD: z.number().nonnegative() });
const transcriptRow = z.discriminatedUnion('type', [replyRow, resultsRow, costRow]);
type ReplyRow = z.infer<typeof replyRow>;

/** What one launch adds to the transcript of one session. */
export class ClaudeTranscript {
  readonly #rows: JsonLines<z.infer<typeof transcriptRow>>;
  readonly #subagents = new Map<string, JsonLines<ReplyRow>>();
  readonly #launchedAt: number;
  /** By message id, since a reply takes a row for each of its blocks. */
  readonly #replies = new Map<string, ReplyRow['message']['usage']>();
  readonly #openCalls = new Map<string, ToolCall>();
  #latestCall: ToolCall | null = null;
  #error: ApiError | null = null;
  /** The cost is written at each exit, as a total over all launches, subagents included. */
  #costBefore = 0;
  #costAfter: number | null = null;

  constructor(file: string, launchedAt: number) {
    this.#rows = new JsonLines(file, transcriptRow);
    this.#launchedAt = launchedAt;
  }

  /** Reads on. `error` is the latest reply if it is one; `call` the oldest without a result. */
  async read(): Promise<{ error: ApiError | null; call: ToolCall | null }> {
    for (const row of await this.#rows.read()) {
      if (row.type === 'cost-state') {
        if (this.#replies.size === 0) this.#costBefore = row.totalCostUSD;
        else this.#costAfter = row.totalCostUSD;
      } else if (row.type === 'user') {
        for (const result of row.message.content) this.#openCalls.delete(result.tool_use_id ?? '');
      } else if (this.#count(row)) {
        this.#error = errorOf(row);
        for (const { id, name, input } of row.message.content) {
          const subject = input?.command ?? input?.file_path ?? input?.url;
          if (id && name) this.#openCalls.set(id, (this.#latestCall = { tool: name, subject }));
        }
      }
    }
    return { error: this.#error, call: this.#openCalls.values().next().value ?? null };
  }

  /** The same total, as the program tells it while it runs. */
  noteCost(totalUsd: number): void {
    this.#costAfter = Math.max(this.#costAfter ?? 0, totalUsd);
  }

  takeLatestCall(): ToolCall | null {
    const call = this.#latestCall;
    this.#latestCall = null;
    return call;
  }

  async usage(): Promise<Usage> {
    await this.read();
    const cwd = this.#rows.file.replace(/\.jsonl$/, '');
    for (const file of await glob('subagents/**/*.jsonl', { cwd, absolute: true })) {
      const rows = this.#subagents.get(file) ?? new JsonLines(file, replyRow);
      this.#subagents.set(file, rows);
      for (const row of await rows.read()) this.#count(row);
    }
    const costUsd =
      this.#costAfter === null ? null : Math.max(0, this.#costAfter - this.#costBefore);
    const usage = { inputTokens: 0, outputTokens: 0, costUsd };
    for (const reply of this.#replies.values()) {
      const cached =
        (reply.cache_read_input_tokens ?? 0) + (reply.cache_creation_input_tokens ?? 0);
      usage.inputTokens += (reply.input_tokens ?? 0) + cached;
      usage.outputTokens += reply.output_tokens ?? 0;
    }
    return usage;
  }

  /** False for a reply of an earlier launch. */
  #count({ timestamp, message }: ReplyRow): boolean {
    const recent = Date.parse(timestamp) >= this.#launchedAt;
    if (recent) this.#replies.set(message.id, message.usage);
    return recent;
  }
}

function errorOf({ isApiErrorMessage, error, message, quotaLimits }: ReplyRow): ApiError | null {
  if (!isApiErrorMessage) return null;
  return {
    type: error ?? 'unknown',
    message: message.content.flatMap(({ text }) => text ?? []).join('\n'),
    resetsAt: quotaLimits ? quotaLimits.resetsAt * 1000 : null,
  };
}
