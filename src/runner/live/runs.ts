import { join } from 'node:path';
import { Problem } from '../../common/problem';
import { safeName } from '../../common/safe-name';
import type { Origin, RunEvent } from '../../engine/events';
import { statusOf, superseded } from '../../engine/report';
import { worktreesOf, type Run } from '../../engine/run';
import type { World } from '../../engine/schedule';
import { runsFolder } from '../../protocol/address';
import { notRunYet, type RunStatus } from '../../protocol/status';
import type { AgentName } from '../../workflow/model';
import { BoardSource } from '../board/board-source';
import { logError } from '../log';
import type { Services } from '../services';
import {
  dropOldLogs,
  openLatestRun,
  RunFolder,
  runNumbersIn,
  subfolders,
  type StoredRun,
} from '../storage/run-folder';
import { disownReused } from './claims';
import { LiveRun, type RunListener } from './live-run';

/** A run to look at, current or earlier. */
export interface RunView {
  run: Run;
  folder: RunFolder;
  status: RunStatus;
}

/** Timers stand still while a machine sleeps, so the time of day is checked this often. */
const LIMIT_CHECK_MS = 15_000;

/** The current run of each of a repository's workflows. */
export class Runs implements RunListener {
  readonly services: Services;
  readonly #folder: string;
  /** By the workflow's folder name, as a damaged journal may not tell the workflow's own. */
  readonly #current = new Map<string, LiveRun | Problem>();
  readonly #watchers = new Set<(status: RunStatus) => void>();
  #limits: World['limits'] = new Map();
  #limitTimer: NodeJS.Timeout | undefined;

  constructor(services: Services) {
    this.services = services;
    this.#folder = runsFolder(services.repository.commonDir);
  }

  /** Opens the current runs. Whatever was under way in them was cut short by a crash. */
  async recover(): Promise<void> {
    await this.services.ledger.endLeftovers();
    for (const name of subfolders(this.#folder)) {
      try {
        const stored = openLatestRun(join(this.#folder, name));
        if (stored) this.#adopt(name, stored);
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        this.#current.set(name, error);
      }
    }
    await this.services.pool.open(this.all().flatMap(({ run }) => worktreesOf(run)));
    for (const live of this.all()) live.commit(await disownReused(live.run, this.services.pool));
    for (const live of this.all()) live.commit(live.interruption('crash'));
    for (const live of this.all()) live.pump();
  }

  all(): LiveRun[] {
    return [...this.#current.values()].filter((entry) => entry instanceof LiveRun);
  }

  /** Null if the workflow has never run. Throws if its journal cannot be read. */
  find(workflow: string): LiveRun | null {
    const entry = this.#current.get(safeName(workflow));
    if (entry instanceof Problem) throw entry;
    return entry ?? null;
  }

  findReadable(workflow: string): LiveRun | null {
    const entry = this.#current.get(safeName(workflow));
    return entry instanceof LiveRun ? entry : null;
  }

  require(workflow: string): LiveRun {
    const live = this.find(workflow);
    if (live) return live;
    throw notRunYet(workflow);
  }

  view(workflow: string, runNumber: number | undefined): RunView {
    if (runNumber === undefined) return this.require(workflow);
    const view = this.findView(workflow, runNumber);
    if (view) return view;
    throw new Problem('no-run', `${workflow} has no run ${runNumber}.`, 'Name an earlier one.');
  }

  findView(workflow: string, runNumber: number): RunView | null {
    const live = this.findReadable(workflow);
    if (live?.run.origin.runNumber === runNumber) return live;
    const stored = new RunFolder(this.#workflowFolder(workflow), runNumber).open();
    return stored && { ...stored, status: superseded(statusOf(stored.run, this.world())) };
  }

  /** Newest first. */
  runNumbers(workflow: string): number[] {
    return runNumbersIn(this.#workflowFolder(workflow));
  }

  /** Every run of the workflow that can still be read, newest first. */
  history(workflow: string): RunView[] {
    return this.runNumbers(workflow).flatMap((runNumber) => {
      try {
        return this.findView(workflow, runNumber) ?? [];
      } catch (error) {
        if (error instanceof Problem) return [];
        throw error;
      }
    });
  }

  create(origin: Origin, events: RunEvent[]): LiveRun {
    this.services.requireSeat();
    const workflowFolder = this.#workflowFolder(origin.workflow);
    const stored = new RunFolder(workflowFolder, origin.runNumber).create(origin, events);
    dropOldLogs(workflowFolder).catch(logError);
    return this.#adopt(safeName(origin.workflow), stored);
  }

  /** Returns the function that ends the watch. */
  watch(watcher: (status: RunStatus) => void): () => void {
    this.#watchers.add(watcher);
    for (const { status } of this.all()) watcher(status);
    return () => this.#watchers.delete(watcher);
  }

  world(): World {
    const limits = new Map<AgentName, number>();
    for (const { run } of this.all()) {
      for (const { activity } of run.tasks.values()) {
        if (activity.kind !== 'resting') continue;
        limits.set(activity.agent, Math.max(activity.resumeAt, limits.get(activity.agent) ?? 0));
      }
    }
    return { now: Date.now(), limits };
  }

  changed({ status }: LiveRun): void {
    for (const watcher of this.#watchers) watcher(status);
    this.#followLimits();
  }

  /** A limit holds for every workflow, so all of them hear when one begins or ends. */
  #followLimits(): void {
    const { now, limits } = this.world();
    const unchanged =
      limits.size === this.#limits.size &&
      [...limits].every(([agent, until]) => this.#limits.get(agent) === until);
    this.#limits = limits;
    if (unchanged && limits.size === 0) return;
    const delay = unchanged ? Math.min(...limits.values()) - now : 0;
    if (unchanged && this.#limitTimer) return;
    clearTimeout(this.#limitTimer);
    this.#limitTimer = setTimeout(
      () => {
        this.#limitTimer = undefined;
        for (const live of this.all()) live.pump();
      },
      Math.min(delay, LIMIT_CHECK_MS),
    );
  }

  #workflowFolder(workflow: string): string {
    return join(this.#folder, safeName(workflow));
  }

  #adopt(name: string, stored: StoredRun): LiveRun {
    const live = new LiveRun(stored, this.services, this);
    const { board } = live.run.settings;
    if (board && !live.run.landed) live.source = new BoardSource(this, live, board.folder);
    this.#current.set(name, live);
    return live;
  }
}
