import { execFileSync } from 'node:child_process';

/** The pid of the process that starts git for this runner. */
export function forkServerOf(runner: number) {
  const children = execFileSync('ps', ['-o', 'pid=,args=', '--ppid', String(runner)]).toString();
  const pid = /^ *(\d+) .*fork-server\.js$/m.exec(children)?.[1];
  if (!pid) throw new Error(`No fork server among the runner's children:\n${children}`);
  return Number(pid);
}
