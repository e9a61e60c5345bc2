import { execFile } from 'node:child_process';
import { homedir } from 'node:os';
import type { Environment } from '../common/environment';
import type { AgentDescriptor } from './descriptor';
import type { Driver, ProgramReply } from './driver';
import { programCommand, type Program } from './locate';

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
export async function versionOf(
  agent: AgentDescriptor,
  { executable, env }: Program,
): Promise<string | null> {
  const { code, output } = await askProgram(executable, ['--version'], env);
  return code === 0 ? readVersion(agent, output) : null;
}

/** From a line with nothing else but the agent's name: a wrapper may print other versions too. */
export function readVersion({ id, label }: AgentDescriptor, output: string): string | null {
  const name = String.raw`(?:${id}[\w-]*|.*${label}) v?`;
  const version = String.raw`\d+\.\d+\.\d+(?:[-+][\w.-]*\w)?`;
  const line = new RegExp(String.raw`^(?:${name})?(${version})(?: \(${label}\)|\.)?\s*$`, 'im');
  return line.exec(output)?.[1] ?? null;
}
