import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync } from 'node:fs';
import { readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Environment } from '../common/environment';
import { psTable, windowsTable } from './processes/command-tables';
import { LinuxTable } from './processes/linux-table';
import { withTag, type ProcessTable } from './processes/process-table';
import { ProcessTree, type ProcessOrigin } from './processes/process-tree';

/** A record is named after its tag, and has a line from before the launch and one from after. */
const RECORD_NAME = /^[0-9a-f-]{36}$/;
const RECORD = /^(?<clock>\S+) (?<from>\d+)\n(?:(?<pid>\d+) (?<to>\d+)\n)?/;

/** One launch in the ledger. */
export interface LedgerEntry {
  /** What to start the process with. */
  readonly env: Environment;
  /** The program and arguments to start it through, if any. */
  readonly through?: string[] | undefined;
  started(pid: number): void;
  /** Ends the process and all it started, and removes the entry. */
  end(interrupt?: () => void): Promise<void>;
}

/** Keeps a record of each running process, so that the next runner can end what a killed one left. */
export class ProcessLedger {
  readonly #folder: string;
  readonly #table: ProcessTable;
  readonly #liveTags = new Set<string>();

  constructor(folder: string, table: ProcessTable = tableFor(process.platform)) {
    this.#folder = folder;
    this.#table = table;
  }

  /** Call it just before starting a process, so that no moment of its life goes unrecorded. */
  enter(env: Environment): LedgerEntry {
    // One tick early, because systems round a process's start time in different ways.
    const origin: ProcessOrigin = { tag: randomUUID(), from: this.#table.now() - 1, root: null };
    this.#liveTags.add(origin.tag);
    this.#record(origin.tag, `${this.#table.clock} ${origin.from}`);
    return {
      env: withTag(env, origin.tag),
      through: this.#table.markingCommand?.(origin.tag),
      started: (pid) => {
        origin.root = { pid, to: this.#table.now() };
        this.#record(origin.tag, `${pid} ${origin.root.to}`);
      },
      end: async (interrupt) => {
        await new ProcessTree(this.#table, origin, { isOurChild: true }).end(interrupt);
        await this.#remove(origin.tag);
        this.#liveTags.delete(origin.tag);
      },
    };
  }

  /** Like `enter`, but with no record: if the runner is killed, the process is left to finish. */
  track(env: Environment): LedgerEntry {
    const origin: ProcessOrigin = { tag: randomUUID(), from: this.#table.now() - 1, root: null };
    return {
      env: withTag(env, origin.tag),
      started: (pid) => (origin.root = { pid, to: this.#table.now() }),
      // As with Ctrl+C, after which a hook that has put the user's changes aside brings them back.
      end: () =>
        new ProcessTree(this.#table, origin, { isOurChild: true }).end(undefined, 'SIGINT'),
    };
  }

  /** Ends what an earlier runner left running. */
  async endLeftovers(): Promise<void> {
    const names = await readdir(this.#folder).catch(() => []);
    const tags = names.filter((name) => RECORD_NAME.test(name) && !this.#liveTags.has(name));
    await Promise.all(
      tags.map(async (tag) => {
        await new ProcessTree(this.#table, await this.#read(tag), { isOurChild: false }).end();
        await this.#remove(tag);
      }),
    );
  }

  /** Of a record that is cut short, or is from before a reboot, only the tag can be trusted. */
  async #read(tag: string): Promise<ProcessOrigin> {
    const text = await readFile(join(this.#folder, tag), 'utf8').catch(() => '');
    const { clock, from, pid, to } = RECORD.exec(text)?.groups ?? {};
    if (clock !== this.#table.clock) return { tag, from: 0, root: null };
    return { tag, from: Number(from), root: pid ? { pid: Number(pid), to: Number(to) } : null };
  }

  #record(tag: string, line: string): void {
    try {
      mkdirSync(this.#folder, { recursive: true });
      appendFileSync(join(this.#folder, tag), `${line}\n`);
    } catch {
      // The record only matters after a crash, so a full disk need not stop the task.
    }
  }

  /** A record that stays behind is harmless: it matches no process. */
  async #remove(tag: string): Promise<void> {
    await rm(join(this.#folder, tag)).catch(() => undefined);
  }
}

export function tableFor(platform: NodeJS.Platform): ProcessTable {
  if (platform === 'linux') return new LinuxTable();
  return platform === 'win32' ? windowsTable : psTable;
}
