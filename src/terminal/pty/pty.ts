import type { Environment } from '../../common/environment';

export const TERMINAL_TYPE = 'xterm-256color';

export interface PtyCommand {
  file: string;
  args: string[];
  cwd: string;
  env: Environment;
}

export interface TerminalSize {
  columns: number;
  rows: number;
}

/** `code` is null when a signal ended the process. */
export interface ProcessExit {
  code: number | null;
  signal: number | null;
}

/** If it returns a promise, nothing more is read until that resolves. Windows reads on. */
export type OutputListener = (data: string) => void | Promise<void>;

/** A process on a pseudo-terminal. Once it has exited, the methods do nothing. */
export interface Pty {
  readonly pid: number;
  /** Resolves after the last output has been delivered. */
  readonly exited: Promise<ProcessExit>;
  write(data: string): void;
  resize(size: TerminalSize): void;
  /** Closes the terminal and kills the process itself. */
  kill(): void;
}

/** The end of a sentence that begins with the program. */
export function describeExit({ code, signal }: ProcessExit): string {
  return signal ? `was ended by signal ${signal}` : `exited with code ${code ?? 'unknown'}`;
}

interface Pausable {
  pause(): unknown;
  resume(): unknown;
}

/** A read this long suggests that more is waiting; an echoed key is far shorter. */
const BUSY_READ = 512;

const waiting = new Set<Pausable>();

/**
 * Makes busy terminals take turns, one for each round of the event loop. However many of them
 * flood, all other work then waits for about one read at a time.
 */
export function takeTurns(source: Pausable, lengthRead: number): void {
  if (lengthRead < BUSY_READ) return;
  source.pause();
  if (waiting.size === 0) setImmediate(resumeNext);
  waiting.add(source);
}

function resumeNext(): void {
  const [next] = waiting;
  if (!next) return;
  waiting.delete(next);
  if (waiting.size > 0) setImmediate(resumeNext);
  next.resume();
}
