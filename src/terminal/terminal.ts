import { PtyLaunch, type Display, type Launch } from './launch';
import { Backlog, OUTPUT_CAP } from './log/backlog';
import { TextLog, type TextFollower } from './log/text-log';
import type { ProcessLedger } from './process-ledger';
import type { PtyCommand, ProcessExit, TerminalSize } from './pty/pty';
import { FULL_SCROLLBACK, Screen } from './screen/screen';
import { asLines, oscCommands } from './screen/sequences';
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

/** As much of a terminal as it takes to run programs. */
export type ProcessTerminal = Pick<Terminal, 'print' | 'spawn'>;

interface RunningProcess {
  launch: Launch;
  listeners: ProcessListeners;
  output: Backlog;
}

/** A full scrollback takes 2 MB, and hundreds of tasks may be live on other machines. The log has all. */
const MOST_WITH_FULL_SCROLLBACK = 40;
const SHORT_SCROLLBACK = 200;

let openTerminals = 0;

/** The terminal of one live task. Its processes run on it one after another. */
export class Terminal {
  readonly #ledger: ProcessLedger;
  readonly #log: TextLog;
  readonly #screen = new Screen(
    (reply) => this.#running?.launch.pty.write(reply),
    ++openTerminals > MOST_WITH_FULL_SCROLLBACK ? SHORT_SCROLLBACK : FULL_SCROLLBACK,
  );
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
  readonly #closeListeners = new Set<() => void>();

  /** The log file is appended to. It is capped, keeping its start and its end. */
  constructor({ logFile, ledger }: { logFile: string; ledger: ProcessLedger }) {
    this.#ledger = ledger;
    this.#log = new TextLog(logFile, this.#screen.transcript, (text) =>
      this.#running?.output.add(text),
    );
  }

  get size(): TerminalSize {
    return this.#screen.size;
  }

  /** Shows text of Plait's own. Control characters other than line breaks and tabs are spelled out. */
  print(text: string): void {
    if (!this.#isClosed) this.#show(this.#screen.freshRow() + asLines(text));
  }

  /** Throws a `Problem` if the program or the folder is missing. */
  spawn(command: PtyCommand, listeners: ProcessListeners = {}): TerminalProcess {
    const ledger = this.#ledger;
    return this.run((display) => new PtyLaunch(command, { ...display, ledger }), listeners);
  }

  /** Like `spawn`, for a process that the caller starts. */
  run(start: (display: Display) => Launch, listeners: ProcessListeners): TerminalProcess {
    if (this.#running || this.#closing) throw new Error('The terminal is busy or closed.');
    this.#finishText();
    const launch = start({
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

  onClose(listener: () => void): void {
    this.#closeListeners.add(listener);
  }

  /** Ends any process, saves the log, and tells viewers and followers. */
  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  async #close(): Promise<void> {
    await this.#lastProcess?.end();
    this.#isClosed = true;
    openTerminals--;
    for (const listener of this.#closeListeners) listener();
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
