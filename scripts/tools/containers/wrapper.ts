import { execFileSync } from 'node:child_process';
import { basename, delimiter } from 'node:path';
import { exitCodeOfError, explain, Problem } from '../../../src/common/problem';
import { packageInstaller, projectRoot } from '../paths';

/** Runs a script of the form `script COMMAND...`. `run` returns the command's exit code. */
export function wrapCommand(run: (command: string[]) => Promise<number>): void {
  prepareAndRun(run).then(
    (code) => (process.exitCode = code),
    (error: unknown) => {
      console.error(explain(error));
      process.exitCode = exitCodeOfError(error);
    },
  );
}

async function prepareAndRun(run: (command: string[]) => Promise<number>): Promise<number> {
  const [, script = '', ...command] = process.argv;
  if (command.length === 0) {
    const usage = `Usage: tsx scripts/${basename(script)} COMMAND...`;
    throw new Problem('usage', 'There is no command to run.', usage, 'invalid');
  }
  if (process.platform !== 'linux' || process.getuid?.() !== 0) {
    const cause = 'These tests make private namespaces, which takes root on Linux.';
    throw new Problem('not-root', cause, 'Run them as root, for example in a virtual machine.');
  }
  // The command has no network, so an npm script could not do this for itself.

  execFileSync(process.execPath, [packageInstaller, projectRoot], { stdio: 'inherit' });
  // Debian keeps `ip` and `mke2fs` here.
  process.env.PATH = [process.env.PATH, '/usr/sbin'].join(delimiter);
  return run(command);
}
