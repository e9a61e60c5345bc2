import { readFileSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { currentEnvironment } from '../../common/environment';
import { hookLauncher, type HookLauncher } from './hook-launcher';
import { JsonLines } from './json-lines';

/** A program to give the agent as its hook. It appends each event to `log`. */
export interface HookCommand extends HookLauncher {
  log: string;
}

/** What the hook tells the agent. */
export interface HookAnswers {
  /** Given to the model when a session starts. */
  note?: string;
  /** The folder to use in place of a new worktree. */
  worktree?: string;
}

/** Read at the start, because an update removes Plait's folder while the runner may still have work. */
const HOOK_PROGRAM = readFileSync(join(__dirname, 'agent-hook.js'));

const hookEvent = z.object({
  event: z.string(),
  sessionId: z.string(),
  transcript: z.string().nullish(),
  subagent: z.boolean(),
  /** Of the whole session so far. */
  costUsd: z.number().optional(),
  /** Why a session starts. */
  source: z.string().optional(),
  /** Its start only. */
  prompt: z.string().optional(),
  tool: z.string().optional(),
  /** The command, file, address or question that the tool call is about. */
  subject: z.string().optional(),
  /** The absolute path of the file that the tool call has changed. */
  edited: z.string().optional(),
  error: z.string().nullish(),
  message: z.string().nullish(),
  /** The type of each, such as `shell` or `subagent`. */
  backgroundTasks: z.array(z.string()).optional(),
  backgroundIds: z.array(z.string()).optional(),
  /** The start of each prompt that the agent has scheduled for itself. */
  wakeUps: z.array(z.string()).optional(),
});
export type HookEvent = z.infer<typeof hookEvent>;
export type ToolCall = Pick<HookEvent, 'tool' | 'subject'>;

const LONGEST_SUBJECT = 300;

/** Puts the hook program into `folder`, where it outlasts an update of Plait, with an empty log. */
export async function installHook(folder: string, answers: HookAnswers = {}): Promise<HookCommand> {
  const program = join(folder, 'hook.cjs');
  const log = join(folder, 'hooks.jsonl');
  const answersFile = join(folder, 'answers.json');
  await writeFile(answersFile, JSON.stringify(answers));
  await writeFile(program, HOOK_PROGRAM);
  await writeFile(log, '');
  const words = [process.execPath, program, log, answersFile];
  const { scripts, ...launcher } = hookLauncher(
    folder,
    words,
    currentEnvironment(),
    process.platform,
  );
  for (const [script, text] of Object.entries(scripts)) {
    await mkdir(dirname(script), { recursive: true });
    await writeFile(script, text);
  }
  return { ...launcher, log };
}

export function followHooks({ log }: HookCommand): JsonLines<HookEvent> {
  return new JsonLines(log, hookEvent);
}

/** One line about a tool call. */
export function describeToolCall({ tool = 'A tool', subject }: ToolCall): string {
  return subject ? `${tool}: ${subject.slice(0, LONGEST_SUBJECT).replace(/\s+/g, ' ')}` : tool;
}
