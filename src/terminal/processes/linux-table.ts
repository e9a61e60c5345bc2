import { readdirSync, readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { markingCommand, readMark } from './limit-mark';
import { tagsIn, type ProcessInfo, type ProcessTable } from './process-table';

const TICKS_PER_SECOND = 100;
const MAX_PASSES = 4;
const EXEC_WAITS_MS = [1, 5, 25];

/** Reads /proc. Its clock counts ticks since boot, so setting the time does not disturb it. */
export class LinuxTable implements ProcessTable {
  readonly clock = readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim();

  readonly markingCommand = markingCommand;

  now(): number {
    return Math.round(parseFloat(readFileSync('/proc/uptime', 'latin1')) * TICKS_PER_SECOND);
  }

  async list(since: number, firstPid: number | null): Promise<ProcessInfo[]> {
    const lowestPid = this.#lowestPid(since, firstPid);
    const seen = new Set<number>();
    const found: ProcessInfo[] = [];
    // A process that forks and exits during one pass leaves a child that only the next can see.
    for (let pass = 0; pass < MAX_PASSES; pass++) {
      const pids = readdirSync('/proc')
        .map(Number)
        .filter((pid) => pid >= lowestPid && !seen.has(pid));
      if (pids.length === 0) break;
      for (const pid of pids) seen.add(pid);
      const recent = pids.flatMap(readStatus).filter(({ started }) => started >= since);
      const tagged = recent.map(async (status) => ({
        ...status,
        mark: readMark(status.pid),
        tags: await readTags(status.pid),
      }));
      found.push(...(await Promise.all(tagged)));
    }
    return found;
  }

  /** Pids rise until they wrap around, so a brief command need not look at all the older ones. */
  #lowestPid(since: number, firstPid: number | null): number {
    if (firstPid === null || this.now() - since > TICKS_PER_SECOND) return 1;
    const latestPid = Number(readFileSync('/proc/loadavg', 'latin1').split(' ').at(-1));
    return latestPid >= firstPid ? firstPid : 1;
  }
}

/** Nothing for a process that has ended, or for one of the kernel's. */
function readStatus(pid: number): Omit<ProcessInfo, 'tags'>[] {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
  } catch {
    return [];
  }
  // The fields of proc_pid_stat(5) from the third on; the name before them may hold anything.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const field = (number: number): number => Number(fields[number - 3]);
  const hasEnded = /[ZX]/.test(fields[0] ?? 'X') && field(20) <= 1;
  const isKernelThread = (field(9) & 0x200000) !== 0;
  if (hasEnded || isKernelThread) return [];
  return [{ pid, parent: field(4), leader: field(6), started: field(22) }];
}

async function readTags(pid: number): Promise<string[]> {
  try {
    let variables = await readFile(`/proc/${pid}/environ`, 'latin1');
    // It reads as empty for a moment while the process is starting another program.
    for (const wait of EXEC_WAITS_MS) {
      if (variables !== '') break;
      await sleep(wait);
      variables = await readFile(`/proc/${pid}/environ`, 'latin1');
    }
    return tagsIn(variables);
  } catch {
    return []; // It has ended, or is another user's.
  }
}
