import { join } from 'node:path';
import { Problem } from '../common/problem';
import { safeName } from '../common/safe-name';
import { plaitCommand } from '../common/shell-quoting';
import { activityOf } from '../engine/activity';
import type { RunEvent } from '../engine/events';
import { NOTHING_IN_BASE_BRANCH, withLandings } from '../engine/landings';
import { activeTasksOf, type Run } from '../engine/model';
import type { SchedulerInput } from '../engine/schedule';
import { statusOf, withoutActions } from '../engine/status';
import { recoverContainers } from '../executor/remote/executor';
import {
  dropOldLogs,
  openLatestRun,
  RunFolder,
  runFoldersIn,
  subfolders,
  type StoredRun,
} from '../journal/run-folder';
import type { RunHeader } from '../plan/spec';
import { runsFolder } from '../protocol/address';
import { notRunYet } from '../protocol/replies';
import type { RunStatus } from '../protocol/status';
import type { AgentName } from '../workflow/model';
import { Followers } from './after';
import { BoardTaskSource } from './board/source';
import { CommandQueue } from './command-queue';
import { RunController, type RunListener } from './controller';
import { inBaseBranches } from './in-base-branch';
import { KeepAwake } from './keep-awake';
import { logError } from './log';
import { withCancellableGit, type Services } from './services';

/** A run to look at, current or earlier. */
export interface RunView {
  run: Run;
  folder: RunFolder;
  status: RunStatus;
}

/** Timers stand still while a machine sleeps, so the time of day is checked this often. */
const LIMIT_CHECK_MS = 15_000;
/** How exactly the next runner can tell when this one was killed. */
const AT_WORK_MS = 1000;

/** The current run of each of a repository's workflows. */
export class Runs implements RunListener {
  readonly services: Services;
  readonly commands: CommandQueue;
  readonly #folder: string;
  /** By the workflow's folder name, as a damaged journal may not tell the workflow's own. */
  readonly #current = new Map<string, RunController | Problem>();
  readonly #watchers = new Set<(status: RunStatus) => void>();
  readonly #followers = new Followers(this);
  readonly #keepAwake = new KeepAwake();
  #limits: SchedulerInput['limits'] = new Map();
  #limitTimer: NodeJS.Timeout | undefined;
  #atWorkTimer: NodeJS.Timeout | undefined;

  constructor(services: Services) {
    this.services = services;
    this.commands = new CommandQueue(services);
    this.#folder = runsFolder(services.repository.commonDir);
  }

  /** Whether a run would lose something if the runner exited now. */
  get hasWork(): boolean {
    return this.all().some(({ active, source }) => active || source?.holding);
  }

  /** Opens the current runs. Whatever was under way in them was cut short by a crash. */
  async recover(): Promise<void> {
    await this.services.ledger.endLeftovers();
    // The time in which no runner was alive is no task's work.
    const killedAt = new Map<RunController, number>();
    for (const name of subfolders(this.#folder)) {
      try {
        const stored = openLatestRun(join(this.#folder, name));
        if (stored)
          killedAt.set(this.#adopt(name, stored), Math.min(stored.lastAtWork, Date.now()));
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        this.#current.set(name, error);
      }
    }
    // A filter that hangs must not keep the runner from starting.
    await withCancellableGit(this.services, AbortSignal.abort(), () => this.#recoverWorkspaces());
    for (const [controller, at] of killedAt)
      controller.commit(controller.interruption('crash'), at);
    for (const controller of this.all()) controller.reconcile();
    this.#atWorkTimer = setInterval(() => this.#markAtWork(), AT_WORK_MS).unref();
  }

  /** Stops every run and command, for the runner to exit. */
  async stopAll(): Promise<void> {
    const commands = this.commands.cancel();
    const stop = (each: RunController): Promise<unknown> =>
      each.stop(each.interruption('user'), { commands }).catch(logError);
    await Promise.all([commands, ...this.all().map(stop)]);
    // A command that was under way may have started something.
    await Promise.all(this.all().map(stop));
    clearInterval(this.#atWorkTimer);
    for (const controller of this.all()) controller.close();
    await this.services.workers.close();
  }

  all(): RunController[] {
    return [...this.#current.values()].filter((entry) => entry instanceof RunController);
  }

  /** Null if the workflow has never run. Throws if its journal cannot be read. */
  find(workflow: string): RunController | null {
    const entry = this.#current.get(safeName(workflow));
    if (!(entry instanceof Problem)) return entry ?? null;
    if (entry.code !== 'journal-damaged') throw entry;
    const remedy = `${entry.remedy} Or start again with ${plaitCommand('run', workflow, '--fresh')}.`;
    throw new Problem(entry.code, entry.message, remedy);
  }

  findReadable(workflow: string): RunController | null {
    const entry = this.#current.get(safeName(workflow));
    return entry instanceof RunController ? entry : null;
  }

  require(workflow: string): RunController {
    const controller = this.find(workflow);
    if (controller) return controller;
    throw notRunYet(workflow);
  }

  view(workflow: string, runNumber: number | undefined): RunView {
    if (runNumber === undefined) return this.require(workflow);
    const view = this.findView(workflow, runNumber);
    if (view) return view;
    throw new Problem(
      'no-run',
      `${workflow} has no run ${runNumber}.`,
      `${plaitCommand('status', workflow)} shows the current one.`,
    );
  }

  findView(workflow: string, runNumber: number): RunView | null {
    const current = this.findReadable(workflow);
    if (current?.run.header.runNumber === runNumber) return current;
    const stored = new RunFolder(this.#workflowFolder(workflow), runNumber).open();
    if (!stored) return null;
    const status = withoutActions(statusOf(stored.run, { now: Date.now(), limits: this.#limits }));
    return { ...stored, status: { ...status, superseded: true } };
  }

  /** Newest first. */
  foldersOf(workflow: string): RunFolder[] {
    return runFoldersIn(this.#workflowFolder(workflow));
  }

  /** Those of the workflow's runs that can still be read. */
  history(workflow: string, folders = this.foldersOf(workflow)): RunView[] {
    return folders.flatMap(({ runNumber }) => {
      try {
        return this.findView(workflow, runNumber) ?? [];
      } catch (error) {
        if (error instanceof Problem) return [];
        throw error;
      }
    });
  }

  /** Their statuses, after asking git what of them their base branch has. It records nothing. */
  async statusesOf(views: RunView[]): Promise<RunStatus[]> {
    const found = await inBaseBranches(this.services.repository, views);
    return views.map((view) => {
      const commits = found.get(view.run) ?? NOTHING_IN_BASE_BRANCH;
      if (!(view instanceof RunController)) return withLandings(view.run, view.status, commits);
      view.showInBaseBranch(commits);
      return view.status;
    });
  }

  create(header: RunHeader, events: RunEvent[]): RunController {
    this.services.requireLock();
    const workflowFolder = this.#workflowFolder(header.workflow);
    const stored = new RunFolder(workflowFolder, header.runNumber).create(header, events);
    dropOldLogs(workflowFolder).catch(logError);
    return this.#adopt(safeName(header.workflow), stored);
  }

  /** Keeps a run whose tasks come from the board in step with it, until the run is closed. */
  followSource(controller: RunController): void {
    const { settings, closed } = controller.run;
    if (!settings.board || closed) return;
    void controller.source?.close();
    controller.source = new BoardTaskSource(this, controller, settings.board.folder);
  }

  /** Returns the function that ends the watch. */
  watch(watcher: (status: RunStatus) => void): () => void {
    this.#watchers.add(watcher);
    for (const { status } of this.all()) watcher(status);
    return () => this.#watchers.delete(watcher);
  }

  schedulerInput(): SchedulerInput {
    const limits = new Map<AgentName, number>();
    for (const { run } of this.all()) {
      for (const activity of activeTasksOf(run).map(activityOf)) {
        if (activity.kind !== 'rate-limited') continue;
        limits.set(activity.agent, Math.max(activity.resumeAt, limits.get(activity.agent) ?? 0));
      }
    }
    return { now: Date.now(), limits };
  }

  changed(controller: RunController): void {
    const { status } = controller;
    // A run that has been replaced may still hear from git. Its "done" is not the new run's.
    if (controller !== this.findReadable(status.workflow)) return;
    for (const watcher of this.#watchers) watcher(status);
    this.#followLimits();
    this.#followers.changed(controller);
    const atWork = this.all().find((each) => each.status.state === 'running' && each.launchContext);
    this.#keepAwake.follow(atWork?.launchContext?.caller.env ?? null);
  }

  /**
   * A run lets go of a workspace that has served another task since the run last named it, as
   * happens while its journal cannot be read. The other task's files must not become its result.
   */
  async #recoverWorkspaces(): Promise<void> {
    const held = this.all().flatMap((controller) =>
      controller.heldWorkspaces().map((workspace) => ({ ...workspace, controller })),
    );
    const { worktrees, workers } = this.services;
    const refs = held.map(({ ref }) => ref);
    await worktrees.recover(refs);
    await recoverContainers(worktrees, workers, refs);
    for (const { ref, executor, prefix, letGo, controller } of held) {
      if (executor.servesAnother(ref, prefix)) controller.commit(letGo);
    }
  }

  #markAtWork(): void {
    for (const { active, folder } of this.all()) {
      try {
        if (active) folder.markAtWork(Date.now());
      } catch {
        // The next event repairs the journal, or says why it cannot.
      }
    }
  }

  /** A limit holds for every workflow, so all of them hear when one begins or ends. */
  #followLimits(): void {
    const { now, limits } = this.schedulerInput();
    const unchanged =
      limits.size === this.#limits.size &&
      [...limits].every(([agent, until]) => this.#limits.get(agent) === until);
    this.#limits = limits;
    if (unchanged && (limits.size === 0 || this.#limitTimer)) return;
    const delay = unchanged ? Math.min(...limits.values()) - now : 0;
    clearTimeout(this.#limitTimer);
    this.#limitTimer = setTimeout(
      () => {
        this.#limitTimer = undefined;
        for (const controller of this.all()) controller.reconcile();
      },
      Math.min(delay, LIMIT_CHECK_MS),
    );
  }

  #workflowFolder(workflow: string): string {
    return join(this.#folder, safeName(workflow));
  }

  #adopt(name: string, stored: StoredRun): RunController {
    const controller = new RunController(stored, this.services, this);
    this.followSource(controller);
    this.#current.set(name, controller);
    return controller;
  }
}
