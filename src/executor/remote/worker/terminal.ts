import { setTimeout as delay } from 'node:timers/promises';
import { PtyLaunch } from '../../../terminal/launch';
import type { ProcessLedger } from '../../../terminal/process-ledger';
import type { PtyCommand, TerminalSize } from '../../../terminal/pty/pty';
import { oscCommands } from '../../../terminal/screen/sequences';
import type {
  ProcessListeners,
  ProcessTerminal,
  TerminalProcess,
} from '../../../terminal/terminal';
import type { Channel } from '../channel';

/** With more output under way than this, the process waits for the runner. */
const MOST_UNANSWERED = 64;
/** In characters. One runner draws the terminals of all workers, and a faster flood would hold up keys. */
const FLOOD_PER_MS = 1024;

/** Runs processes on pseudo-terminals here. The screen and the log are the runner's. */
export class RelayedTerminal implements ProcessTerminal {
  readonly #channel: Channel;
  readonly #ledger: ProcessLedger;
  #size: TerminalSize = { columns: 80, rows: 24 };
  #running: { launch: PtyLaunch; listeners: ProcessListeners } | null = null;

  constructor(channel: Channel, ledger: ProcessLedger) {
    this.#channel = channel;
    this.#ledger = ledger;
  }

  print(text: string): void {
    this.#channel.tell('print', { text });
  }

  spawn(command: PtyCommand, listeners: ProcessListeners = {}): TerminalProcess {
    let unanswered = 0;
    const launch = new PtyLaunch(command, {
      ledger: this.#ledger,
      size: this.#size,
      onWarning: (message) => this.print(message),
      onOutput: (data) => {
        listeners.onOutput?.(data);
        for (const { code, payload } of listeners.onOsc ? oscCommands(data) : []) {
          listeners.onOsc?.(code, payload);
        }
        const answered = (): void => {
          unanswered--;
        };
        const shown = this.#channel.call('output', { data }).then(answered, answered);
        if (++unanswered > MOST_UNANSWERED) return shown;
        return data.length < FLOOD_PER_MS / 2 ? undefined : delay(data.length / FLOOD_PER_MS);
      },
    });
    this.#channel.tell('spawned', {});
    this.#running = { launch, listeners };
    const exited = launch.ended.then(async (exit) => {
      this.#running = null;
      return { ...exit, output: String(await this.#channel.call('exited', exit).catch(() => '')) };
    });
    const end = async (): Promise<void> => {
      await Promise.all([launch.end(), exited]);
    };
    return { pid: launch.pty.pid, exited, end };
  }

  /** Typed input has been written already, with whatever else came with it. */
  input({ data, typed }: { data: string; typed: boolean }): void {
    if (typed) this.#running?.listeners.onInput?.(data);
    else this.#running?.launch.pty.write(data);
  }

  resize(size: TerminalSize): void {
    this.#size = size;
    this.#running?.launch.pty.resize(size);
  }
}
