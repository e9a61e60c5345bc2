import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import which from 'which';
import { orElse } from '../../common/or-else';

// A daemon loses its tag when it clears its variables or writes its title over them, and it may
// close every file. It still inherits its resource limits. Linux does not enforce the one on file
// locks, so a huge number there marks a process and changes nothing for it.

const SOFT_LIMIT = /^Max file locks +(\d+)/m;

let program: string | null | undefined;

export function markOf(tag: string): string {
  return String(Number.parseInt(`1${tag.replaceAll('-', '').slice(0, 12)}`, 16));
}

/** The words to put before a command so that it gets the mark. None where that cannot be done. */
export function markingCommand(tag: string): string[] {
  if (program === undefined) program = findProgram();
  return program === null ? [] : [program, ...argumentsFor(tag)];
}

/** Undefined if the process has ended. */
export function readMark(pid: number): string | undefined {
  return orElse(
    () => SOFT_LIMIT.exec(readFileSync(`/proc/${pid}/limits`, 'latin1'))?.[1],
    undefined,
  );
}

function argumentsFor(tag: string): string[] {
  return [`--locks=${markOf(tag)}:`, '--'];
}

/** Tries it once, since a lower hard limit or a sandbox would make every command fail. */
function findProgram(): string | null {
  const path = `/usr/bin:/bin:${process.env.PATH ?? ''}`;
  const found = which.sync('prlimit', { path, nothrow: true });
  if (found === null) return null;
  const tag = 'f'.repeat(12);
  const args = [...argumentsFor(tag), 'cat', '/proc/self/limits'];
  const { status, stdout } = spawnSync(found, args, { env: { PATH: path }, encoding: 'latin1' });
  return status === 0 && SOFT_LIMIT.exec(stdout)?.[1] === markOf(tag) ? found : null;
}
