import type { Conflict } from '../../common/revisions';
import { remove } from '../../git/files';
import type { RunsOn } from '../../workflow/runs-on';
import type { MergingExecutor, StepIO, WorkspaceRequest } from '../executor';
import type { WorktreeExecutor, WorktreeWorkspace } from '../worktree/executor';
import type { Worktree } from '../worktree/worktree';
import { Rescue } from './rescue';
import { transfersFolder } from './transfer';
import type { Workers } from './workers';
import { RemoteWorkspace } from './workspace';

/** A workspace has its worker from one step to the next, while executors come and go. */
const workspaces = new WeakMap<Worktree, RemoteWorkspace>();

/** Gives each task a worktree, and runs its processes in a container or a pod. */
export class RemoteExecutor implements MergingExecutor {
  readonly #worktrees: WorktreeExecutor;
  readonly #workers: Workers;
  readonly #runsOn: RunsOn;

  constructor(worktrees: WorktreeExecutor, workers: Workers, runsOn: RunsOn) {
    this.#worktrees = worktrees;
    this.#workers = workers;
    this.#runsOn = runsOn;
  }

  async open(request: WorkspaceRequest, io: StepIO): Promise<RemoteWorkspace> {
    const local = await this.#worktrees.open({ ...request, setup: null }, io);
    return this.#setUp(local, request, io, { isNew: true });
  }

  async openMerge(
    request: WorkspaceRequest,
    conflict: Conflict,
    io: StepIO,
  ): Promise<RemoteWorkspace> {
    const local = await this.#worktrees.openMerge({ ...request, setup: null }, conflict, io);
    return this.#setUp(local, request, io, { isNew: false });
  }

  /** Only the worktree: a container that waits would hold cores that a task could use. */
  prepare(request: WorkspaceRequest, io: StepIO): Promise<string> {
    return this.#worktrees.prepare({ ...request, setup: null }, io);
  }

  async reopen(ref: string): Promise<RemoteWorkspace | null> {
    const local = await this.#worktrees.reopen(ref);
    if (!local) return null;
    return (
      workspaces.get(local.worktree)?.reopened(this.#runsOn) ?? this.#adopt(local, { isNew: false })
    );
  }

  servesAnother(ref: string, snapshotPrefix: string): boolean {
    return this.#worktrees.servesAnother(ref, snapshotPrefix);
  }

  release(ref: string): Promise<void> {
    const worktree = this.#worktrees.pool.asItIs(ref);
    if (worktree) workspaces.get(worktree)?.letGo();
    return this.#worktrees.release(ref);
  }

  #adopt({ worktree }: WorktreeWorkspace, options: { isNew: boolean }): RemoteWorkspace {
    const workspace = new RemoteWorkspace(worktree, this.#workers, this.#runsOn, options);
    workspaces.set(worktree, workspace);
    return workspace;
  }

  async #setUp(
    local: WorktreeWorkspace,
    request: WorkspaceRequest,
    io: StepIO,
    options: { isNew: boolean },
  ): Promise<RemoteWorkspace> {
    const workspace = this.#adopt(local, options);
    try {
      await workspace.update(request, io);
      return workspace;
    } catch (error) {
      await this.release(workspace.ref);
      throw error;
    }
  }
}

/** After the pool has recovered: captures and removes what a killed runner left, without waiting for that. */
export async function recoverContainers(
  { pool }: WorktreeExecutor,
  workers: Workers,
  held: string[],
): Promise<void> {
  await remove(transfersFolder(pool.repository));
  const worktrees = held.flatMap((ref) => pool.asItIs(ref) ?? []);
  workers.recover(worktrees.flatMap(({ lease }) => lease.container?.name ?? []));
  for (const worktree of worktrees.filter(({ lease }) => lease.container)) {
    workers.inBackground(new Rescue(worktree, workers).attempt());
  }
}
