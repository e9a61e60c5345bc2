import { explain } from '../../common/problem';
import type { RunEvent } from '../../engine/events';
import { logError } from '../log';
import type { Journal } from './journal';

/** Writes a run's journal through a full disk: what has happened anyway is written once there is room. */
export class Recorder {
  /** Why the last write failed; null once one has succeeded. */
  trouble: string | null = null;

  readonly #journal: Journal;
  readonly #requireSeat: () => void;
  readonly #owed: { events: RunEvent[]; at: number }[] = [];

  /** `requireSeat` throws if the journal is no longer this runner's to write. */
  constructor(journal: Journal, requireSeat: () => void) {
    this.#journal = journal;
    this.#requireSeat = requireSeat;
  }

  /** If it throws, the events did not happen. */
  write(events: RunEvent[], at: number): void {
    this.catchUp();
    this.#append(events, at);
  }

  /** For events that hold whether or not they can be written, such as a session's end or a stop. */
  writeOrOwe(events: RunEvent[], at: number): void {
    try {
      this.write(events, at);
    } catch (error) {
      logError(error);
      this.#owed.push({ events, at });
    }
  }

  /** Throws if something is still owed. */
  catchUp(): void {
    for (let entry; (entry = this.#owed[0]); this.#owed.shift()) {
      this.#append(entry.events, entry.at);
    }
  }

  #append(events: RunEvent[], at: number): void {
    try {
      this.#requireSeat();
      this.#journal.append(events, at);
      this.trouble = null;
    } catch (error) {
      this.trouble = explain(error);
      throw error;
    }
  }
}
