import * as z from 'zod';
import type { ConversationEntry } from '../agent';
import { describeArguments, textContent } from '../session/conversation';

const block = z.union([
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('tool_use'), name: z.string(), input: z.unknown() }),
  z.object({
    type: z.literal('tool_result'),
    content: textContent,
    is_error: z.boolean().optional(),
  }),
  z.object({}).transform(() => null),
]);

/** Rows that are marked as meta are Claude Code's own notes to the model. */
export const conversationRow: z.ZodType<ConversationEntry[]> = z
  .object({
    type: z.enum(['user', 'assistant']),
    isMeta: z.literal(false).optional(),
    message: z.object({
      content: z.union([
        z.array(block),
        z.string().transform((text) => [{ type: 'text', text } as const]),
      ]),
    }),
  })
  .transform(({ type, message }) =>
    message.content.flatMap((part): ConversationEntry[] => {
      if (!part) return [];
      if (part.type === 'text')
        return [{ kind: type === 'user' ? 'user' : 'agent', text: part.text }];
      if (part.type === 'tool_use')
        return [{ kind: 'call', text: `${part.name}: ${describeArguments(part.input)}` }];
      return [{ kind: part.is_error ? 'error' : 'result', text: part.content }];
    }),
  );
