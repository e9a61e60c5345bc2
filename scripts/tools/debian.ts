import { execFileSync } from 'node:child_process';
import { closeSync, openSync, readSync, writeSync } from 'node:fs';
import which from 'which';
import { Problem } from '../../src/common/problem';

/**
 * Installs a Debian package. Unless this is root, it gives the reason and asks before it uses `sudo`.
 * False where there is no `apt-get`, or it fails.
 */
export function installFromDebian(name: string, reason: string): boolean {
  if (!which.sync('apt-get', { nothrow: true })) return false;
  const isRoot = process.getuid?.() === 0;
  const steps = [['update'], ['install', '--yes', '--no-install-recommends', name]];
  const command = steps.map((args) => `sudo apt-get ${args.join(' ')}`).join(' && ');
  if (!isRoot && !agrees(`${reason} Installing it needs root:\n  ${command}\nRun this now?`)) {
    // Test runners print only an error's message.
    throw new Problem('not-installed', `${reason} Install it with: ${command}`, '');
  }
  try {
    for (const args of steps) {
      if (isRoot) execFileSync('apt-get', args, { stdio: 'inherit' });
      else execFileSync('sudo', ['apt-get', ...args], { stdio: 'inherit' });
    }
    return true;
  } catch {
    return false;
  }
}

/** Asks on the terminal itself, as `sudo` does, since the output may go to a pipe. No terminal means no. */
function agrees(question: string): boolean {
  if (process.env.CI) return false;
  let terminal: number;
  try {
    terminal = openSync('/dev/tty', 'r+');
  } catch {
    return false;
  }
  try {
    writeSync(terminal, `\n${question} [y/N] `);
    const answer = Buffer.alloc(256);
    return /^y(es)?$/i.test(answer.toString('utf8', 0, readSync(terminal, answer)).trim());
  } finally {
    closeSync(terminal);
  }
}
