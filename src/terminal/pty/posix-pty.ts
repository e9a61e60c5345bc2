import { closeSync, constants, openSync, readSync, writeSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { ReadStream } from 'node:tty';
import * as nodePty from 'node-pty';
import { sendSignal } from '../processes/process-table';
import {
  takeTurns,
  TERMINAL_TYPE,
  type OutputListener,
  type PtyCommand,
  type ProcessExit,
  type Pty,
  type TerminalSize,
} from './pty';

interface Binding {
  fork(
    file: string,
    args: string[],
    env: string[],
    cwd: string,
    columns: number,
    rows: number,
    uid: number,
    gid: number,
    utf8: boolean,
    macHelper: string,
    onExit: (code: number, signal: number) => void,
  ): { fd: number; pid: number; pty: string };
  resize(fd: number, columns: number, rows: number, width: number, height: number): void;
}

const { native } = nodePty as unknown as { native: Binding };
/** Resolved at the start, because an update removes Plait's folder while the runner may have work. */
const PREBUILDS = join(dirname(require.resolve('node-pty/package.json')), 'prebuilds');
const SAME_USER = -1;
/** Far more than a terminal buffers. It matters only while a surviving child keeps writing. */
const MAX_LAST_OUTPUT = 1024 * 1024;
/** Input for a program that does not read is dropped past this. */
const MAX_UNREAD_INPUT = 4 * 1024 * 1024;
const INPUT_RETRY_MS = 2;

/**
 * Uses node-pty's native binding directly, because its JavaScript wrapper loses output. That stops
 * reading at the hang-up or 200 ms after the exit, whatever is still buffered.
 */
export class PosixPty implements Pty {
  readonly pid: number;
  readonly exited: Promise<ProcessExit>;
  readonly #fd: number;
  readonly #stream: ReadStream;
  readonly #decoder = new StringDecoder('utf8');
  readonly #onOutput: OutputListener;
  #unreadInput = Buffer.alloc(0);
  #running = true;

  constructor(command: PtyCommand, size: TerminalSize, onOutput: OutputListener) {
    let onExit: (exit: ProcessExit) => void;
    const exit = new Promise<ProcessExit>((resolve) => (onExit = resolve));
    const child = fork(command, size, (code, signal) =>
      onExit(signal === 0 ? { code, signal: null } : { code: null, signal }),
    );
    this.pid = child.pid;
    this.#fd = child.fd;
    this.#onOutput = onOutput;
    // Linux hangs up once nobody has the child's side open, which would end a command that
    // redirects all three of its streams.
    const childSide =
      process.platform === 'linux'
        ? openSync(child.pty, constants.O_RDWR | constants.O_NOCTTY)
        : null;
    this.#stream = new ReadStream(child.fd)
      .on('data', (bytes: Buffer) => {
        const caughtUp = onOutput(this.#decoder.write(bytes));
        if (caughtUp) {
          this.#stream.pause();
          void caughtUp.then(() => this.#stream.resume());
        } else takeTurns(this.#stream, bytes.length);
      })
      .on('error', () => undefined); // A hang-up; the exit says what happened.
    this.exited = exit.finally(() => {
      this.#running = false;
      this.#readLastOutput();
      this.#stream.destroy();
      if (childSide !== null) closeSync(childSide);
    });
  }

  write(data: string): void {
    if (this.#unreadInput.length > MAX_UNREAD_INPUT) return;
    const wasIdle = this.#unreadInput.length === 0;
    this.#unreadInput = Buffer.concat([this.#unreadInput, Buffer.from(data)]);
    if (wasIdle) this.#sendInput();
  }

  resize({ columns, rows }: TerminalSize): void {
    if (!this.#stream.destroyed) native.resize(this.#fd, columns, rows, 0, 0);
  }

  kill(): void {
    if (!this.#running) return;
    sendSignal(this.pid, 'SIGKILL');
    this.#stream.destroy();
  }

  #sendInput(): void {
    // The descriptor's number may belong to another file by now.
    if (this.#stream.destroyed) return;
    try {
      this.#unreadInput = this.#unreadInput.subarray(writeSync(this.#fd, this.#unreadInput));
    } catch {
      // The terminal is full, or about to close.
    }
    if (this.#unreadInput.length > 0) setTimeout(() => this.#sendInput(), INPUT_RETRY_MS);
  }

  #readLastOutput(): void {
    while (this.#stream.read() !== null); // Emits what the stream holds as `data`.
    const buffer = Buffer.allocUnsafe(4096);
    for (let total = 0; total < MAX_LAST_OUTPUT;) {
      const length = this.#readNow(buffer);
      if (length === 0) break;
      total += length;
      void this.#onOutput(this.#decoder.write(buffer.subarray(0, length)));
    }
    void this.#onOutput(this.#decoder.end());
  }

  #readNow(buffer: Buffer): number {
    try {
      return this.#stream.destroyed ? 0 : readSync(this.#fd, buffer);
    } catch {
      return 0; // An empty terminal is reported as an error.
    }
  }
}

function fork(
  { file, args, cwd, env }: PtyCommand,
  { columns, rows }: TerminalSize,
  onExit: (code: number, signal: number) => void,
): ReturnType<Binding['fork']> {
  const variables = Object.entries({ ...env, PWD: cwd, TERM: TERMINAL_TYPE });
  return native.fork(
    file,
    args,
    variables.map(([name, value]) => `${name}=${value}`),
    cwd,
    columns,
    rows,
    SAME_USER,
    SAME_USER,
    true,
    join(PREBUILDS, `darwin-${process.arch}`, 'spawn-helper'),
    onExit,
  );
}
