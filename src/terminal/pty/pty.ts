import type { Environment } from '../../common/environment';

export const TERMINAL_TYPE = 'xterm-256color';

export interface Command {
  file: string;
  args: string[];
  cwd: string;
  env: Environment;
}

export interface Size {
  columns: number;
  rows: number;
}

/** `code` is null when a signal ended the process. */
export interface Exit {
  code: number | null;
  signal: number | null;
}

/** A process on a pseudo-terminal. Once it has exited, the methods do nothing. */
export interface Pty {
  readonly pid: number;
  /** Resolves after the last output has been delivered. */
  readonly exited: Promise<Exit>;
  write(data: string): void;
  resize(size: Size): void;
  /** Closes the terminal and kills the process itself. */
  kill(): void;
}

/** The end of a sentence that begins with the program. */
export function describeExit({ code, signal }: Exit): string {
  return signal ? `was ended by signal ${signal}` : `exited with code ${code ?? 'unknown'}`;
}
