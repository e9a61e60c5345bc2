import { explain } from '../common/problem';
import { Backlog, OUTPUT_CAP } from './log/backlog';
import { TextLog, type TextFollower } from './log/text-log';
import type { LedgerEntry, ProcessLedger } from './process-ledger';
import { openPty } from './pty/open-pty';
import type { PtyCommand, ProcessExit, Pty, TerminalSize } from './pty/pty';
import { Screen } from './screen/screen';
import { asLines, oscCommands, WholeSequences } from './screen/sequences';
import type { TerminalViewer } from './viewer-feed';
import { ViewerSet, type ViewerHandle } from './viewers';

export interface TerminalProcess {
  readonly pid: number;
  /**
   * Resolves once it has exited, its last output is in, and every process it started has been
   * ended too. `output` is its own output as plain text; a flood loses its middle.
   */
  readonly exited: Promise<ProcessExit & { output: string }>;
  /** Asks it to end, then kills it. */
  end(): Promise<void>;
}

export interface ProcessListeners {
  /** Its raw output, as it comes. */
  onOutput?(data: string): void;
  /** An operating system command (`ESC ] code ; payload`) in its output. */
  onOsc?(code: number, payload: string): void;
  /** What a viewer typed or pasted; never a reply, or a report of focus or the mouse. */
  onInput?(data: string): void;
}

interface RunningProcess {
  launch: PtyLaunch;
  listeners: ProcessListeners;
  output: Backlog;
}

/** The terminal of one live task. Its processes run on it one after another. */
export class Terminal {
  readonly #ledger: ProcessLedger;
  readonly #log: TextLog;
  readonly #screen = new Screen((reply) => this.#running?.launch.pty.write(reply));
  readonly #viewers = new ViewerSet(this.#screen, {
    input: (data, typed) => {
      this.#running?.launch.pty.write(data);
      if (typed !== '') this.#running?.listeners.onInput?.(typed);
    },
    resize: (size) => {
      if (this.#isClosed) return;
      this.#screen.resize(size);
      this.#running?.launch.pty.resize(size);
      this.#log.update();
    },
  });
  #running: RunningProcess | null = null;
  #lastProcess: TerminalProcess | null = null;
  #closing: Promise<void> | undefined;
  #isClosed = false;

  /** The log file is appended to. It is capped, keeping its start and its end. */
  constructor({ logFile, ledger }: { logFile: string; ledger: ProcessLedger }) {
    this.#ledger = ledger;
    this.#log = new TextLog(logFile, this.#screen.transcript, (text) =>
      this.#running?.output.add(text),
    );
  }

  /** Shows text of Plait's own. Control characters other than line breaks and tabs are spelled out. */
  print(text: string): void {
    if (!this.#isClosed) this.#show(this.#screen.freshRow() + asLines(text));
  }

  /** Throws a `Problem` if the program or the folder is missing. */
  spawn(command: PtyCommand, listeners: ProcessListeners = {}): TerminalProcess {
    if (this.#running || this.#closing) throw new Error('The terminal is busy or closed.');
    this.#finishText();
    const launch = new PtyLaunch(command, {
      ledger: this.#ledger,
      size: this.#screen.size,
      onOutput: (data) => {
        this.#show(data);
        listeners.onOutput?.(data);
        if (!listeners.onOsc) return;
        for (const { code, payload } of oscCommands(data)) listeners.onOsc(code, payload);
      },
      onWarning: (message) => this.print(message),
    });
    const running = (this.#running = { launch, listeners, output: new Backlog(OUTPUT_CAP) });
    const exited = launch.ended.then((exit) => ({ ...exit, output: this.#finish(running) }));
    return (this.#lastProcess = {
      get pid() {
        return launch.pty.pid;
      },
      exited,
      async end() {
        await Promise.all([launch.end(), exited]);
      },
    });
  }

  /** The viewer gets the exact screen, then what follows. It never slows the process. */
  attach(viewer: TerminalViewer): ViewerHandle {
    const attachment = this.#viewers.add(viewer);
    if (this.#isClosed) this.#viewers.end();
    return attachment;
  }

  /** The follower gets all plain text so far, then the rest line by line. */
  followText(follower: TextFollower): { detach(): void } {
    return this.#log.follow(follower);
  }

  /** The whole log as plain text, down to what is on the screen now. */
  text(): Promise<string> {
    return this.#log.text();
  }

  /** Ends any process, saves the log, and tells viewers and followers. */
  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  async #close(): Promise<void> {
    await this.#lastProcess?.end();
    this.#isClosed = true;
    await this.#log.close();
    this.#viewers.end();
  }

  #show(data: string): void {
    this.#screen.write(data);
    this.#viewers.push(data);
    this.#log.update();
  }

  #finishText(): void {
    this.#screen.transcript.finishScreen();
    this.#log.update();
  }

  /** Readies the screen for the next process, and returns this one's output. */
  #finish(running: RunningProcess): string {
    this.#show(this.#screen.resetModes());
    this.#show(this.#screen.freshRow());
    this.#finishText();
    this.#running = null;
    return running.output.take();
  }
}

const CTRL_C = '\x03';
/** These would make a program disregard the real size of its terminal. */
const SIZE_VARIABLES = ['COLUMNS', 'LINES'];

interface PtyLaunchOptions {
  ledger: ProcessLedger;
  size: TerminalSize;
  /** Gets no escape sequence in parts. */
  onOutput(data: string): void;
  onWarning(message: string): void;
}

/** One process on a pseudo-terminal, from its start until all that it started has ended. */
class PtyLaunch {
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
        options.onOutput(sequences.next(data));
      });
    } catch (error) {
      void this.#endProcessTree();
      throw error;
    }
    this.#recordPid();
    this.ended = this.pty.exited.finally(() => (this.#ending ??= this.#endProcessTree()));
  }

  async end(): Promise<void> {
    await (this.#ending ??= this.#endProcessTree(() => this.pty.write(CTRL_C)));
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
