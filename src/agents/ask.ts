import { execFile } from 'node:child_process';
import { homedir } from 'node:os';
import type { Environment } from '../common/environment';
import type { Answer } from './adapter';
import { programCommand } from './locate';

const TIMEOUT_MS = 30_000;

/** Runs a short command of an agent's program, outside any project. */
export async function askProgram(
  executable: string,
  args: string[],
  env: Environment,
): Promise<Answer> {
  const command = await programCommand(executable, args, env);
  if (!command) return { code: null, output: '' };
  return new Promise((resolve) => {
    const options = { env, cwd: homedir(), timeout: TIMEOUT_MS, windowsHide: true };
    const child = execFile(command.file, command.args, options, (_error, stdout, stderr) =>
      resolve({ code: child.exitCode, output: stdout + stderr }),
    );
    child.stdin?.end();
  });
}
