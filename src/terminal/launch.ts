import { explain } from '../common/problem';
import type { LedgerEntry, ProcessLedger } from './process-ledger';
import { openPty } from './pty/open-pty';
import type { Command, Exit, Pty, Size } from './pty/pty';
import { WholeSequences } from './screen/sequences';

const CTRL_C = '\x03';
/** These would make a program disregard the real size of its terminal. */
const SIZE_VARIABLES = ['COLUMNS', 'LINES'];

interface LaunchOptions {
  ledger: ProcessLedger;
  size: Size;
  /** Gets no escape sequence in parts. */
  onOutput(data: string): void;
  onWarning(message: string): void;
}

/** One process on a pseudo-terminal, from its start until all that it started has ended. */
export class Launch {
  readonly pty: Pty;
  readonly ended: Promise<Exit>;
  readonly #entry: LedgerEntry;
  readonly #options: LaunchOptions;
  #recordedPid = 0;
  #ending: Promise<void> | undefined;

  constructor(command: Command, options: LaunchOptions) {
    const variables = Object.entries(command.env).filter(
      ([name]) => !SIZE_VARIABLES.includes(name),
    );
    const sequences = new WholeSequences();
    this.#options = options;
    this.#entry = options.ledger.enter(Object.fromEntries(variables));
    try {
      this.pty = openPty({ ...command, env: this.#entry.env }, options.size, (data) => {
        this.#recordPid();
        options.onOutput(sequences.next(data));
      });
    } catch (error) {
      void this.#endFamily();
      throw error;
    }
    this.#recordPid();
    this.ended = this.pty.exited.finally(() => (this.#ending ??= this.#endFamily()));
  }

  async end(): Promise<void> {
    await (this.#ending ??= this.#endFamily(() => this.pty.write(CTRL_C)));
    // The process is gone by now, unless it could not be listed or signalled.
    const lastResort = setTimeout(() => this.pty.kill(), 1000);
    await this.ended;
    clearTimeout(lastResort);
  }

  /** On Windows the pid is known only once the console has drawn something. */
  #recordPid(): void {
    if (this.pty.pid === this.#recordedPid) return;
    this.#recordedPid = this.pty.pid;
    this.#entry.started(this.pty.pid);
  }

  async #endFamily(interrupt?: () => void): Promise<void> {
    try {
      await this.#entry.end(interrupt);
    } catch (error) {
      this.#options.onWarning(`Plait could not look for processes left running: ${explain(error)}`);
    }
  }
}
