import { execFile } from 'node:child_process';
import { homedir } from 'node:os';
import type { Environment } from '../common/environment';
import type { Driver, ProgramReply } from './driver';
import { programCommand } from './locate';

const TIMEOUT_MS = 30_000;

/** Runs a short command of an agent's program, outside any project. */
export async function askProgram(
  executable: string,
  args: string[],
  env: Environment,
  input?: string,
): Promise<ProgramReply> {
  const command = await programCommand(executable, args, env);
  if (!command) return { code: null, output: '' };
  return new Promise((resolve) => {
    const options = { env, cwd: homedir(), timeout: TIMEOUT_MS, windowsHide: true };
    const child = execFile(command.file, command.args, options, (_error, stdout, stderr) =>
      resolve({ code: child.exitCode, output: stdout + stderr }),
    );
    child.stdin?.on('error', () => undefined).end(input);
  });
}

export function isLoggedIn(
  driver: Pick<Driver<unknown>, 'loggedIn'>,
  executable: string,
  env: Environment,
): Promise<boolean | null> {
  return driver.loggedIn((args) => askProgram(executable, args, env), env);
}

/** Null if the program does not start, or does not say. */
export async function versionOf(executable: string, env: Environment): Promise<string | null> {
  const { code, output } = await askProgram(executable, ['--version'], env);
  return (code === 0 && /\d+\.\d+\.\d+(-[\w.-]*\w)?/.exec(output)?.[0]) || null;
}
