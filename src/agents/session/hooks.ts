import { readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { forBatchFile, forSh } from '../../common/shell-quoting';
import { JsonLines } from './json-lines';

/** A program to give the agent as its hook. It appends each event to `log`. */
export interface HookCommand {
  file: string;
  args: string[];
  /** The same, for an agent that runs hooks through a shell. */
  line: string;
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

/**
 * Puts the hook program into `folder`, where it outlasts an update of Plait, with an empty log.
 * A script starts it, so that only the hook sees the variable that makes Electron act as Node.
 */
export async function installHook(folder: string, answers: HookAnswers = {}): Promise<HookCommand> {
  const program = join(folder, 'hook.cjs');
  const log = join(folder, 'hooks.jsonl');
  const answersFile = join(folder, 'answers.json');
  await writeFile(answersFile, JSON.stringify(answers));
  await writeFile(program, HOOK_PROGRAM);
  await writeFile(log, '');
  const install = process.platform === 'win32' ? installBatchFile : installShellScript;
  return { ...(await install(folder, [process.execPath, program, log, answersFile])), log };
}

export function followHooks({ log }: HookCommand): JsonLines<HookEvent> {
  return new JsonLines(log, hookEvent);
}

/** One line about a tool call. */
export function describeToolCall({ tool = 'A tool', subject }: ToolCall): string {
  return subject ? `${tool}: ${subject.slice(0, LONGEST_SUBJECT).replace(/\s+/g, ' ')}` : tool;
}

type Launcher = Omit<HookCommand, 'log'>;

async function installShellScript(folder: string, words: string[]): Promise<Launcher> {
  const script = join(folder, 'hook.sh');
  const command = words.map(forSh).join(' ');
  await writeFile(script, `ELECTRON_RUN_AS_NODE=1 NODE_OPTIONS= exec ${command}\n`);
  return { file: '/bin/sh', args: [script], line: `/bin/sh ${forSh(script)}` };
}

async function installBatchFile(folder: string, words: string[]): Promise<Launcher> {
  const script = join(folder, 'hook.cmd');
  const lines = [
    '@echo off',
    'chcp 65001 >nul <nul',
    'set ELECTRON_RUN_AS_NODE=1',
    'set NODE_OPTIONS=',
    words.map(forBatchFile).join(' '),
  ];
  await writeFile(script, `${lines.join('\r\n')}\r\n`);
  return { file: 'cmd.exe', args: ['/d', '/c', script], line: `cmd.exe /d /c "${script}"` };
}
