// Usage: tsx scripts/with-new-git.ts COMMAND...
// Runs the command with conda-forge's git first on the PATH.
import { delimiter } from 'node:path';
import spawn from 'cross-spawn';
import { explain } from '../src/common/problem';
import { installGit, NEWEST_GIT } from './tools/new-git';

async function main([command = 'git', ...args]: string[]): Promise<number> {
  process.env.PATH = [await installGit(NEWEST_GIT), process.env.PATH].join(delimiter);
  const { error, status } = spawn.sync(command, args, { stdio: 'inherit' });
  if (error) throw error;
  return status ?? 1;
}

main(process.argv.slice(2)).then(
  (code) => (process.exitCode = code),
  (error: unknown) => {
    console.error(explain(error));
    process.exitCode = 1;
  },
);
