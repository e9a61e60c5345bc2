import { Problem } from '../../common/problem';
import type { Conflict, Rev } from '../../common/revisions';
import type {
  CommandEnd,
  Executor,
  StepIO,
  Workspace,
  WorkspaceRequest,
  WorkspaceSetup,
} from '../executor';
import { LocalWorkspace } from '../local';
import type { WorktreePool } from './pool';
import type { Worktree } from './worktree';

/** Gives each task a git worktree of its own, from a pool. */
export class WorktreeExecutor implements Executor {
  constructor(readonly pool: WorktreePool) {}

  recover(held: string[]): Promise<void> {
    return this.pool.open(held);
  }

  open(request: WorkspaceRequest, io: StepIO): Promise<WorktreeWorkspace> {
    return this.#lease(request, (workspace) => workspace.setUp(request.setup, io));
  }

  /** A workspace at `conflict.left`, in which the merge is open. */
  openMerge(request: WorkspaceRequest, conflict: Conflict, io: StepIO): Promise<WorktreeWorkspace> {
    return this.#lease(request, async (workspace) => {
      // First, since setup may read a file that will have conflict markers.
      await workspace.setUp(request.setup, io);
      await workspace.worktree.openMerge(conflict);
    });
  }

  async reopen(ref: string): Promise<WorktreeWorkspace | null> {
    const worktree = await this.pool.held(ref);
    return worktree && new WorktreeWorkspace(worktree);
  }

  servesAnother(ref: string, snapshotPrefix: string): boolean {
    const holder = this.pool.holderOf(ref);
    return holder !== null && !`${holder}/`.startsWith(`${snapshotPrefix}/`);
  }

  release(ref: string): Promise<void> {
    return this.pool.release(ref);
  }

  async #lease(
    request: WorkspaceRequest,
    prepare: (workspace: WorktreeWorkspace) => Promise<void>,
  ): Promise<WorktreeWorkspace> {
    const workspace = new WorktreeWorkspace(await this.pool.lease(request));
    try {
      await prepare(workspace);
      return workspace;
    } catch (error) {
      await this.release(workspace.ref);
      throw error;
    }
  }
}

export class WorktreeWorkspace extends LocalWorkspace implements Workspace {
  readonly ref = this.path;

  constructor(readonly worktree: Worktree) {
    super(worktree.path);
  }

  async update(request: WorkspaceSetup, io: StepIO): Promise<void> {
    await this.worktree.update(request);
    await this.setUp(request.setup, io);
  }

  async setUp(command: string | null, io: StepIO): Promise<void> {
    if (command === null) return;
    io.settingUp();
    const { failure } = await this.worktree.setUp(() => this.run(command, io));
    for (const warning of this.worktree.setupWarnings()) io.warn(warning);
    if (failure === null) return;
    throw new Problem(
      'setup-failed',
      `The setup command ${failure}`,
      '(`plait logs` has its output. Fix `workspace.setup`, and run again.)',
    );
  }

  override check(commands: string[], io: StepIO): Promise<CommandEnd[]> {
    return this.worktree.check(() => super.check(commands, io));
  }

  async capture(_known: string | null, io: StepIO): Promise<{ tree: string; messages: string[] }> {
    const { warnings, ...captured } = await this.worktree.capture();
    // These describe the files as they are now. The others tell of something that happened.
    io.withdrawWarnings('ignored-files');
    io.withdrawWarnings('setup-rewrote');
    for (const warning of warnings) io.warn(warning);
    return captured;
  }

  settle(result: Rev): Promise<string | null> {
    return this.worktree.settle(result);
  }

  snapshot(): Promise<string | null> {
    return this.worktree.snapshot();
  }
}
