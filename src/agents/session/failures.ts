import { NO_USAGE } from '../../common/usage';
import { describeExit } from '../../terminal/pty/pty';
import type { TerminalProcess } from '../../terminal/terminal';
import type { Session, SessionOutcome } from '../agent';
import type { AgentDescriptor } from '../descriptor';

const LAST_OUTPUT_LINES = 15;

export type ProgramEnd = Awaited<TerminalProcess['exited']>;
type Failure = SessionOutcome & { kind: 'failed' };

export function exitedEarly(
  label: string,
  { output, ...exit }: ProgramEnd,
  remedy: string,
): Failure {
  const lines = output.split('\n').filter((line) => /[\p{L}\p{N}]/u.test(line));
  const last = lines.slice(-LAST_OUTPUT_LINES).join('\n');
  const message = `${label} ${describeExit(exit)} before the task was finished. ${remedy}`;
  return {
    kind: 'failed',
    reason: 'exit',
    message: last ? `${message} Its last output:\n${last}` : message,
  };
}

/** A session that has ended without starting a program. */
export function refusedSession(reason: Failure['reason'], message: string): Session {
  return {
    ended: Promise.resolve({ kind: 'failed', reason, message, lastMessage: null, usage: NO_USAGE }),
    finish: () => undefined,
    stop: () => undefined,
  };
}

export function cannotStart(
  { label, installRemedy }: AgentDescriptor,
  executable: string,
): Session {
  const message = `${label} cannot be started from ${executable}. ${installRemedy}`;
  return refusedSession('agent-missing', message);
}
