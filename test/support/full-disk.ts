import { execFileSync } from 'node:child_process';

/** Makes the kernel fail a live process's writes past this size, partway, as a full disk does. */
export function limitFileSize(pid: number, bytes: number | 'unlimited') {
  execFileSync('prlimit', ['--pid', String(pid), `--fsize=${bytes}:unlimited`]);
}
