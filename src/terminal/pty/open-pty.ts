import { statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import which from 'which';
import { pathVariable } from '../../common/environment';
import { explain, Problem } from '../../common/problem';
import { PosixPty } from './posix-pty';
import type { OutputListener, PtyCommand, Pty, TerminalSize } from './pty';
import { WindowsPty } from './windows-pty';

/** Starts a command. What would only show as exit code 1 from the child is a `Problem` here. */
export function openPty(
  { through = [], ...command }: PtyCommand & { through?: string[] | undefined },
  size: TerminalSize,
  onOutput: OutputListener,
): Pty {
  try {
    checkFolder(command.cwd);
    checkArguments(command.args);
    const SystemPty = ptyFor(process.platform);
    const [file = '', ...args] = [...through, findProgram(command), ...command.args];
    return new SystemPty({ ...command, file, args }, size, onOutput);
  } catch (error) {
    if (error instanceof Problem) throw error;
    throw new Problem(
      'cannot-start',
      `The system could not start ${command.file}: ${explain(error)}`,
      'Check its limits on processes and open files, then run again.',
    );
  }
}

export function ptyFor(platform: NodeJS.Platform): typeof PosixPty | typeof WindowsPty {
  return platform === 'win32' ? WindowsPty : PosixPty;
}

function checkFolder(cwd: string): void {
  if (statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) return;
  throw new Problem('folder-missing', `There is no folder ${cwd}.`, 'Restore it, then run again.');
}

/** The system would cut the argument there, and run something else than was written. */
function checkArguments(args: string[]): void {
  if (!args.some((arg) => arg.includes('\0'))) return;
  throw new Problem(
    'nul-in-command',
    'The command holds a NUL character, which no program can be given.',
    'Remove the character.',
    'invalid',
  );
}

function findProgram({ file, cwd, env }: PtyCommand): string {
  const isBareName = basename(file) === file;
  const path = env[pathVariable(env)];
  const found = which.sync(isBareName ? file : resolve(cwd, file), { path, nothrow: true });
  if (found !== null) return found;
  throw new Problem(
    'program-missing',
    isBareName ? `There is no program ${file} on the PATH.` : `${file} is not an executable file.`,
    'Install it or correct its path, then run again.',
  );
}
