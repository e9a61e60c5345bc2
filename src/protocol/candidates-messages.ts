import * as z from 'zod/mini';
import type { CheckStatus } from './status';

// What passes between the extension and the page that compares a task's candidates.

/** All that the page shows. It is sent whole on each change. */
export interface CandidatesView {
  title: string;
  facts: string;
  /** Why the winner won, or why there is none. */
  note: string | null;
  columns: CandidateColumn[];
}

export interface CandidateColumn {
  id: string;
  number: number;
  label: string;
  state: string;
  chosen: boolean;
  /** The result that is shown, so that a click chooses no other. */
  result: string | null;
  message: string | null;
  checks: { text: string; outcome: CheckStatus['outcome']; findings: string | null }[];
  /** Null while it has nothing to compare. */
  size: string | null;
  time: string;
  cost: string;
  lastMessage: string | null;
  commands: string[];
}

export const CANDIDATE_COMMANDS = ['choose', 'showChanges', 'openTerminal', 'showOutput'] as const;

export const candidatesMessageSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  z.object({
    type: z.literal('command'),
    command: z.enum(CANDIDATE_COMMANDS),
    id: z.string(),
    result: z.nullable(z.string()),
  }),
  z.object({ type: z.literal('diff'), from: z.string(), to: z.string() }),
]);
export type CandidatesMessage = z.infer<typeof candidatesMessageSchema>;
