import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { safeName } from '../common/safe-name';
import type { RunEvent } from '../engine/events';
import type { Run } from '../engine/model';
import type { RunHeader } from '../plan/spec';
import { damagedJournal, Journal } from './journal';

export interface StoredRun {
  folder: RunFolder;
  journal: Journal;
  run: Run;
  /** When a runner last wrote its journal or had it at work, as of when it was opened. */
  lastAtWork: number;
}

const RUNS_WITH_LOGS = 10;

/** The files of one run: `<runs>/<workflow>/<run number>/`. */
export class RunFolder {
  readonly runNumber: number;
  readonly #path: string;
  readonly #journalFile: string;

  constructor(workflowFolder: string, runNumber: number) {
    this.runNumber = runNumber;
    this.#path = join(workflowFolder, String(runNumber));
    this.#journalFile = join(this.#path, 'journal.jsonl');
  }

  create(header: RunHeader, events: RunEvent[]): StoredRun {
    mkdirSync(join(this.#path, 'logs'), { recursive: true, mode: 0o700 });
    Journal.create(this.#journalFile, header, events);
    const stored = this.open();
    if (!stored) throw new Error(`${this.#journalFile} vanished as it was written.`);
    return stored;
  }

  /** Null if it has no journal. */
  open(): StoredRun | null {
    if (!existsSync(this.#journalFile)) return null;
    const opened = Journal.open(this.#journalFile);
    // The first line is written whole or not at all, so this is no run that was cut short.
    if (!opened) throw damagedJournal(`at line 1 of ${this.#journalFile}`);
    const { journal, run, lastEntryAt } = opened;
    // The file system's clock may be behind.
    const lastAtWork = Math.max(lastEntryAt, Math.round(statSync(this.#journalFile).mtimeMs));
    return { folder: this, journal, run, lastAtWork };
  }

  /** A task may work for hours without an event, so the journal's time stamp is kept fresh. */
  markAtWork(now: number): void {
    utimesSync(this.#journalFile, now / 1000, now / 1000);
  }

  /** Throws if a task has left a log here: the journal that it lacks was then deleted. */
  requireNeverBegan(): void {
    const logs = join(this.#path, 'logs');
    if (!existsSync(logs) || readdirSync(logs).length === 0) return;
    throw damagedJournal(`(${this.#journalFile} is missing)`);
  }

  /** Notes that its branches are gone, so that `clean` need never read its journal again. */
  markCleaned(baseBranch: string | null): Promise<void> {
    return writeFile(join(this.#path, 'cleaned'), baseBranch ?? '');
  }

  unmarkCleaned(): Promise<void> {
    return rm(join(this.#path, 'cleaned'), { force: true });
  }

  /** Null unless it is marked as cleaned. */
  cleanedFrom(): { baseBranch: string | null } | null {
    const file = join(this.#path, 'cleaned');
    return existsSync(file) ? { baseBranch: readFileSync(file, 'utf8') || null } : null;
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
export function runFoldersIn(workflowFolder: string): RunFolder[] {
  return subfolders(workflowFolder)
    .filter((name) => /^\d+$/.test(name))
    .map((name) => new RunFolder(workflowFolder, Number(name)))
    .sort((a, b) => b.runNumber - a.runNumber);
}

export async function dropOldLogs(workflowFolder: string): Promise<void> {
  for (const folder of runFoldersIn(workflowFolder).slice(RUNS_WITH_LOGS)) await folder.dropLogs();
}

/** Reads only that one, however many came before. An earlier run never stands in for a lost one. */
export function openLatestRun(workflowFolder: string): StoredRun | null {
  const withoutJournal: RunFolder[] = [];
  for (const folder of runFoldersIn(workflowFolder)) {
    const stored = folder.open();
    if (stored) {
      for (const later of withoutJournal) later.requireNeverBegan();
      return stored;
    }
    withoutJournal.push(folder);
  }
  return null;
}
