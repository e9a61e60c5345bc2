import { explain } from '../common/problem';
import type { RunEvent } from '../engine/events';
import { logError } from './log';
import type { Journal } from '../journal/journal';

/** Writes a run's journal through a full disk: what has happened anyway is written once there is room. */
export class Recorder {
  /** Why the last write failed; null once one has succeeded. */
  trouble: string | null = null;

  readonly #journal: Journal;
  readonly #requireLock: () => void;
  readonly #pending: { events: RunEvent[]; at: number }[] = [];

  /** `requireLock` throws if the journal is no longer this runner's to write. */
  constructor(journal: Journal, requireLock: () => void) {
    this.#journal = journal;
    this.#requireLock = requireLock;
  }

  /** If it throws, the events did not happen. */
  write(events: RunEvent[], at: number): void {
    this.catchUp();
    this.#append(events, at);
  }

  /** For events that hold whether or not they can be written, such as a session's end or a stop. */
  writeOrQueue(events: RunEvent[], at: number): void {
    try {
      this.write(events, at);
    } catch (error) {
      logError(error);
      this.#pending.push({ events, at });
    }
  }

  /** Throws if something is still unwritten. */
  catchUp(): void {
    for (let entry; (entry = this.#pending[0]); this.#pending.shift()) {
      this.#append(entry.events, entry.at);
    }
  }

  /** The last chance to write what is pending, and to repair a file that was cut. */
  close(): void {
    this.#requireLock();
    this.#journal.repair();
    this.catchUp();
  }

  #append(events: RunEvent[], at: number): void {
    try {
      this.#requireLock();
      this.#journal.append(events, at);
      this.trouble = null;
    } catch (error) {
      this.trouble = explain(error);
      throw error;
    }
  }
}
