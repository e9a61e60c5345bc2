// What a worker's processes have of the runner's: the task's terminal, and its MCP servers.
import { spawn, type ChildProcess } from 'node:child_process';
import type { ToolServer } from '../../agents/agent';
import type { Environment } from '../../common/environment';
import type { Display } from '../../terminal/launch';
import type { ProcessExit } from '../../terminal/pty/pty';
import type { Terminal, TerminalProcess } from '../../terminal/terminal';
import type { RunnerHandlers, RunnerParams } from './messages';
import type { Worker } from './worker';

const MOST_SERVERS = 4;
const MAX_UNREAD_BYTES = 16 * 2 ** 20;

/** Shows a worker's processes, one after another. */
export class TerminalRelay {
  readonly #worker: Worker;
  readonly #terminal: Terminal;
  readonly #abort: () => void;
  #running: { display: Display; process: TerminalProcess; exit(exit: ProcessExit): void } | null =
    null;

  constructor(worker: Worker, terminal: Terminal, abort: () => void) {
    this.#worker = worker;
    this.#terminal = terminal;
    this.#abort = abort;
    worker.tell('resize', terminal.size);
  }

  handlers(): Pick<RunnerHandlers, 'print' | 'spawned' | 'output' | 'exited'> {
    return {
      print: ({ text }) => this.#terminal.print(text),
      spawned: () => this.#show(),
      output: ({ data }) => this.#running?.display.onOutput(data),
      exited: (exit) => this.end(exit),
    };
  }

  /** Frees the terminal, and returns the process's output. */
  async end(exit: ProcessExit = { code: null, signal: null }): Promise<string> {
    const running = this.#running;
    this.#running = null;
    running?.exit(exit);
    return (await running?.process.exited)?.output ?? '';
  }

  #show(): void {
    const worker = this.#worker;
    let exit: (exit: ProcessExit) => void = () => undefined;
    const ended = new Promise<ProcessExit>((resolve) => (exit = resolve));
    let shown: Display | undefined;
    const process = this.#terminal.run(
      (display) => {
        shown = display;
        worker.tell('resize', display.size);
        return {
          ended,
          pty: {
            pid: 0,
            write: (data) => worker.tell('input', { data, typed: false }),
            resize: (size) => worker.tell('resize', size),
          },
          end: () => (this.#abort(), ended.then(() => undefined)),
        };
      },
      { onInput: (data) => worker.tell('input', { data, typed: true }) },
    );
    if (shown) this.#running = { display: shown, process, exit };
  }
}

/** Runs a session's MCP servers on this machine. A worker can only name one of them. */
export class ToolRelay {
  readonly #worker: Worker;
  readonly #servers: readonly ToolServer[];
  readonly #place: { cwd: string; env: Environment };
  readonly #running = new Map<number, ChildProcess>();

  constructor(
    worker: Worker,
    servers: readonly ToolServer[],
    place: { cwd: string; env: Environment },
  ) {
    this.#worker = worker;
    this.#servers = servers;
    this.#place = place;
  }

  receive({ server, id, data }: RunnerParams<'toolData'>): void {
    if (data === null) return void this.#running.get(id)?.stdin?.end();
    const stdin = (this.#running.get(id) ?? this.#start(server, id))?.stdin;
    if (stdin && stdin.writableLength < MAX_UNREAD_BYTES) stdin.write(Buffer.from(data, 'base64'));
    else this.#worker.tell('toolData', { id, data: null });
  }

  /** A server ends with its input, after it has finished a change that is under way. */
  close(): void {
    for (const child of this.#running.values()) child.stdin?.end();
  }

  #start(name: string, id: number): ChildProcess | null {
    const server = this.#servers.find((it) => it.name === name);
    if (!server || this.#running.size >= MOST_SERVERS) return null;
    const send = (data: string | null): void => this.#worker.tell('toolData', { id, data });
    const { cwd, env } = this.#place;
    const child = spawn(server.command, server.args, {
      cwd,
      env: { ...env, ...server.env },
      stdio: ['pipe', 'pipe', 'ignore'],
      windowsHide: true,
    });
    child.stdin.on('error', () => undefined);
    child.stdout.on('data', (bytes: Buffer) => send(bytes.toString('base64')));
    child
      .on('error', () => undefined)
      .on('close', () => {
        this.#running.delete(id);
        send(null);
      });
    this.#running.set(id, child);
    return child;
  }
}
