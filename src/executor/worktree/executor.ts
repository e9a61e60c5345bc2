import type { Session } from '../../agents/agent';
import { Problem } from '../../common/problem';
import type { Conflict, Rev } from '../../common/revisions';
import { printable } from '../../common/words';
import type {
  CommandEnd,
  MergingExecutor,
  MergingWorkspace,
  ProcessIO,
  SessionLaunch,
  WorkspaceRequest,
  WorkspaceUpdate,
} from '../executor';
import { LocalWorkspace } from '../local';
import type { MergeConclusion } from './open-merge';
import {
  describeSetup,
  rewriteInputs,
  wantedSetup,
  whySetUp,
  type WantedSetup,
} from './passed-setup';
import type { WorktreePool } from './pool';
import { SharedGuard, type Guard } from './shared/guard';
import type { Worktree } from './worktree';

/** Gives each task a git worktree of its own, from a pool. */
export class WorktreeExecutor implements MergingExecutor {
  readonly #guard: Guard;

  constructor(
    readonly pool: WorktreePool,
    guard: Guard = new SharedGuard(pool.repository, pool.folder),
  ) {
    this.#guard = guard;
  }

  /** Takes over from an earlier runner. Every workspace but these is free. */
  async recover(held: string[]): Promise<void> {
    // A config that git cannot change must not keep the runner from starting.
    await this.#guard.recover(held).catch(() => undefined);
    await this.pool.open(held);
  }

  open(request: WorkspaceRequest, io: ProcessIO): Promise<WorktreeWorkspace> {
    return this.#lease(request, io, () => Promise.resolve());
  }

  /** Setup runs ahead only once it is known that a task can then skip it. */
  async prepare(request: WorkspaceRequest, io: ProcessIO): Promise<string> {
    const wanted = wantedSetup(request, () => io.taskEnv());
    const setup = wanted && this.pool.hasLasting(wanted) ? wanted.command : null;
    const { ref } = await this.open({ ...request, setup }, io);
    await this.release(ref);
    return ref;
  }

  openMerge(
    request: WorkspaceRequest,
    conflict: Conflict,
    io: ProcessIO,
  ): Promise<WorktreeWorkspace> {
    // After setup, which may read a file that will have conflict markers.
    return this.#lease(request, io, (worktree) => worktree.openMerge(conflict));
  }

  async reopen(ref: string): Promise<WorktreeWorkspace | null> {
    const worktree = await this.pool.held(ref);
    return worktree && new WorktreeWorkspace(worktree, this.#guard);
  }

  servesAnother(ref: string, snapshotPrefix: string): boolean {
    const holder = this.pool.asItIs(ref)?.lease.snapshotPrefix;
    return holder !== undefined && !`${holder}/`.startsWith(`${snapshotPrefix}/`);
  }

  release(ref: string): Promise<void> {
    return this.pool.release(ref, this.#guard.release(ref));
  }

  async #lease(
    request: WorkspaceRequest,
    io: ProcessIO,
    afterSetup: (worktree: Worktree) => Promise<void>,
  ): Promise<WorktreeWorkspace> {
    const wanted = wantedSetup(request, () => io.taskEnv());
    const worktree = await this.pool.lease(request, wanted);
    const workspace = new WorktreeWorkspace(worktree, this.#guard);
    try {
      await this.#guard.forget(worktree);
      if (wanted) await workspace.setUpOnce(wanted, io);
      else await workspace.setUp(request.setup, io);
      await afterSetup(worktree);
      return workspace;
    } catch (error) {
      await this.release(workspace.ref);
      throw error;
    }
  }
}

export class WorktreeWorkspace extends LocalWorkspace implements MergingWorkspace {
  readonly ref = this.path;
  readonly #guard: Guard;

  constructor(
    readonly worktree: Worktree,
    guard: Guard,
  ) {
    super(worktree.path);
    this.#guard = guard;
  }

  async update(request: WorkspaceUpdate, io: ProcessIO): Promise<void> {
    await this.worktree.fetchWork();
    await this.worktree.update(request);
    if (!request.isSetUp) await this.setUp(request.setup, io);
  }

  async setUp(command: string | null, io: ProcessIO): Promise<void> {
    if (command === null) return;
    io.settingUp();
    const { failure } = await this.worktree.setUp(() => this.run(command, io));
    for (const warning of this.worktree.setupWarnings()) io.warn(warning);
    if (failure === null) return;
    throw new Problem(
      'setup-failed',
      `The setup command ${failure}`,
      "(The task's log has its output. Fix `workspace.setup`, and run again.)",
    );
  }

  /** For a worktree that has just been leased. */
  async setUpOnce(wanted: WantedSetup, io: ProcessIO): Promise<void> {
    const { worktree } = this;
    const earlier = worktree.lease.passedSetup;
    const why = (await whySetUp(worktree, wanted)) ?? (await rewriteInputs(worktree));
    if (why === null) {
      const same = earlier?.inputs
        ? ` on the same ${printable(earlier.inputs)}`
        : ', and still no file matches `workspace.setupInputs`';
      io.terminal().print(`Setup is skipped: it has passed in this worktree${same}.`);
      for (const warning of worktree.setupWarnings()) io.warn(warning);
      return;
    }
    io.terminal().print(printable(`Setup runs: ${why}.`));
    await this.setUp(wanted.command, io);
    await worktree.rememberSetup(await describeSetup(worktree, wanted, earlier));
  }

  fill(tree: string): Promise<void> {
    return this.worktree.fill(tree);
  }

  override run(command: string, io: ProcessIO, cwd?: string): Promise<CommandEnd> {
    return this.#guarded(io, { isCheck: false }, (traced) => super.run(command, traced, cwd));
  }

  override check(commands: string[], io: ProcessIO, cwd?: string): Promise<CommandEnd[]> {
    return this.undoingWrites(() =>
      this.#guarded(io, { isCheck: true }, (traced) => super.check(commands, traced, cwd)),
    );
  }

  override undoingWrites<T>(work: () => Promise<T>): Promise<T> {
    return this.worktree.check(work);
  }

  override async startSession(launch: SessionLaunch, io: ProcessIO): Promise<Session> {
    const traced = await this.#guard.begin(this.worktree, io, { isCheck: false });
    const end = (): Promise<void> => this.#guard.end(this.worktree, io);
    try {
      const session = await super.startSession(launch, traced);
      return {
        ended: session.ended.finally(end),
        finish: (options) => session.finish(options),
        stop: () => session.stop(),
      };
    } catch (error) {
      await end();
      throw error;
    }
  }

  async capture(
    _known: string | null,
    io: ProcessIO,
  ): Promise<{ tree: string; messages: string[] }> {
    const { warnings, ...captured } = await this.worktree.capture();
    // These describe the files as they are now. The others tell of something that happened.
    io.withdrawWarnings('ignored-files');
    io.withdrawWarnings('setup-rewrote');
    for (const warning of [...(await this.worktree.takeWarnings()), ...warnings]) io.warn(warning);
    await this.#guard.inspect(this.worktree, captured.tree, io);
    return captured;
  }

  settle(result: Rev): Promise<string | null> {
    return this.worktree.settle(result);
  }

  snapshot(): Promise<string | null> {
    return this.worktree.snapshot();
  }

  concludeMerge(conflict: Conflict, options: { dropBoth: boolean }): Promise<MergeConclusion> {
    return this.worktree.concludeMerge(conflict, options);
  }

  async #guarded<T>(
    io: ProcessIO,
    options: { isCheck: boolean },
    work: (traced: ProcessIO) => Promise<T>,
  ): Promise<T> {
    const traced = await this.#guard.begin(this.worktree, io, options);
    try {
      return await work(traced);
    } finally {
      await this.#guard.end(this.worktree, io);
    }
  }
}
