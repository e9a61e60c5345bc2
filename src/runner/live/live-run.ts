import { Problem } from '../../common/problem';
import { stopRun } from '../../engine/decisions';
import type { RunEvent } from '../../engine/events';
import { evolve } from '../../engine/evolve';
import { statusOf } from '../../engine/report';
import type { Run } from '../../engine/run';
import { advance, type World } from '../../engine/schedule';
import type { RunStatus, StopReason } from '../../protocol/status';
import type { Terminal } from '../../terminal/terminal';
import { logError } from '../log';
import type { Services } from '../services';
import { Recorder } from '../storage/recorder';
import type { RunFolder, StoredRun } from '../storage/run-folder';
import { Lane, type CommitOptions, type LaneHost } from './lane';
import type { Surroundings } from './surroundings';
import type { TaskSource } from './task-source';

export interface RunListener {
  world(): World;
  changed(run: LiveRun): void;
}

const RETRY_MS = 2000;

/** A workflow's current run: it stores the engine's events and has its steps carried out. */
export class LiveRun implements LaneHost {
  readonly run: Run;
  readonly folder: RunFolder;
  readonly services: Services;
  /** As of the last time that the scheduler had nothing more to say. */
  status: RunStatus;
  /** Null until a client moves the run on in this runner's lifetime. */
  currentSurroundings: Surroundings | null = null;
  /** Null for a workflow file, which only `run` reads. */
  source: TaskSource | null = null;

  readonly #recorder: Recorder;
  readonly #listener: RunListener;
  readonly #lanes = new Map<string, Lane>();
  readonly #waiters = new Set<() => void>();
  #retry: NodeJS.Timeout | undefined;

  constructor({ run, folder, journal }: StoredRun, services: Services, listener: RunListener) {
    this.run = run;
    this.folder = folder;
    this.services = services;
    this.#recorder = new Recorder(journal, services.requireSeat);
    this.#listener = listener;
    this.status = statusOf(run, listener.world());
  }

  /** Whether it has a process or a timer. */
  get active(): boolean {
    return this.status.state === 'running' || this.#hasTaskUnderWay();
  }

  surroundings(): Surroundings {
    if (this.currentSurroundings) return this.currentSurroundings;
    throw new Problem('no-caller', 'The runner has restarted.', 'Go on with `plait run`.');
  }

  /** Applies a command's events, and waits until every step that they ended has wound down. */
  async apply(events: RunEvent[], options?: CommitOptions): Promise<RunStatus> {
    this.commit(events, options);
    this.pump();
    await this.until(() => !this.#windingDown() && !this.#puttingAway());
    return this.status;
  }

  /** The events that stop the run, if anything of it is under way or about to be. */
  interruption(reason: StopReason): RunEvent[] {
    const underWay = this.#hasTaskUnderWay() || this.status.state === 'running';
    const about = advance(this.run, this.#listener.world()).length > 0;
    return underWay || about ? stopRun(this.run, reason) : [];
  }

  commit(events: RunEvent[], options?: CommitOptions): void {
    if (events.length === 0) return;
    const at = Date.now();
    if (options?.despiteDisk) this.#recorder.writeOrOwe(events, at);
    else this.#recorder.write(events, at);
    for (const event of events) {
      evolve(this.run, event, at);
      if (event.type !== 'activity-changed' || options?.keepSteps) continue;
      this.#lanes.get(event.task)?.abort();
      if (event.activity.kind === 'busy') this.lane(event.task);
    }
  }

  /** Lets the scheduler have its say, starts the steps that it asks for, and tells the clients. */
  pump(): void {
    const world = this.#listener.world();
    let stalled = false;
    try {
      this.#recorder.catchUp();
      for (let events; (events = advance(this.run, world)).length > 0;) this.commit(events);
    } catch (error) {
      logError(error);
      stalled = true;
      clearTimeout(this.#retry);
      this.#retry = setTimeout(() => this.pump(), RETRY_MS);
    }
    for (const [id, lane] of this.#lanes) {
      lane.follow();
      if (lane.unused) this.#lanes.delete(id);
    }
    this.source?.follow();
    const status = statusOf(this.run, world);
    // Whoever follows the run must not go on while one of its processes is still being ended.
    this.status = stalled || this.#windingDown() ? { ...status, state: 'running' } : status;
    const problem = this.#recorder.trouble;
    if (problem && this.status.state === 'running') this.status = { ...this.status, problem };
    this.#listener.changed(this);
    for (const check of this.#waiters) check();
  }

  until(condition: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      const check = (): void => {
        if (!condition()) return;
        this.#waiters.delete(check);
        resolve();
      };
      this.#waiters.add(check);
      check();
    });
  }

  lane(id: string): Lane {
    let lane = this.#lanes.get(id);
    if (!lane) this.#lanes.set(id, (lane = new Lane(this, id)));
    return lane;
  }

  openTerminal(id: string): Terminal | null {
    return this.#lanes.get(id)?.openTerminal ?? null;
  }

  #windingDown(): boolean {
    return this.source?.behind || [...this.#lanes.values()].some((lane) => lane.windingDown);
  }

  /** Discarding work and taking an accepted result are quick, and part of the decision. */
  #puttingAway(): boolean {
    return [...this.run.tasks.values()].some(
      ({ activity, attempt }) =>
        activity.kind === 'busy' &&
        (activity.step === 'discard' ||
          (attempt?.progress.at === 'finished' && attempt.progress.approved)),
    );
  }

  #hasTaskUnderWay(): boolean {
    return [...this.run.tasks.values()].some(
      ({ activity }) => activity.kind === 'busy' || activity.kind === 'resting',
    );
  }
}
