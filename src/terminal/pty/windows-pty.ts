import { spawn, type IPty } from 'node-pty';
import { windowsArguments } from '../shell';
import {
  takeTurns,
  TERMINAL_TYPE,
  type OutputListener,
  type PtyCommand,
  type ProcessExit,
  type Pty,
  type TerminalSize,
} from './pty';

export class WindowsPty implements Pty {
  readonly exited: Promise<ProcessExit>;
  readonly #pty: IPty;
  #running = true;

  constructor({ file, args, cwd, env }: PtyCommand, size: TerminalSize, onOutput: OutputListener) {
    this.#pty = spawn(file, windowsArguments(args), {
      name: TERMINAL_TYPE,
      cols: size.columns,
      rows: size.rows,
      cwd,
      env,
    });
    this.#pty.onData((data) => {
      void onOutput(data);
      takeTurns(this.#pty, data.length);
    });
    this.exited = new Promise((resolve) => {
      this.#pty.onExit(({ exitCode }) => {
        this.#running = false;
        resolve({ code: exitCode, signal: null });
      });
    });
  }

  /** 0 until the console has connected. */
  get pid(): number {
    return this.#pty.pid;
  }

  write(data: string): void {
    if (this.#running) this.#pty.write(data);
  }

  resize({ columns, rows }: TerminalSize): void {
    try {
      this.#pty.resize(columns, rows);
    } catch {
      // It throws from the moment of the exit, which is reported only later.
    }
  }

  kill(): void {
    if (this.#running) this.#pty.kill();
  }
}
