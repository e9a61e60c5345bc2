import * as z from 'zod';
import type { ToolCall } from '../session/hooks';
import { parseJson } from '../session/json-lines';
import type { TurnError } from './state';

/** What a row of a thread's rollout file tells Plait. */
export type ThreadEvent =
  /** A forked thread's rows before `firstOrdinal` are a copy of its parent's. */
  | { kind: 'created'; firstOrdinal: number }
  | { kind: 'turn-started' }
  | { kind: 'turn-ended'; message: string | null; error: TurnError | null }
  | { kind: 'turn-aborted' }
  | { kind: 'user-message' }
  | { kind: 'question'; text: string; blocking: boolean }
  | { kind: 'subagents'; threads: string[]; spawned: boolean }
  | { kind: 'commands-running'; ids: string[] }
  | { kind: 'command-ended'; id: string }
  | { kind: 'call'; call: ToolCall }
  | { kind: 'edited'; files: string[] }
  | { kind: 'limit-used-up'; resetsAt: number }
  | { kind: 'tokens'; input: number; output: number };

/** `"unauthorized"`, or `{ "http_connection_failed": { "http_status_code": 401 } }`. */
const errorInfo = z
  .union([
    z.string().transform((type) => ({ type, status: null })),
    z
      .record(z.string(), z.object({ http_status_code: z.number().nullish() }))
      .transform((info) => ({
        type: Object.keys(info)[0] ?? null,
        status: Object.values(info)[0]?.http_status_code ?? null,
      })),
  ])
  .catch({ type: null, status: null });

const limitWindow = z
  .object({ used_percent: z.number(), resets_at: z.number() })
  .nullable()
  .catch(null);
const tokens = z.int().nonnegative();
const askedInCall = z.object({ questions: z.array(z.object({ question: z.string() })) });

const TOOL_NAMES = new Map([
  ['exec_command', 'Shell'],
  ['apply_patch', 'Edit'],
]);

function callOf(tool: string, subject: string | undefined): ThreadEvent {
  return { kind: 'call', call: { tool: TOOL_NAMES.get(tool) ?? tool, subject } };
}

/** A row that does not have the expected shape tells nothing. */
function reader<Shape extends z.ZodRawShape>(
  shape: Shape,
  read: (value: z.infer<z.ZodObject<Shape>>) => ThreadEvent | null,
): (value: unknown) => ThreadEvent | null {
  const schema = z.object(shape);
  return (value) => {
    const { data } = schema.safeParse(value);
    return data ? read(data) : null;
  };
}

/** By the innermost type of a row: its item's, its payload's or its own. */
const READERS = new Map(
  Object.entries({
    session_meta: reader({ subagent_history_start_ordinal: z.number().nullish() }, (meta) => ({
      kind: 'created',
      firstOrdinal: meta.subagent_history_start_ordinal ?? 0,
    })),
    task_started: reader({}, () => ({ kind: 'turn-started' })),
    turn_aborted: reader({}, () => ({ kind: 'turn-aborted' })),
    task_complete: reader(
      {
        last_agent_message: z.string().nullish(),
        error: z.object({ message: z.string(), codex_error_info: errorInfo }).nullish(),
      },
      ({ last_agent_message, error }) => ({
        kind: 'turn-ended',
        message: last_agent_message ?? null,
        error: error ? { message: error.message, ...error.codex_error_info } : null,
      }),
    ),
    UserMessage: reader({}, () => ({ kind: 'user-message' })),
    AgentMessage: reader(
      { questions: z.array(z.object({ title: z.string().catch('') })).min(1) },
      ({ questions }) => ({
        kind: 'question',
        text: questions.map(({ title }) => title).join(' '),
        blocking: false,
      }),
    ),
    function_call: reader({ name: z.string(), arguments: z.string() }, (call) => {
      if (call.name !== 'request_user_input') {
        const subject = parseJson(call.arguments, z.object({ cmd: z.string() }))?.cmd;
        return callOf(call.name, subject);
      }
      const questions = parseJson(call.arguments, askedInCall)?.questions ?? [];
      const text = questions.map(({ question }) => question).join(' ');
      return { kind: 'question', text, blocking: true };
    }),
    // In code mode every tool is called from a script, which is searched for the first.
    custom_tool_call: reader({ name: z.string(), input: z.string() }, ({ name, input }) => {
      const tool = (name === 'exec' && /\btools\.(\w+)/.exec(input)?.[1]) || name;
      const [, file] = /\*\*\* \w+ File: ([^\n\\]+)/.exec(input) ?? [];
      const [, command] = /\bcmd"?: *("(?:[^"\\]|\\.){0,1000}")/.exec(input) ?? [];
      return callOf(tool, file ?? parseJson(command ?? '', z.string()) ?? undefined);
    }),
    SubAgentActivity: reader(
      { agent_thread_id: z.string(), kind: z.string().optional() },
      (item) => ({
        kind: 'subagents',
        threads: [item.agent_thread_id],
        spawned: item.kind === 'started',
      }),
    ),
    CollabAgentToolCall: reader(
      { receiver_thread_ids: z.array(z.string()), tool: z.string().optional() },
      (item) => ({
        kind: 'subagents',
        threads: item.receiver_thread_ids,
        spawned: item.tool === 'spawn_agent',
      }),
    ),
    world_state: reader(
      {
        state: z.object({
          command_sessions: z.object({
            sessions: z.record(z.string(), z.object({ status: z.unknown().optional() }).nullable()),
          }),
        }),
      },
      ({ state }) => ({
        kind: 'commands-running',
        ids: Object.entries(state.command_sessions.sessions).flatMap(([id, command]) =>
          command?.status === 'Running' ? id : [],
        ),
      }),
    ),
    CommandExecution: reader({ process_id: z.string() }, (item) => ({
      kind: 'command-ended',
      id: item.process_id,
    })),
    FileChange: reader(
      {
        status: z.literal('completed'),
        changes: z.record(z.string(), z.object({ move_path: z.string().nullish() })),
      },
      ({ changes }) => ({
        kind: 'edited',
        files: Object.entries(changes).flatMap(([file, { move_path }]) =>
          move_path ? [file, move_path] : file,
        ),
      }),
    ),
    token_count: reader(
      { rate_limits: z.object({ primary: limitWindow, secondary: limitWindow }) },
      ({ rate_limits }) => {
        const resets = Object.values(rate_limits).flatMap((window) =>
          window && window.used_percent >= 100 ? window.resets_at * 1000 : [],
        );
        return resets.length > 0 ? { kind: 'limit-used-up', resetsAt: Math.max(...resets) } : null;
      },
    ),
    token_usage_record: reader(
      { usage: z.object({ input_tokens: tokens, output_tokens: tokens }) },
      ({ usage }) => ({ kind: 'tokens', input: usage.input_tokens, output: usage.output_tokens }),
    ),
  }),
);

export interface RolloutRow {
  at: number;
  ordinal: number;
  event: ThreadEvent | null;
}

export const rolloutRow: z.ZodType<RolloutRow> = z
  .object({
    timestamp: z.string(),
    ordinal: z.number().default(0),
    type: z.string(),
    payload: z.looseObject({
      type: z.string().optional(),
      item: z.looseObject({ type: z.string() }).optional(),
    }),
  })
  .transform(({ timestamp, ordinal, type, payload }) => {
    const content = (payload.type === 'item_completed' ? payload.item : null) ?? payload;
    const event = READERS.get(content.type ?? type)?.(content) ?? null;
    return { at: Date.parse(timestamp), ordinal, event };
  });
