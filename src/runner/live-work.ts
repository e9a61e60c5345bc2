import { isDeepStrictEqual } from 'node:util';
import { runningStepOf } from '../engine/activity';
import { activeTasksOf, attemptOf, taskOf, type Run, type Task } from '../engine/model';
import { nullUnlessCancelled } from '../git/cancel';
import { publicIdOf } from '../plan/spec';
import type { ConflictForecast, RunStatus, TaskStatus } from '../protocol/status';
import { Forecaster, type Findings } from './forecast';
import { logError } from './log';
import { withCancellableGit, type Services } from './services';

/** A shorter task is over before anybody could act on what is found. */
const FIRST_LOOK_MS = 3000;
const LOOK_MS = 20_000;
/** Where looks take long, they come less often, so that they get no more than this part of the time. */
const MOST_OF_THE_TIME = 0.035;
/** A user's filter or merge driver may hang. */
const LONGEST_LOOK_MS = 60_000;

const NOTHING: Findings = { changedFiles: new Map(), conflicts: [] };

type Live = Pick<TaskStatus, 'doing' | 'changedFiles' | 'forecast'>;

interface LiveWorkHost {
  readonly run: Run;
  readonly services: Services;
  reconcile(): void;
}

/** What is known of the tasks that are at work. It is shown, but stops nothing and is in no journal. */
export class LiveWork {
  readonly #host: LiveWorkHost;
  readonly #doing = new Map<string, string>();
  readonly #shown = new WeakMap<TaskStatus, TaskStatus>();
  #forecaster: Forecaster | undefined;
  #findings = NOTHING;
  /** Set from when a look is due until it is over. */
  #timer: NodeJS.Timeout | undefined;
  #nextLookAt = 0;

  constructor(host: LiveWorkHost) {
    this.#host = host;
  }

  showDoing(task: string, text: string | null): void {
    if (text === null) this.#doing.delete(task);
    else this.#doing.set(task, text);
    this.#host.reconcile();
  }

  /** Called whenever the run may have changed. */
  follow(): void {
    if (this.#findings !== NOTHING) this.#forgetWhatHasEnded();
    if (this.#timer) return;
    const ids = activeTasksOf(this.#host.run)
      .filter(worktreeOf)
      .map(({ spec }) => spec.id);
    if (ids.length === 0) return;
    const wait = Math.max(FIRST_LOOK_MS, this.#nextLookAt - performance.now());
    this.#timer = setTimeout(() => {
      const looked = ids.some((id) => this.#isAtWork(id)) ? this.#look() : Promise.resolve();
      void looked.catch(logError).finally(() => {
        this.#timer = undefined;
        this.#host.reconcile();
      });
    }, wait).unref();
  }

  /** A task of which nothing new is known is the same object as in the last call. */
  shownIn(status: RunStatus): RunStatus {
    if (this.#doing.size === 0 && this.#findings === NOTHING) return status;
    const show = (task: TaskStatus): TaskStatus => this.#show(task);
    return { ...status, tasks: status.tasks.map(show), integration: show(status.integration) };
  }

  #show(task: TaskStatus): TaskStatus {
    const candidates = task.candidates?.map((it) => ({ ...it, ...this.#about([it.id]) }));
    const live = this.#about([task.id, ...(candidates?.map(({ id }) => id) ?? [])]);
    if (live.doing === null && live.changedFiles === null && live.forecast.length === 0)
      return task;
    const [shown, before] = [
      { ...task, ...live, ...(candidates && { candidates }) },
      this.#shown.get(task),
    ];
    if (before && isDeepStrictEqual(before, shown)) return before;
    this.#shown.set(task, shown);
    return shown;
  }

  #about(ids: string[]): Live {
    const { changedFiles, conflicts } = this.#findings;
    const counts = ids.flatMap((id) => changedFiles.get(id) ?? []);
    const others = new Map<string, string[]>();
    for (const { between, files } of conflicts) {
      const other = between.find((id) => !ids.includes(id));
      if (other === undefined || !between.some((id) => ids.includes(id))) continue;
      const task = publicIdOf(taskOf(this.#host.run, other).spec);
      others.set(task, [...new Set([...(others.get(task) ?? []), ...files])]);
    }
    return {
      doing: ids.map((id) => this.#doing.get(id)).find(Boolean) ?? null,
      changedFiles: counts.length > 0 ? Math.max(...counts) : null,
      forecast: Array.from(others, ([task, files]): ConflictForecast => ({ task, files })),
    };
  }

  #isAtWork(id: string): boolean {
    return worktreeOf(taskOf(this.#host.run, id)) !== undefined;
  }

  #forgetWhatHasEnded(): void {
    const { run } = this.#host;
    const isLive = (id: string): boolean => runningStepOf(taskOf(run, id)) !== null;
    const counts = (id: string): boolean => {
      const task = taskOf(run, id);
      return attemptOf(task) !== null && !task.aside && !task.skipped;
    };
    const changedFiles = new Map(
      [...this.#findings.changedFiles].filter(([id]) => isLive(id) && counts(id)),
    );
    const conflicts = this.#findings.conflicts.filter(
      ({ between }) => between.some(isLive) && between.every(counts),
    );
    this.#findings =
      changedFiles.size + conflicts.length > 0 ? { changedFiles, conflicts } : NOTHING;
  }

  async #look(): Promise<void> {
    const { run, services } = this.#host;
    const start = performance.now();
    const forecaster = (this.#forecaster ??= new Forecaster(services.repository));
    try {
      this.#findings = await withCancellableGit(
        services,
        AbortSignal.timeout(LONGEST_LOOK_MS),
        async () => forecaster.look(run, await this.#treesAtWork()),
      );
    } finally {
      this.#nextLookAt = start + Math.max(LOOK_MS, (performance.now() - start) / MOST_OF_THE_TIME);
    }
  }

  /** It leaves out a task whose files cannot be read now, as when it removes a folder meanwhile. */
  async #treesAtWork(): Promise<Map<string, string>> {
    const { run, services } = this.#host;
    const trees = new Map<string, string>();
    for (const { spec } of activeTasksOf(run)) {
      const ref = worktreeOf(taskOf(run, spec.id));
      const worktree = ref === undefined ? undefined : services.worktrees.pool.asItIs(ref);
      const tree = await worktree?.glance().catch(nullUnlessCancelled);
      if (tree) trees.set(spec.id, tree);
    }
    return trees;
  }
}

/** The worktree in which a task's agent or command is at work. */
function worktreeOf(task: Task): string | undefined {
  const step = runningStepOf(task);
  const isAtWork =
    (step === 'work' || step === 'interactive') && task.spec.executor.kind === 'worktree';
  return isAtWork ? attemptOf(task)?.workspace?.ref : undefined;
}
