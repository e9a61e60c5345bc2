import type { Socket } from 'node:net';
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

/** node-pty's own object behind a terminal. No public method tells of the exit, or frees it all. */
interface Agent {
  /** Set once the process has exited, or could not start. */
  exitCode: number | undefined;
  inSocket: Socket;
  outSocket: Socket;
  _conoutSocketWorker: { dispose(): void };
  _$onProcessExit(code: number): void;
}

/** After the exit, a process that was left behind may keep the console open, or even write on. */
const QUIET_MS = 1000;
const LAST_OUTPUT_MS = 5000;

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
      // With Windows' own, each process that exits by itself would leave a console host behind.
      useConptyDll: true,
    });
    this.#pty.onData((data) => {
      void onOutput(data);
      takeTurns(this.#pty, data.length);
    });
    const agent = (this.#pty as unknown as { _agent: Agent })._agent;
    // The console can be gone before that is known; the exit says what happened.
    agent.inSocket.on('error', () => undefined);
    this.exited = exitOf(this.#pty, agent).finally(() => {
      this.#running = false;
      agent.inSocket.destroy();
      agent.outSocket.destroy();
      agent._conoutSocketWorker.dispose();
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

/** node-pty's `onExit` says only that the output has ended, which may be before the exit or never. */
async function exitOf(pty: IPty, agent: Agent): Promise<ProcessExit> {
  const closed = new Promise<unknown>((resolve) => pty.onExit(resolve));
  const code = await new Promise<number>((resolve) => {
    const record = agent._$onProcessExit.bind(agent);
    agent._$onProcessExit = (exitCode) => {
      record(exitCode);
      resolve(exitCode);
    };
    void closed.then(() => agent.exitCode !== undefined && resolve(agent.exitCode));
  });
  const timers: NodeJS.Timeout[] = [];
  await new Promise((resolve) => {
    const quiet = setTimeout(resolve, QUIET_MS);
    timers.push(quiet, setTimeout(resolve, LAST_OUTPUT_MS));
    pty.onData(() => quiet.refresh());
    void closed.then(resolve);
  });
  timers.forEach(clearTimeout);
  return { code, signal: null };
}
