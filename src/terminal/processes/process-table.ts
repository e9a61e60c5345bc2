export interface ProcessInfo {
  pid: number;
  parent: number;
  /** The process under which it is still listed after its parent has gone: its session's leader. */
  leader: number;
  /** On the table's clock. With the pid, this names one process for good. */
  started: number;
  tags: string[];
}

/** The system's list of live processes. */
export interface ProcessTable {
  /** Times are comparable only between tables whose clocks have the same name. */
  readonly clock: string;
  now(): number;
  /** At least all that started at `since` or later, which is just before `firstPid` did. */
  list(since: number, firstPid: number | null): Promise<ProcessInfo[]>;
}
