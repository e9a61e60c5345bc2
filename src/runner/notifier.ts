import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text as textOf } from 'node:stream/consumers';
import { isSpent } from '../common/budget';
import type { Environment } from '../common/environment';
import { explain } from '../common/problem';
import type { Usage } from '../common/usage';
import { count, shorten, singleSpaced } from '../common/words';
import { shownTasksOf, type RunState, type RunStatus, type TaskStatus } from '../protocol/status';
import { shellSpawn } from '../terminal/shell';
import { inheritedFrom, type LaunchContext } from './launch-context';
import { log } from './log';

/** What the `notify` command reads. Fields are only ever added. */
interface RunNotice {
  event: 'needs-input' | 'failed' | 'budget' | 'done';
  workflow: string;
  runNumber: number;
  state: RunState;
  /** The task that it is about, with its reason. Null if it is about the whole run. */
  task: string | null;
  reason: string | null;
  /** One line for people. */
  message: string;
  usage: Usage;
}

const TIMEOUT_MS = 30_000;
const LONGEST_MESSAGE = 500;

/** Tells a run's `notify` command each thing once, for as long as it holds. */
export class Notifier {
  /** Why the last event did not get through. */
  failure: string | null = null;
  readonly #changed: () => void;
  #told = new Set<string>();
  #lastDone = '';

  constructor(changed: () => void) {
    this.#changed = changed;
  }

  /** Without a context, the runner has only opened the run, and what it finds there is no news. */
  follow(command: string | undefined, status: RunStatus, context: LaunchContext | null): void {
    if (command === undefined) return;
    const notices = noticesOf(status);
    const news = [...notices].filter(([key]) => !this.#told.has(key) && key !== this.#lastDone);
    this.#told = new Set(notices.keys());
    for (const [key, notice] of news) {
      if (notice.event === 'done') this.#lastDone = key;
      if (context) void this.#send(command, notice, context);
    }
  }

  async #send(command: string, notice: RunNotice, { caller }: LaunchContext): Promise<void> {
    const env = { ...inheritedFrom(caller), PLAIT_WORKFLOW: notice.workflow };
    const failure = await runCommand(
      command,
      { cwd: caller.checkout, env },
      `${JSON.stringify(notice)}\n`,
    ).catch(explain);
    if (failure !== null) log(`notify of ${notice.workflow}: ${failure}`);
    if (failure === this.failure) return;
    this.failure = failure;
    this.#changed();
  }
}

/** By a key that stays the same for as long as it is the same news. */
function noticesOf(status: RunStatus): Map<string, RunNotice> {
  const { workflow, runNumber, state, usage } = status;
  const notices = new Map<string, RunNotice>();
  const add = (event: RunNotice['event'], key: unknown, text: string, task?: TaskStatus): void => {
    const about = { task: task?.id ?? null, reason: task?.reason ?? null };
    const message = shorten(singleSpaced(`${workflow}: ${text}`), LONGEST_MESSAGE);
    notices.set(JSON.stringify([event, key]), {
      event,
      workflow,
      runNumber,
      state,
      ...about,
      message,
      usage,
    });
  };
  const tasks = shownTasksOf(status);
  for (const task of tasks.filter((it) => it.state === 'needs-input' || it.state === 'review')) {
    const { id, reason, message, resultId } = task;
    const needs = task.state === 'review' ? 'waits for your review' : 'needs you';
    add('needs-input', [id, reason, message, resultId], `${id} ${needs}. ${message ?? ''}`, task);
  }
  for (const task of tasks.filter(({ reason }) => reason === 'budget')) {
    if (status.budget && isSpent(status.budget, usage))
      add('budget', status.budget, task.message ?? '');
    else add('budget', task.id, `${task.id} waits. ${task.message ?? ''}`, task);
  }
  const follower = tasks.find(({ reason }) => reason === 'after');
  if (follower && state === 'paused' && !status.hold) {
    add(
      'needs-input',
      'after',
      `it waits for ${status.after ?? ''}, which does not go on.`,
      follower,
    );
  }
  const failed = tasks.filter((it) => it.state === 'failed');
  const [first] = failed;
  if (first && state === 'failed') {
    const others = failed.length > 1 ? ` (and ${count(failed.length - 1, 'other task')})` : '';
    add(
      'failed',
      failed.map(({ id }) => id),
      `${first.id} has failed${others}. ${first.message ?? ''}`,
      first,
    );
  }
  if (state === 'done') {
    add(
      'done',
      tasks.map(({ resultId }) => resultId),
      `run ${runNumber} is done.`,
    );
  }
  return notices;
}

/** Resolves with how it failed, or null. */
async function runCommand(
  command: string,
  place: { cwd: string; env: Environment },
  input: string,
): Promise<string | null> {
  const { file, args, detached } = shellSpawn(command, place.env, process.platform);
  const child = spawn(file, args, {
    ...place,
    stdio: ['pipe', 'ignore', 'pipe'],
    detached,
    windowsHide: true,
    windowsVerbatimArguments: true,
  });
  // It need not read its input.
  child.stdin.on('error', () => undefined).end(input);
  const errors = textOf(child.stderr).catch(() => '');
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const [code] = (await once(child, 'exit', { signal })) as [number | null];
    if (code === 0) return null;
    const said = await Promise.race([errors, once(signal, 'abort').then(() => '')]);
    return `The command exited with code ${code ?? 'none'}. ${shorten(singleSpaced(said), LONGEST_MESSAGE)}`.trim();
  } catch (error) {
    if (!signal.aborted || child.pid === undefined) throw error;
    process.kill(detached ? -child.pid : child.pid, 'SIGKILL');
    return `The command was ended after ${TIMEOUT_MS / 1000} s.`;
  }
}
