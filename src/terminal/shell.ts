import { cmdProgram } from '../common/batch-file';
import type { Environment } from '../common/environment';
import { Problem } from '../common/problem';
import { windowsCommandLine } from '../common/shell-quoting';

const CMD_FLAGS = ['/d', '/s', '/c'];

/** The program and arguments that have the system's shell run `script`. */
export function shellCommand(
  script: string,
  env: Environment,
  platform: NodeJS.Platform = process.platform,
): { file: string; args: string[] } {
  if (platform !== 'win32') return { file: '/bin/sh', args: ['-c', script] };
  // cmd.exe would run the first line alone, and report its success as that of the whole.
  if (hasSeveralLines(script)) {
    throw new Problem(
      'multi-line-command',
      'The Windows shell cannot run a command of several lines.',
      'Join the lines with &&, or move them to a script file.',
      'invalid',
    );
  }
  return { file: cmdProgram(env), args: [...CMD_FLAGS, script.trim()] };
}

/**
 * The same for `spawn` with `windowsVerbatimArguments`. If `detached`, the shell leads a process
 * group, which can be killed as one.
 */
export function shellSpawn(
  script: string,
  env: Environment,
  platform: NodeJS.Platform,
): { file: string; args: string[]; detached: boolean } {
  const { file, args } = shellCommand(script, env, platform);
  if (platform !== 'win32') return { file, args, detached: true };
  return { file, args: [windowsArguments(args)], detached: false };
}

/** A script of several lines would succeed if only its last did. This one ends at a failure. */
export function failingFast(script: string): string {
  // On the first line, so that the shell's errors keep their line numbers.
  return hasSeveralLines(script) ? `set -e; ${script}` : script;
}

function hasSeveralLines(script: string): boolean {
  return script.trim().includes('\n');
}

/**
 * The arguments as one finished line. Given a list, node-pty takes a text that starts and ends with
 * a quote to be quoted already. cmd.exe has rules of its own, and gets its command as it is.
 */
export function windowsArguments(args: string[]): string {
  const isShellCommand = CMD_FLAGS.every((flag, index) => args[index] === flag);
  if (!isShellCommand) return windowsCommandLine(args);
  return `${CMD_FLAGS.join(' ')} "${args.slice(CMD_FLAGS.length).join(' ')}"`;
}
