import spawn from 'cross-spawn';
import type { Environment } from '../common/environment';
import { cancellably } from './cancel';
import { userEnvironment } from './run-git';

interface ProgramOutput {
  /** Null if a signal ended it. */
  code: number | null;
  stdout: string;
  stderr: string;
}

/** A credential helper or an SSH master may stay behind, and keep the output open. */
const LAST_OUTPUT_MS = 1000;

/**
 * Runs a program that talks to a server as the user would: with their configuration, hooks and
 * credentials. It has no terminal to ask on. A cancelled command ends it at once.
 */
export function runAsUser(
  program: string,
  args: string[],
  { cwd, env, input }: { cwd: string; env: Environment; input?: string },
): Promise<ProgramOutput> {
  return cancellably(
    args[0] ?? '',
    userEnvironment(env),
    (call) =>
      new Promise((resolve, reject) => {
        // SSH asks on the controlling terminal, which a new session lacks.
        const detached = process.platform !== 'win32';
        const child = spawn(program, args, { cwd, env: call.env, detached, windowsHide: true });
        if (child.pid !== undefined) call.started(child.pid);
        const output = { stdout: '', stderr: '' };
        child.stdout?.setEncoding('utf8').on('data', (text: string) => (output.stdout += text));
        child.stderr?.setEncoding('utf8').on('data', (text: string) => (output.stderr += text));
        child.stdin?.on('error', () => undefined).end(input);
        child.on('error', reject);
        child.on('close', (code) => resolve({ code, ...output }));
        child.on('exit', (code) => {
          setTimeout(() => resolve({ code, ...output }), LAST_OUTPUT_MS).unref();
        });
      }),
    0,
  );
}

/** The end of what a program that failed has said. A hook may have printed a whole test run. */
export function lastWordsOf({ stdout, stderr }: ProgramOutput): string {
  const lines = `${stdout}\n${stderr}`.split('\n').filter((line) => line.trim() !== '');
  return lines.slice(-20).join('\n').slice(-4000) || 'it gave no reason.';
}
