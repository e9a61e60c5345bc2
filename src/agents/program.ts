import { execFile } from 'node:child_process';
import { homedir } from 'node:os';
import type { Environment } from '../common/environment';
import type { ProgramInfo } from './agent';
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

export async function inspect(
  driver: Pick<Driver<unknown>, 'loggedIn'>,
  executable: string,
  env: Environment,
): Promise<ProgramInfo> {
  const ask = (args: string[]): Promise<ProgramReply> => askProgram(executable, args, env);
  const [about, loggedIn] = await Promise.all([ask(['--version']), driver.loggedIn(ask, env)]);
  const version = about.code === 0 ? /\d+\.\d+\.\d+\S*/.exec(about.output)?.[0] : null;
  return { version: version ?? null, loggedIn };
}
