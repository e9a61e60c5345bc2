import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** Runs a program and returns its trimmed output. A failure's message includes its errors. */
export async function outputOf(program: string, args: string[], cwd?: string): Promise<string> {
  const { stdout } = await promisify(execFile)(program, args, { cwd, maxBuffer: Infinity });
  return stdout.trim();
}
