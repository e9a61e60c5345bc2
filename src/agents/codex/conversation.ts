import * as z from 'zod';
import type { ConversationEntry } from '../agent';
import { describeArguments, textContent } from '../session/conversation';
import { parseJson } from '../session/json-lines';

const entry = (kind: ConversationEntry['kind'], text: string): ConversationEntry[] => [
  { kind, text },
];

/** What the model is sent as the user's also has Codex's own notes, so the user's words come from an event. */
const payload = z.union([
  z
    .object({ item: z.object({ type: z.literal('UserMessage'), content: textContent }) })
    .transform(({ item }) => entry('user', item.content)),
  z
    .object({ type: z.literal('message'), role: z.literal('assistant'), content: textContent })
    .transform(({ content }) => entry('agent', content)),
  z
    .object({ type: z.literal('function_call'), name: z.string(), arguments: z.string() })
    .transform((call) =>
      entry(
        'call',
        `${call.name}: ${describeArguments(parseJson(call.arguments, z.unknown()) ?? call.arguments)}`,
      ),
    ),
  z
    .object({ type: z.literal('custom_tool_call'), name: z.string(), input: z.string() })
    .transform(({ name, input }) => entry('call', `${name}: ${input}`)),
  z
    .object({
      type: z.enum(['function_call_output', 'custom_tool_call_output']),
      output: textContent,
    })
    .transform(({ output }) => entry('result', output)),
  z
    .object({ type: z.literal('task_complete'), error: z.object({ message: z.string() }) })
    .transform(({ error }) => entry('error', error.message)),
]);

export const conversationRow: z.ZodType<ConversationEntry[]> = z
  .object({ payload })
  .transform((row) => row.payload);
