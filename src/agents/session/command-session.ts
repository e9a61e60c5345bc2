import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { NO_USAGE } from '../../common/usage';
import type { Blocked } from '../../common/warning';
import { shorten } from '../../common/words';
import type { PtyCommand } from '../../terminal/pty/pty';
import type { TerminalProcess } from '../../terminal/terminal';
import type { Session, SessionEnd, SessionNotice, SessionOutcome, SessionRequest } from '../agent';
import type { CommandDescriptor } from '../descriptor';
import { programCommand } from '../locate';
import { readClosing } from './closing-line';
import { QUIET_MS, Stopwatch } from './decide';
import { cannotStart, exitedEarly, refusedSession, type ProgramEnd } from './failures';
import { fitPrompt } from './long-prompt';

const POLL_MS = 150;
const CTRL_C = '\x03';
/** A review's findings go back to the author, and may be long. */
const LONGEST_ANSWER = 8000;
const LONGEST_MESSAGE = 1500;

export async function startCommandSession(
  agent: CommandDescriptor,
  request: SessionRequest,
): Promise<Session> {
  const { executable, folder, cwd, mode, model, effort, verdicts } = request;
  const problem = mode === null ? null : agent.modes.problem(mode);
  if (problem) return refusedSession('exit', problem);
  const { prompt, promptFolder } = await fitPrompt(request.prompt, folder);
  if (prompt === null) throw new Error(`${agent.label} has no session to open.`);
  const launch = { prompt, promptFolder, mode, model, effort, isQuestion: verdicts !== undefined };
  const command = await programCommand(executable, agent.commandLine(launch), request.env);
  if (!command) return cannotStart(agent, executable);
  const env = { ...agent.variables?.(launch), ...request.env };
  return new CommandSession(agent, { ...request, prompt }, { ...command, cwd, env });
}

/** One launch of a program that tells Plait nothing but its output and its exit code. */
class CommandSession implements Session {
  readonly ended: Promise<SessionEnd>;
  readonly #agent: CommandDescriptor;
  readonly #request: SessionRequest & { prompt: string };
  readonly #process: TerminalProcess;
  readonly #stopwatch = new Stopwatch();
  #notice: SessionNotice = { attention: null };
  #typed: 'nothing' | 'keys' | 'interrupt' = 'nothing';
  #finishWhenIdle = false;
  #exit: ProgramEnd | null = null;
  /** What the person asked for. It is final, however the program then exits. */
  #ending: 'finished' | 'stopped' | null = null;

  constructor(
    agent: CommandDescriptor,
    request: SessionRequest & { prompt: string },
    command: PtyCommand,
  ) {
    this.#agent = agent;
    this.#request = request;
    this.#process = request.terminal.spawn(command, {
      onOutput: () => this.#stopwatch.restart(),
      onInput: (data) => {
        if (this.#typed !== 'interrupt') this.#typed = data.includes(CTRL_C) ? 'interrupt' : 'keys';
      },
    });
    request.onUpdate({ kind: 'session', id: null });
    this.ended = this.#run();
  }

  finish({ whenIdle }: { whenIdle: boolean }): void {
    if (whenIdle) this.#finishWhenIdle = true;
    else this.#end('finished');
  }

  stop(): void {
    this.#end('stopped');
  }

  #end(ending: 'finished' | 'stopped'): void {
    this.#ending ??= ending;
    void this.#process.end();
  }

  async #run(): Promise<SessionEnd> {
    const exited = this.#process.exited.then((exit) => (this.#exit = exit));
    while (!this.#ending && (!this.#exit || this.#needsPerson(this.#exit))) {
      this.#watch();
      const needsOnlyExit = !this.#exit && this.#agent.doneWhen === 'exit';
      await (needsOnlyExit ? exited : sleep(POLL_MS));
    }
    const exit = await exited;
    const { footer } = this.#agent;
    const said = withoutEcho(
      footer ? exit.output.replace(footer, '') : exit.output,
      this.#request.prompt,
    );
    const lastMessage = endOf(said, this.#request.verdicts ? LONGEST_ANSWER : LONGEST_MESSAGE);
    return { ...this.#outcome(exit, said), lastMessage, usage: NO_USAGE };
  }

  /** Some programs exit with 0 when they are interrupted. */
  #needsPerson({ code }: ProgramEnd): boolean {
    if (code !== 0 || this.#finishWhenIdle) return false;
    return this.#agent.doneWhen === 'finish' || this.#typed === 'interrupt';
  }

  #watch(): void {
    const { label, doneWhen } = this.#agent;
    if (this.#exit) {
      this.#waitForPerson(
        `${label} has exited. If its work is done, finish the task. Otherwise stop it.`,
      );
      return;
    }
    if (doneWhen === 'exit') return;
    const isStill = this.#stopwatch.read().unchangedMs >= QUIET_MS;
    if (isStill && this.#finishWhenIdle) this.#end('finished');
    else if (isStill) {
      this.#waitForPerson(
        `${label} may be waiting for you. Reply in its terminal, or finish the task.`,
      );
    } else if (this.#typed === 'nothing' || !this.#notice.attention) {
      // A person who is typing there need not be called again after each pause.
      this.#tell({ attention: null, note: `When ${label} is done, finish the task.` });
    }
  }

  #waitForPerson(message: string): void {
    this.#tell({ attention: { reason: 'your-turn', message } });
  }

  #tell(notice: SessionNotice): void {
    if (isDeepStrictEqual(notice, this.#notice)) return;
    this.#notice = notice;
    this.#request.onUpdate({ kind: 'notice', ...notice });
  }

  #outcome(exit: ProgramEnd, said: string): SessionOutcome {
    if (this.#ending) return { kind: this.#ending };
    if (exit.code !== 0)
      return exitedEarly(this.#agent.label, exit, 'Run the task again to go on from its work.');
    const blocked = this.#request.verdicts ? null : this.#blockedIn(said);
    return { kind: 'finished', ...(blocked && { blocked }) };
  }

  #blockedIn(said: string): Blocked | null {
    const { label, refusal } = this.#agent;
    const closing = this.#request.statusNote ? readClosing(said) : null;
    if (closing?.kind === 'stated') return closing;
    const refused = refusal?.exec(said)?.[0];
    if (refused === undefined || closing?.kind === 'done') return null;
    const why = `${label} needed an approval, and cannot ask for one, so its work may be unfinished. Allow that in its settings or with \`mode\`, then revise the task. It printed: ${shorten(refused, 300)}`;
    return { kind: 'stated', why };
  }
}

/** A program may print its prompt, however wrapped, and a closing line in that is not its own. */
function withoutEcho(output: string, prompt: string): string {
  if (!/plait/i.test(prompt)) return output;
  const echo = prompt.replace(/\s/g, '');
  const at = output.replace(/\s/g, '').lastIndexOf(echo);
  if (at < 0) return output;
  const places = Array.from(output.matchAll(/\S/g), ({ index }) => index);
  return `${output.slice(0, places[at])}\n${output.slice(places[at + echo.length] ?? output.length)}`;
}

/** From the start of a line, if one is near. Null if there is no text. */
function endOf(text: string, longest: number): string | null {
  const whole = text.trim();
  return (
    (whole.length > longest ? whole.slice(-longest).replace(/^.{0,200}\n/, '') : whole) || null
  );
}
