import { shorten, singleSpaced } from '../../common/words';
import { describeExit } from '../../terminal/pty/pty';
import { shellCommand } from '../../terminal/shell';
import type { Job } from './job';

export interface CommandEnd {
  /** How it failed, such as "exited with code 1"; null if it succeeded. */
  failure: string | null;
  /** What it printed, as plain text. A flood loses its middle. */
  output: string;
}

/** Runs one of the workflow's commands in the task's terminal. */
export async function runCommand(job: Job, command: string, cwd: string): Promise<CommandEnd> {
  job.signal.throwIfAborted();
  const env = job.environment(cwd);
  const terminal = job.terminal();
  terminal.print(`$ ${command}`);
  const child = terminal.spawn({ ...shellCommand(command, env), cwd, env });
  const end = (): void => void child.end();
  job.signal.addEventListener('abort', end);
  const { output, ...exit } = await child.exited;
  job.signal.removeEventListener('abort', end);
  job.signal.throwIfAborted();

  return { failure: exit.code === 0 ? null : describeExit(exit), output };
}

/** One line for a status message: the command, how it failed, and its last words. */
export function describeFailure(command: string, failure: string, output: string): string {
  const lastLine = output.trimEnd().split('\n').at(-1)?.trim();
  const inOneLine = command.trim().replaceAll('\n', '; ');
  return `\`${abridge(inOneLine)}\` ${failure}${lastLine ? `: ${abridge(lastLine)}` : '.'}`;
}

const LONGEST_QUOTE = 160;

function abridge(text: string): string {
  return shorten(singleSpaced(text), LONGEST_QUOTE);
}
