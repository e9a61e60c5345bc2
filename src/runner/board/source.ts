import { join, resolve } from 'node:path';
import pLimit from 'p-limit';
import type { ToolServer } from '../../agents/agent';
import { BOARD_FOLDER, BoardStore } from '../../board/store';
import type { BoardSnapshot } from '../../board/task';
import { watchFolder, type Watch } from '../../board/watch';
import type { Environment } from '../../common/environment';
import { Problem } from '../../common/problem';
import { plaitCommand } from '../../common/shell-quoting';
import { isCleanUp, type Step } from '../../engine/activity';
import { planChanges, type RunEvent } from '../../engine/events';
import { finalTaskOf, taskOf, type LandedTasks } from '../../engine/model';
import { isRebasingOver } from '../../git/checkouts';
import { resultsOf } from '../../project/board-results';
import { isUnderWay } from '../../protocol/status';
import { INTEGRATION } from '../../workflow/model';
import type { RunController } from '../controller';
import { logError } from '../log';
import type { Runs } from '../runs';
import type { TaskSource } from '../step-host';
import { boardPlan } from './plan';
import { landedBefore, otherResultsOf, unnoticedLandings } from './results';
import { settingsOf, tasksInReach, type SettingsByTask } from './specs';
import { isReplaced, syncBoard, syncLandings, syncStatesOf } from './sync';

/** For leases that are due, a write that failed, and file systems that tell of no changes. */
const CHECK_MS = 60_000;
const REBASE_CHECK_MS = 1000;

/** Keeps a run and the board in step: claims and results go one way, and new tasks the other. */
export class BoardTaskSource implements TaskSource {
  readonly #runs: Runs;
  readonly #controller: RunController;
  readonly #store: BoardStore;
  readonly #folder: string;
  readonly #inTurn = pLimit(1);
  #next: Promise<void> | null = null;
  #triggers: Watch | null = null;
  #held = new Set<string>();
  /** The tasks’ states as the run has them, and as the board was last told. */
  #current = '';
  #told = '';
  #closed = false;
  #landedBefore: string[] | undefined;
  #afterRebase: NodeJS.Timeout | undefined;
  #landings: LandedTasks[] = [];
  /** The tasks' own settings, and what they were read from. */
  #own: { from: string; settings: SettingsByTask } = { from: '', settings: new Map() };
  /** As of when each task's settings were last valid. */
  readonly #environments = new Map<string, Environment>();

  constructor(runs: Runs, controller: RunController, folder: string) {
    this.#runs = runs;
    this.#controller = controller;
    this.#store = new BoardStore(resolve(runs.services.repository.mainCheckout, folder));
    this.#folder = folder;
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
    if (isCleanUp(step)) return;
    await this.catchUp();
    const settings = this.#own.settings.get(task);
    const lacksEnv =
      taskOf(this.#controller.run, task).spec.hasEnv && !this.#environments.has(task);
    if (settings instanceof Problem && lacksEnv) throw settings;
    if (step !== 'work' || this.#held.has(task)) return;
    throw new Problem(
      'not-claimed',
      `Task ${task} could not be claimed on the board.`,
      `See why with ${plaitCommand('board', 'get', task)}, and run again.`,
    );
  }

  async requireCurrent(ids: readonly string[]): Promise<void> {
    const [{ run }, { tasks }] = [this.#controller, await this.#store.read()];
    const results = new Set(resultsOf(tasks));
    const reopened = tasks.find(
      (it) => it.reopened > 0 && ids.includes(String(it.id)) && isReplaced(run, it),
    );
    const carried = ids.includes(INTEGRATION) ? finalTaskOf(run).spec.inherits : [];
    const dropped = carried.find(({ commit }) => !results.has(commit));
    if (!reopened && !dropped) return;
    throw new Problem(
      'result-withdrawn',
      reopened
        ? `Task ${reopened.id} has been reopened, and the run still has its earlier result.`
        : `The run carries ${dropped?.commit.slice(0, 10) ?? ''}, the result of a task that has been reopened or deleted since.`,
      'Bring the run up to date with `plait board run`, and land again.',
    );
  }

  takeLandings(): RunEvent[] {
    return this.#landings.splice(0).map((landed) => ({ type: 'tasks-landed', landed }));
  }

  environmentOf(task: string): Environment {
    const board = this.#folder !== BOARD_FOLDER && { PLAIT_BOARD: this.#store.folder };
    return { ...this.#environments.get(task), ...board };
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
    clearTimeout(this.#afterRebase);
    this.#held.clear();
    await this.#inTurn(async () => {
      const { run, status } = this.#controller;
      const accepted = [...syncStatesOf(run)].filter(([, { kind }]) => kind === 'accepted');
      await this.#store.change((board) => {
        if (!this.#isMergedByHand()) syncBoard(board, run, new Map(accepted));
        syncLandings(board, run, status);
      });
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
      if (await this.#isBeingRebased()) {
        // What was free before the rebase still is, and is claimed afterwards.
        const started = [...syncStatesOf(run)].filter(([, { kind }]) => kind === 'started');
        this.#held = new Set(started.map(([id]) => id));
        clearTimeout(this.#afterRebase);
        this.#afterRebase = setTimeout(() => this.#catchUpSoon(), REBASE_CHECK_MS);
        return;
      }
      const { held, snapshot } = await this.#store.change((board) => {
        const held = syncBoard(board, run, syncStatesOf(run));
        syncLandings(board, run, this.#controller.status);
        return { held, snapshot: board.snapshot() };
      });
      this.#held = this.#isOpen() ? held : new Set();
      await this.#readSettings(snapshot);
      this.#landings = await unnoticedLandings(services.repository, run, snapshot);
      await this.#replan(snapshot);
      // A runner that was only asked for the status records nothing.
      if (this.#controller.launchContext && this.#isOpen())
        this.#controller.commit(this.takeLandings());
    } finally {
      // Also after a failure, which the next step reports: the run must be able to come to rest.
      this.#told = summary;
      this.#controller.reconcile();
    }
  }

  async #readSettings(snapshot: BoardSnapshot): Promise<void> {
    const { run, launchContext } = this.#controller;
    const { board, file, agents } = run.settings;
    if (!board || !launchContext) return;
    const inReach = tasksInReach(snapshot, run);
    const from = JSON.stringify([
      board.template,
      agents,
      inReach.map(({ id, plait }) => [id, plait]),
    ]);
    if (from === this.#own.from) return;
    const settings = await settingsOf(
      resolve(this.#controller.checkout(), file),
      inReach,
      board.template,
      agents,
    );
    this.#own = { from, settings };
    for (const id of inReach.map((task) => String(task.id))) {
      const own = settings.get(id);
      if (!(own instanceof Problem)) this.#environments.set(id, own?.task.env ?? {});
    }
  }

  async #replan(snapshot: BoardSnapshot): Promise<void> {
    const { run, services } = this.#controller;
    if (!this.#takesTasks()) return;
    const { settings } = run;
    const results = await otherResultsOf(services.repository, run, {
      board: snapshot,
      status: this.#controller.status,
      unnoticed: this.#landings,
      folder: this.#folder,
      landed: () => (this.#landedBefore ??= landedBefore(this.#runs, run)),
    });
    // The run has not stood still meanwhile.
    if (!settings.board || settings !== run.settings || !this.#takesTasks()) return;
    const { plan, base, events } = boardPlan({
      run,
      board: snapshot,
      results,
      own: this.#own.settings,
      asked: false,
      settings: { ...settings, board: settings.board },
      integration: finalTaskOf(run).spec,
    });
    const advance: RunEvent[] = base ? [{ type: 'base-advanced', base }] : [];
    this.#controller.commit([...advance, ...planChanges(run, plan), ...events]);
  }

  /** Its files then pass through older states, and git stops if one of them is changed. */
  #isBeingRebased(): Promise<boolean> {
    return isRebasingOver(this.#controller.services.repository, this.#store.folder);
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
