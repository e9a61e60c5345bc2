import { rm } from 'node:fs/promises';
import type { Session } from '../agents/agent';
import { locateAgent } from '../agents/locate';
import { agentNotFound, agents } from '../agents/registry';
import { NO_USAGE } from '../common/usage';
import { shorten, singleSpaced } from '../common/words';
import { describeExit } from '../terminal/pty/pty';
import { failingFast, shellCommand } from '../terminal/shell';
import type { CommandEnd, SessionLaunch, StepIO } from './executor';

const LONGEST_QUOTE = 160;

/** The processes of a workspace that is a folder on this machine. */
export abstract class LocalWorkspace {
  constructor(readonly path: string) {}

  run(command: string, io: StepIO): Promise<CommandEnd> {
    return this.#runScript(command, command, io);
  }

  async check(commands: string[], io: StepIO): Promise<CommandEnd[]> {
    const ends: CommandEnd[] = [];
    for (const command of commands) {
      const end = await this.#runScript(command, failingFast(command), io);
      ends.push(end);
      if (end.failure !== null) break;
    }
    return ends;
  }

  undoingWrites<T>(work: () => Promise<T>): Promise<T> {
    return work();
  }

  async startSession(launch: SessionLaunch, io: StepIO): Promise<Session> {
    const { agent: choice, executable, checkout, ...request } = launch;
    const { agent, ...options } = choice;
    if (!Object.hasOwn(agents, agent)) {
      return missingAgent(`This Plait does not know the agent ${agent}. Update Plait.`);
    }
    const program = await locateAgent(agent, io.environment(this.path), executable);
    if (!program) {
      return missingAgent(`${agentNotFound(agent, executable)} ${agents[agent].installRemedy}`);
    }
    if (launch.resume === null) await rm(launch.folder, { recursive: true, force: true });
    io.signal.throwIfAborted();
    const isolated = checkout !== undefined && checkout !== this.path;
    const place = { cwd: this.path, isolated, terminal: io.terminal() };
    const session = await agents[agent].start({ ...request, ...program, ...options, ...place });
    void untilAborted(io.signal, session.ended, () => session.stop());
    return session;
  }

  async #runScript(command: string, script: string, io: StepIO): Promise<CommandEnd> {
    io.signal.throwIfAborted();
    const [env, terminal] = [io.environment(this.path), io.terminal()];
    terminal.print(`$ ${script}`);
    const child = terminal.spawn({ ...shellCommand(script, env), cwd: this.path, env });
    const { output, ...exit } = await untilAborted(io.signal, child.exited, () => void child.end());
    io.signal.throwIfAborted();
    const failure = exit.code === 0 ? null : describeFailure(command, describeExit(exit), output);
    return { failure, output };
  }
}

function untilAborted<T>(signal: AbortSignal, ended: Promise<T>, end: () => void): Promise<T> {
  if (signal.aborted) end();
  signal.addEventListener('abort', end);
  return ended.finally(() => signal.removeEventListener('abort', end));
}

function missingAgent(message: string): Session {
  const nothing = { lastMessage: null, usage: NO_USAGE };
  return {
    ended: Promise.resolve({ kind: 'failed', reason: 'agent-missing', message, ...nothing }),
    finish: () => undefined,
    stop: () => undefined,
  };
}

function describeFailure(command: string, exit: string, output: string): string {
  const abridge = (text: string): string => shorten(singleSpaced(text), LONGEST_QUOTE);
  const lastLine = output.trimEnd().split('\n').at(-1)?.trim();
  const inOneLine = command.trim().replaceAll('\n', '; ');
  return `\`${abridge(inOneLine)}\` ${exit}${lastLine ? `: ${abridge(lastLine)}` : '.'}`;
}
