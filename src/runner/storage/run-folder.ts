import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { safeName } from '../../common/safe-name';
import type { Origin, RunEvent } from '../../engine/events';
import type { Run } from '../../engine/run';
import { Journal } from './journal';

export interface StoredRun {
  folder: RunFolder;
  journal: Journal;
  run: Run;
}

const RUNS_WITH_LOGS = 10;

/** The files of one run: `<runs>/<workflow>/<run number>/`. */
export class RunFolder {
  readonly #path: string;
  readonly #journalFile: string;

  constructor(workflowFolder: string, runNumber: number) {
    this.#path = join(workflowFolder, String(runNumber));
    this.#journalFile = join(this.#path, 'journal.jsonl');
  }

  create(origin: Origin, events: RunEvent[]): StoredRun {
    mkdirSync(join(this.#path, 'logs'), { recursive: true, mode: 0o700 });
    Journal.create(this.#journalFile, origin, events);
    const stored = this.open();
    if (!stored) throw new Error(`${this.#journalFile} vanished as it was written.`);
    return stored;
  }

  /** Null if the run never began. */
  open(): StoredRun | null {
    const opened = existsSync(this.#journalFile) ? Journal.open(this.#journalFile) : null;
    return opened && { folder: this, ...opened };
  }

  logFile(task: string): string {
    return join(this.#path, 'logs', `${safeName(task)}.log`);
  }

  sessionFolder(name: string): string {
    return join(this.#path, 'sessions', safeName(name));
  }

  /** Leaves the journal, which has the run's history and each task's last message. */
  async dropLogs(): Promise<void> {
    for (const name of ['logs', 'sessions']) {
      await rm(join(this.#path, name), { recursive: true, force: true });
    }
  }
}

export function subfolders(folder: string): string[] {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => name);
}

/** Newest first. */
export function runNumbersIn(workflowFolder: string): number[] {
  return subfolders(workflowFolder)
    .filter((name) => /^\d+$/.test(name))
    .map(Number)
    .sort((a, b) => b - a);
}

export async function dropOldLogs(workflowFolder: string): Promise<void> {
  for (const runNumber of runNumbersIn(workflowFolder).slice(RUNS_WITH_LOGS)) {
    await new RunFolder(workflowFolder, runNumber).dropLogs();
  }
}

/** Reads only that one, however many came before. */
export function openLatestRun(workflowFolder: string): StoredRun | null {
  for (const runNumber of runNumbersIn(workflowFolder)) {
    const stored = new RunFolder(workflowFolder, runNumber).open();
    if (stored) return stored;
  }
  return null;
}
