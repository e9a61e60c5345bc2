import { activityOf, runningStepOf } from '../engine/activity';
import { activeTasksOf, taskOf, type Run, type Task } from '../engine/model';
import type { SchedulerInput } from '../engine/schedule';
import { likelyStartOf, upcomingWithoutWorkspace, type Upcoming } from '../engine/upcoming';
import { setupKeyOf } from '../plan/spec';
import { logError } from './log';
import { withCancellableGit, type Services } from './services';
import type { StepRunner } from './step-runner';
import type { StepContext } from './steps/context';
import { placeFor } from './steps/workspace';

/** A shorter task leaves no time to gain, and would only have to share the machine. */
const AFTER_MS = 1000;
const MOST_AHEAD = 4;

interface PreparationHost {
  readonly run: Run;
  readonly services: Services;
  runnerOf(task: string): StepRunner;
  reconcile(): void;
}

/**
 * While tasks work, gets workspaces ready for those that come next, one at a time. The run neither
 * holds nor records them: a task that finds none ready makes its own.
 */
export class Preparations {
  readonly #host: PreparationHost;
  readonly #input: () => SchedulerInput;
  /** By task. Null if it failed, or is under way. */
  readonly #prepared = new Map<string, string | null>();
  #current: { task: string; abort: AbortController } | null = null;
  /** Stands for the `workspace` settings that they were prepared with. */
  #setupKey = '';
  #timer: NodeJS.Timeout | undefined;

  constructor(host: PreparationHost, input: () => SchedulerInput) {
    this.#host = host;
    this.#input = input;
  }

  get windingDown(): boolean {
    return this.#current?.abort.signal.aborted ?? false;
  }

  /** Called whenever the run may have changed. */
  follow(): void {
    const { run } = this.#host;
    const setupKey = setupKeyOf(run.settings.workspace);
    for (const id of this.#prepared.keys()) {
      if (setupKey === this.#setupKey && this.#isWanted(taskOf(run, id))) continue;
      this.#prepared.delete(id);
      if (this.#current?.task === id) this.#current.abort.abort();
    }
    this.#setupKey = setupKey;
    if (this.#current || this.#timer) return;
    const working = activeTasksOf(run).filter(isAtWork);
    if (working.length === 0) return;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      if (working.some(({ spec }) => isAtWork(taskOf(run, spec.id)))) this.#prepareNext();
      else this.follow();
    }, AFTER_MS).unref();
  }

  #isWanted(task: Task): boolean {
    const { run } = this.#host;
    const step = runningStepOf(task);
    // Its first step waits for the rest of the preparation.
    if (step !== null) return this.#current?.task === task.spec.id && step !== 'discard';
    const goesOn = activeTasksOf(run).some((other) => runningStepOf(other) !== null);
    return goesOn && likelyStartOf(run, task, this.#input()) !== null;
  }

  #prepareNext(): void {
    const host = this.#host;
    const next = upcomingWithoutWorkspace(host.run, this.#input())
      .slice(0, MOST_AHEAD)
      .find(({ task }) => !this.#prepared.has(task.spec.id));
    if (!next || this.#prepared.size >= MOST_AHEAD) return;
    const [task, abort] = [next.task.spec.id, new AbortController()];
    this.#current = { task, abort };
    this.#prepared.set(task, null);
    const work = (context: StepContext): Promise<string | null> =>
      withCancellableGit(host.services, abort.signal, () => this.#prepare(next, context));
    void host
      .runnerOf(task)
      .lend([abort.signal], work, { isAwaited: true })
      .then((ref) => this.#prepared.has(task) && this.#prepared.set(task, ref))
      .catch((error: unknown) => abort.signal.aborted || logError(error))
      .finally(() => {
        this.#current = null;
        host.reconcile();
      });
  }

  #prepare({ task, near }: Upcoming, context: StepContext): Promise<string | null> {
    const { settings } = this.#host.run;
    const place = {
      ...placeFor(task.spec.id, near, context),
      avoid: [...this.#prepared.values()].filter((ref) => ref !== null),
    };
    const settingUp = (): void =>
      context.terminal().print('This setup runs ahead, while earlier tasks work.');
    // The task has no attempt yet, and is warned when it gets the workspace.
    const io = { ...context, settingUp, warn: () => undefined, withdrawWarnings: () => undefined };
    return context.executor.prepare({ ...settings.workspace, ...place }, io);
  }
}

function isAtWork(task: Task): boolean {
  const activity = activityOf(task);
  return activity.kind === 'running' && activity.stage !== 'setup' && activity.stage !== 'merge';
}
