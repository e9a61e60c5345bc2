import { AsyncLocalStorage } from 'node:async_hooks';
import type { Environment } from '../common/environment';
import { errorCode, Problem } from '../common/problem';

/** Git runs the user's filters, merge drivers and hooks, and any of them may never end. */
interface GitScope {
  signal: AbortSignal;
  graceMs?: number;
  track(env: Environment): GitCall & { end(): Promise<void> };
}

export interface GitCall {
  /** What to start git with. */
  readonly env: Environment;
  started(pid: number): void;
}

/** Time to end by itself, so that a stop does not cut a healthy snapshot or checkout in half. */
const GRACE_MS = 5000;

// Not an argument, so that no git call of a step or a command can be left out.
const scopes = new AsyncLocalStorage<GitScope>();

/** Once the signal has aborted, each git call that `work` makes has a few seconds to end. */
export function inGitScope<T>(scope: GitScope, work: () => Promise<T>): Promise<T> {
  return scopes.run(scope, work);
}

/** Gives the git calls of `work` that long instead. */
export function withGitGrace<T>(graceMs: number, work: () => Promise<T>): Promise<T> {
  const scope = scopes.getStore();
  return scope ? scopes.run({ ...scope, graceMs }, work) : work();
}

/**
 * Makes one git call. If its scope cancels it, git is ended with all that it started. A call that
 * must not take effect after that has no `graceMs`.
 */
export async function cancellably<T>(
  command: string,
  env: Environment,
  call: (tracked: GitCall) => Promise<T>,
  graceMs = scopes.getStore()?.graceMs ?? GRACE_MS,
): Promise<T> {
  const scope = scopes.getStore();
  if (!scope) return call({ env, started: () => undefined });

  if (scope.signal.aborted && graceMs === 0) throw cancelled(command);
  const tracked = scope.track(env);
  const answer = call(tracked);
  if (await endsInTime(answer, scope.signal, graceMs)) return answer;
  // Whatever git answers now is void: it takes a killed filter for one that changes nothing.
  await tracked.end();
  throw cancelled(command);
}

function cancelled(command: string): Problem {
  return new Problem(
    'git-cancelled',
    `git ${command} did not end, so Plait cancelled it.`,
    'If one of your filters, merge drivers or hooks hangs, fix that and try again.',
  );
}

export function isCancellation(error: unknown): boolean {
  return errorCode(error) === 'git-cancelled';
}

/** For a `catch` that has another way to go on. After a cancelled call, that would only hang too. */
export function nullUnlessCancelled(error: unknown): null {
  if (isCancellation(error)) throw error;
  return null;
}

function endsInTime(
  answer: Promise<unknown>,
  signal: AbortSignal,
  graceMs: number,
): Promise<boolean> {
  return new Promise((resolve) => {
    let timer: NodeJS.Timeout | undefined;
    const startGrace = (): void => void (timer = setTimeout(() => resolve(false), graceMs));
    const ended = (): void => {
      clearTimeout(timer);
      signal.removeEventListener('abort', startGrace);
      resolve(true);
    };
    if (signal.aborted) startGrace();
    else signal.addEventListener('abort', startGrace);
    answer.then(ended, ended);
  });
}
