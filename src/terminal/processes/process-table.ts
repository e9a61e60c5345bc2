import type { Environment } from '../../common/environment';
import { orElse } from '../../common/or-else';

export interface ProcessInfo {
  pid: number;
  parent: number;
  /** The process under which it is still listed after its parent has gone: its session's leader. */
  leader: number;
  /** On the table's clock. With the pid, this names one process for good. */
  started: number;
  tags: string[];
  /** Stands for its latest tag, and outlasts its variables. See limit-mark.ts. */
  mark?: string | undefined;
}

/** The system's list of live processes. */
export interface ProcessTable {
  /** Times are comparable only between tables whose clocks have the same name. */
  readonly clock: string;
  now(): number;
  /** At least all that started at `since` or later, which is just before `firstPid` did. */
  list(since: number, firstPid: number | null): Promise<ProcessInfo[]>;
  /** The words to put before a command so that it gets the tag's mark. */
  markingCommand?(tag: string): string[];
}

/** Marks every descendant of a process, however it detaches, unless it clears its environment. */
const VARIABLE = 'PLAIT_PROCESS_TAGS';
const ASSIGNMENT = new RegExp(`(?:^|[\\0 ])${VARIABLE}=([\\w,-]*)`);

/** Adds to the tags already there, so that a Plait inside a task hides nothing from the outer one. */
export function withTag(env: Environment, tag: string): Environment {
  const tags = [process.env[VARIABLE], env[VARIABLE], tag].flatMap(
    (list) => list?.split(',') ?? [],
  );
  return { ...env, [VARIABLE]: [...new Set(tags)].join(',') };
}

/** The tags in a listing of variables that are separated by NUL or by spaces. */
export function tagsIn(variables: string): string[] {
  return ASSIGNMENT.exec(variables)?.[1]?.split(',') ?? [];
}

/** False if the process is gone, or is another user's. */
export function sendSignal(pid: number, signal: NodeJS.Signals): boolean {
  return orElse(() => process.kill(pid, signal), false);
}
