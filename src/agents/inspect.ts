import { execFile } from 'node:child_process';
import { homedir } from 'node:os';
import type { Environment } from '../common/environment';
import type { Adapter, Answer } from './adapter';
import type { Inspection } from './agent';
import { programCommand } from './locate';

const TIMEOUT_MS = 30_000;

export async function inspect(
  adapter: Pick<Adapter<unknown>, 'loggedIn'>,
  executable: string,
  env: Environment,
): Promise<Inspection> {
  const ask = async (args: string[]): Promise<Answer> => {
    const command = await programCommand(executable, args, env);
    if (!command) return { code: null, output: '' };
    return new Promise((resolve) => {
      const options = { env, cwd: homedir(), timeout: TIMEOUT_MS, windowsHide: true };
      const child = execFile(command.file, command.args, options, (_error, stdout, stderr) =>
        resolve({ code: child.exitCode, output: stdout + stderr }),
      );
      child.stdin?.end();
    });
  };
  const [about, loggedIn] = await Promise.all([ask(['--version']), adapter.loggedIn(ask, env)]);
  const version = about.code === 0 ? /\d+\.\d+\.\d+\S*/.exec(about.output)?.[0] : null;
  return { version: version ?? null, loggedIn };
}
