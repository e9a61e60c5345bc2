import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { tagsIn, type ProcessInfo, type ProcessTable } from './process-table';

const run = promisify(execFile);
const LIMITS = { maxBuffer: 256 * 1024 * 1024, timeout: 30_000 };
const PS_ROW = /^ *(\d+) +(\d+) +(\d+) +[^Z\s]\S* +(\w+ \w+ +\d+ [\d:]+ \d+)(.*)$/gm;

/** For macOS. Its `ps` shows no session, so the process group stands in. Times are in seconds. */
export const psTable: ProcessTable = {
  clock: 'ps',
  now: () => Math.floor(Date.now() / 1000),
  async list(): Promise<ProcessInfo[]> {
    const columns = ['pid', 'ppid', 'pgid', 'stat', 'lstart', 'command'];
    const args = ['axeww', ...columns.flatMap((column) => ['-o', `${column}=`])];
    const { stdout } = await run('/bin/ps', args, { ...LIMITS, env: { LC_ALL: 'C', TZ: 'UTC' } });
    return Array.from(stdout.matchAll(PS_ROW), ([, pid, parent, group, start = '', rest = '']) => ({
      pid: Number(pid),
      parent: Number(parent),
      leader: Number(group),
      started: Date.parse(`${start} UTC`) / 1000,
      tags: tagsIn(rest),
    }));
  },
};

const LIST_WINDOWS_PROCESSES =
  'Get-CimInstance Win32_Process | Where-Object CreationDate | ForEach-Object { ' +
  "'{0} {1} {2}' -f $_.ProcessId, $_.ParentProcessId, " +
  '([DateTimeOffset]$_.CreationDate).ToUnixTimeSeconds() }';

/** Windows shows no other process's variables, but goes on naming a parent that has gone. */
export const windowsTable: ProcessTable = {
  clock: 'windows',
  now: () => psTable.now(),
  async list(): Promise<ProcessInfo[]> {
    const args = ['-NoProfile', '-NonInteractive', '-Command', LIST_WINDOWS_PROCESSES];
    const { stdout } = await run('powershell.exe', args, { ...LIMITS, windowsHide: true });
    return Array.from(stdout.matchAll(/(\d+) (\d+) (\d+)/g), ([, pid, parent, started]) => ({
      pid: Number(pid),
      parent: Number(parent),
      leader: Number(parent),
      started: Number(started),
      tags: [],
    }));
  },
};
