import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Session } from '../agents/agent';
import { findUsableProgram } from '../agents/installation';
import { findAgent } from '../agents/registry';
import { refusedSession } from '../agents/session/failures';
import type { Environment } from '../common/environment';
import { Problem } from '../common/problem';
import { shorten, singleSpaced } from '../common/words';
import { describeExit } from '../terminal/pty/pty';
import { failingFast, shellCommand } from '../terminal/shell';
import type { CommandEnd, SessionLaunch, ProcessIO } from './executor';

const LONGEST_QUOTE = 160;

/** The processes of a workspace that is a folder on this machine. */
export abstract class LocalWorkspace {
  constructor(readonly path: string) {}

  run(command: string, io: ProcessIO, cwd?: string): Promise<CommandEnd> {
    return this.#runScript(command, command, io, cwd);
  }

  async check(commands: string[], io: ProcessIO, cwd?: string): Promise<CommandEnd[]> {
    const ends: CommandEnd[] = [];
    for (const command of commands) {
      const end = await this.#runScript(command, failingFast(command), io, cwd);
      ends.push(end);
      if (end.failure !== null) break;
    }
    return ends;
  }

  undoingWrites<T>(work: () => Promise<T>): Promise<T> {
    return work();
  }

  async startSession(launch: SessionLaunch, io: ProcessIO): Promise<Session> {
    const { agent: choice, executable, checkout, cwd: folder, revisions, ...request } = launch;
    const { mode, model, effort } = choice;
    const agent = findAgent(choice);
    if (!agent) {
      const message = `This Plait does not know the agent ${choice.agent}. Update Plait.`;
      return refusedSession('agent-missing', message);
    }
    const { cwd, env } = await this.#placeOf(folder, io);
    const setting = choice.declared ? undefined : executable;
    const program = await findUsableProgram(agent, env, { setting, cwd });
    if (program instanceof Problem) {
      const reason = program.code === 'agent-too-old' ? program.code : 'agent-missing';
      return refusedSession(reason, `${program.message} ${program.remedy}`);
    }
    if (launch.resume === null) await rm(launch.folder, { recursive: true, force: true });
    io.signal.throwIfAborted();
    const isolated = checkout !== undefined && checkout !== this.path;
    const place = { cwd, isolated, terminal: io.terminal() };
    const session = await agent.start({ ...request, ...program, mode, model, effort, ...place });
    void untilAborted(io.signal, session.ended, () => session.stop());
    return session;
  }

  async #runScript(
    command: string,
    script: string,
    io: ProcessIO,
    folder?: string,
  ): Promise<CommandEnd> {
    const { cwd, env } = await this.#placeOf(folder, io);
    io.signal.throwIfAborted();
    const terminal = io.terminal();
    terminal.print(`$ ${script}`);
    const child = terminal.spawn({ ...shellCommand(script, env), cwd, env });
    const { output, ...exit } = await untilAborted(io.signal, child.exited, () => void child.end());
    io.signal.throwIfAborted();
    const failure = exit.code === 0 ? null : describeFailure(command, describeExit(exit), output);
    return { failure, output };
  }

  async #placeOf(
    folder: string | undefined,
    io: ProcessIO,
  ): Promise<{ cwd: string; env: Environment }> {
    const cwd = join(this.path, folder ?? '');
    if (folder !== undefined && !(await stat(cwd).catch(() => null))?.isDirectory()) {
      const remedy = 'Correct `cwd`, commit that folder, or depend on a task that makes it.';
      throw new Problem('folder-missing', `There is no folder ${folder} to work in.`, remedy);
    }
    return { cwd, env: { ...io.environment(this.path), PWD: cwd } };
  }
}

function untilAborted<T>(signal: AbortSignal, ended: Promise<T>, end: () => void): Promise<T> {
  if (signal.aborted) end();
  signal.addEventListener('abort', end);
  return ended.finally(() => signal.removeEventListener('abort', end));
}

function describeFailure(command: string, exit: string, output: string): string {
  const abridge = (text: string): string => shorten(singleSpaced(text), LONGEST_QUOTE);
  const quoted = errorLineIn(output);
  const inOneLine = command.trim().replaceAll('\n', '; ');
  return `\`${abridge(inOneLine)}\` ${exit}${quoted ? `: ${abridge(quoted)}` : '.'}`;
}

/** What a build tool says when the program that it ran has failed. */
const WRAPPER =
  /^(npm (ERR!|error)|make(\[\d+\])?: \*\*\*|ELIFECYCLE|error Command failed|error: (could not compile|test failed))/;
const ERRORS = [
  /(Error|Exception)( \[\w+\])?:|\b(error|fatal|panic)(\[\w+\]| TS\d+)?:|panicked at/,
  /\bFAIL(ED)?\b|^not ok\b/,
];
const LINES_SEARCHED = 200;

/** The last line is often a stack frame, a count or a version, and the error comes before it. */
function errorLineIn(output: string): string | undefined {
  const lines = output
    .trimEnd()
    .split('\n')
    .slice(-LINES_SEARCHED)
    .map((line) => line.trim());
  const own = lines.filter((line) => !WRAPPER.test(line));
  return (
    ERRORS.map((error) => own.findLast((line) => error.test(line))).find(Boolean) ?? lines.at(-1)
  );
}
