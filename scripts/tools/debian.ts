import { execFileSync } from 'node:child_process';

/** False where there is no `apt-get`, or no right to use it. */
export function installFromDebian(name: string): boolean {
  const aptGet = (...args: string[]): void => {
    if (process.getuid?.() === 0) execFileSync('apt-get', args, { stdio: 'inherit' });
    else execFileSync('sudo', ['--non-interactive', 'apt-get', ...args], { stdio: 'inherit' });
  };
  try {
    aptGet('update');
    aptGet('install', '--yes', '--no-install-recommends', name);
    return true;
  } catch {
    return false;
  }
}
