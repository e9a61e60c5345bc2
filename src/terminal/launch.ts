import { explain } from '../common/problem';
import { pressCtrlC } from './interrupt';
import type { LedgerEntry, ProcessLedger } from './process-ledger';
import { openPty } from './pty/open-pty';
import type { OutputListener, ProcessExit, Pty, PtyCommand, TerminalSize } from './pty/pty';
import { WholeSequences } from './screen/sequences';

/** These would make a program disregard the real size of its terminal. */
const SIZE_VARIABLES = ['COLUMNS', 'LINES'];

/** A process that a terminal shows, wherever it runs. */
export interface Launch {
  readonly pty: Pick<Pty, 'pid' | 'write' | 'resize'>;
  /** Resolves once all that it started has ended too. */
  readonly ended: Promise<ProcessExit>;
  end(): Promise<void>;
}

/** What a terminal gives a process. */
export interface Display {
  size: TerminalSize;
  /** Gets no escape sequence in parts. */
  onOutput: OutputListener;
  onWarning(message: string): void;
}

type PtyLaunchOptions = Display & { ledger: ProcessLedger };

/** One process on a pseudo-terminal, from its start until all that it started has ended. */
export class PtyLaunch implements Launch {
  readonly pty: Pty;
  readonly ended: Promise<ProcessExit>;
  readonly #entry: LedgerEntry;
  readonly #options: PtyLaunchOptions;
  #recordedPid = 0;
  #ending: Promise<void> | undefined;

  constructor(command: PtyCommand, options: PtyLaunchOptions) {
    const variables = Object.entries(command.env).filter(
      ([name]) => !SIZE_VARIABLES.includes(name),
    );
    const sequences = new WholeSequences();
    this.#options = options;
    this.#entry = options.ledger.enter(Object.fromEntries(variables));
    try {
      const { env, through } = this.#entry;
      this.pty = openPty({ ...command, env, through }, options.size, (data) => {
        this.#recordPid();
        return options.onOutput(sequences.next(data));
      });
    } catch (error) {
      void this.#endProcessTree();
      throw error;
    }
    this.#recordPid();
    this.ended = this.pty.exited.finally(() => (this.#ending ??= this.#endProcessTree()));
  }

  async end(): Promise<void> {
    await (this.#ending ??= this.#endProcessTree(
      () => void pressCtrlC((keys) => this.pty.write(keys)),
    ));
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

  async #endProcessTree(interrupt?: () => void): Promise<void> {
    try {
      await this.#entry.end(interrupt);
    } catch (error) {
      this.#options.onWarning(`Plait could not look for processes left running: ${explain(error)}`);
    }
  }
}
