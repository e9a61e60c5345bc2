import { join, resolve } from 'node:path';
import pLimit from 'p-limit';
import type { ToolServer } from '../../agents/agent';
import { BoardStore } from '../../board/store';
import type { BoardSnapshot } from '../../board/task';
import { watchFolder, type Watch } from '../../board/watch';
import { Problem } from '../../common/problem';
import { plaitCommand } from '../../common/shell-quoting';
import { planChanges } from '../../engine/decide';
import { finalTaskOf, type Step } from '../../engine/model';
import { isUnderWay } from '../../protocol/status';
import type { RunController } from '../controller';
import { logError } from '../log';
import type { Runs } from '../runs';
import type { TaskSource } from '../step-runner';
import { membersOf } from './members';
import { boardPlan, EarlierResults } from './plan';
import { syncBoard, syncStatesOf } from './sync';

/** For leases that are due, a write that failed, and file systems that tell of no changes. */
const CHECK_MS = 60_000;

/** Keeps a run and the board in step: claims and results go one way, and new tasks the other. */
export class BoardTaskSource implements TaskSource {
  readonly #runs: Runs;
  readonly #controller: RunController;
  readonly #store: BoardStore;
  readonly #earlier: EarlierResults;
  readonly #inTurn = pLimit(1);
  #next: Promise<void> | null = null;
  #triggers: Watch | null = null;
  #held = new Set<string>();
  /** The tasks’ states as the run has them, and as the board was last told. */
  #current = '';
  #told = '';
  #closed = false;

  constructor(runs: Runs, controller: RunController, folder: string) {
    this.#runs = runs;
    this.#controller = controller;
    this.#store = new BoardStore(resolve(runs.services.repository.mainCheckout, folder));
    this.#earlier = new EarlierResults(runs, controller.run.header);
  }

  get behind(): boolean {
    // A run that a new runner merely opened does not count as at work.
    return this.#current !== this.#told && this.#controller.launchContext !== null && !this.#closed;
  }

  get holding(): boolean {
    return this.#held.size > 0;
  }

  follow(): void {
    if (this.#closed) return;
    const before = this.#current;
    this.#current = this.#summary();
    if (this.#current !== before) this.#catchUpSoon();
    this.#triggers ??= this.#startTriggers();
  }

  catchUp(): Promise<void> {
    // A round that has begun may have looked too early, so callers share the one after it.
    return (this.#next ??= this.#inTurn(async () => {
      await Promise.resolve();
      this.#next = null;
      await this.#round();
    }));
  }

  async beforeStep(task: string, step: Step): Promise<void> {
    if (step === 'discard' || step === 'abort-merge') return;
    await this.catchUp();
    if (step !== 'work' || this.#held.has(task)) return;
    throw new Problem(
      'not-claimed',
      `Task ${task} could not be claimed on the board.`,
      `See why with ${plaitCommand('board', 'get', task)}, and run again.`,
    );
  }

  toolServers(task: string): ToolServer[] {
    const args = [join(__dirname, 'cli.js'), 'mcp', `--dir=${this.#store.folder}`];
    // Codex hands a server none of the session's own variables.
    const place = { PLAIT_WORKFLOW: this.#controller.run.header.workflow, PLAIT_TASK: task };
    const env = { ...place, ELECTRON_RUN_AS_NODE: '1', NODE_OPTIONS: '' };
    return [{ name: 'plait', command: process.execPath, args, env }];
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    this.#triggers?.dispose();
    this.#held.clear();
    if (this.#isMergedByHand()) return;
    await this.#inTurn(async () => {
      const { run } = this.#controller;
      const accepted = [...syncStatesOf(run)].filter(([, { kind }]) => kind === 'accepted');
      await this.#store.change((board) => syncBoard(board, run, new Map(accepted)));
    }).catch(logError);
  }

  #summary(): string {
    const { run } = this.#controller;
    const skipped = [...run.tasks].filter(([, task]) => task.skipped).map(([id]) => id);
    return JSON.stringify([[...syncStatesOf(run)], skipped]);
  }

  #catchUpSoon(): void {
    this.catchUp().catch(logError);
  }

  #startTriggers(): Watch {
    const timer = setInterval(() => this.#catchUpSoon(), CHECK_MS);
    let files: Watch | undefined;
    try {
      files = watchFolder(this.#store.folder, () => this.#catchUpSoon());
    } catch (error) {
      logError(error);
    }
    return {
      dispose() {
        clearInterval(timer);
        files?.dispose();
      },
    };
  }

  async #round(): Promise<void> {
    if (this.#closed) return;
    const { run, services } = this.#controller;
    const summary = this.#summary();
    try {
      services.requireLock();
      await this.#runs.statusesOf([this.#controller]);
      if (this.#isMergedByHand()) {
        this.#held.clear();
        return;
      }
      const { held, snapshot } = await this.#store.change((board) => ({
        held: syncBoard(board, run, syncStatesOf(run)),
        snapshot: board.snapshot(),
      }));
      this.#held = this.#isOpen() ? held : new Set();
      await this.#replan(snapshot);
    } finally {
      // Also after a failure, which the next step reports: the run must be able to come to rest.
      this.#told = summary;
      this.#controller.reconcile();
    }
  }

  async #replan(snapshot: BoardSnapshot): Promise<void> {
    const { run } = this.#controller;
    const { board } = run.settings;
    if (!board || !this.#takesTasks()) return;
    const members = membersOf(snapshot, run, { maxTasks: board.maxTasks, asked: false });
    // The run does not stand still during a look-up.
    if (await this.#earlier.lookUp(members)) return this.#replan(snapshot);
    const plan = boardPlan(members, {
      settings: { ...run.settings, board },
      integration: finalTaskOf(run).spec,
      header: run.header,
      earlier: this.#earlier,
    });
    this.#controller.commit(planChanges(run, plan));
  }

  /** The board is then no longer the run's to correct: a task that someone reopens stays open. */
  #isMergedByHand(): boolean {
    return this.#controller.status.state === 'landed' && !this.#controller.run.closed;
  }

  #isOpen(): boolean {
    return !this.#closed && !this.#controller.run.closed;
  }

  /** A task added after the run came to its end waits for `board run`: nobody expects a session. */
  #takesTasks(): boolean {
    const { status, launchContext } = this.#controller;
    return isUnderWay(status) && launchContext !== null && this.#isOpen();
  }
}
