import type { Session } from '../../agents/agent';
import { errorCode, explain } from '../../common/problem';
import type { Conflict, Rev } from '../../common/revisions';
import type { RunsOn } from '../../workflow/runs-on';
import type {
  CommandEnd,
  MergingWorkspace,
  SessionLaunch,
  StepIO,
  WorkspaceUpdate,
} from '../executor';
import type { MergeConclusion } from '../worktree/open-merge';
import type { Worktree } from '../worktree/worktree';
import { ABORT_MS, PATIENCE_MS, type RemoteCopy } from './copy';
import { Rescue } from './rescue';
import { startRemoteSession } from './session';
import { scopeOf, startCopy } from './start-copy';
import { captureMsOf } from './variables';
import type { Workers } from './workers';

/**
 * A worktree on this machine, whose processes run on a copy of it in a worker. The worktree is what
 * the task holds, and what people see and edit. A worker comes when a process needs one, and goes
 * with the task's terminal.
 */
export class RemoteWorkspace implements MergingWorkspace {
  readonly ref: string;
  readonly path: string;
  readonly #worktree: Worktree;
  readonly #workers: Workers;
  #runsOn: RunsOn;
  #copy: RemoteCopy | null = null;
  /** Each new worker has to run it. */
  #setup: string | null = null;
  /** True from its lease until anyone may have written in the worktree. */
  #isUntouched: boolean;
  /** While nothing that its processes write is to be kept. */
  #isUndoing = false;
  readonly #letGo = (): void => this.letGo();

  constructor(worktree: Worktree, workers: Workers, runsOn: RunsOn, { isNew }: { isNew: boolean }) {
    this.ref = this.path = worktree.path;
    this.#worktree = worktree;
    this.#workers = workers;
    this.#runsOn = runsOn;
    this.#isUntouched = isNew;
  }

  /** For a later step, whose settings may differ. */
  reopened(runsOn: RunsOn): this {
    if (JSON.stringify(runsOn) !== JSON.stringify(this.#runsOn)) this.letGo();
    this.#runsOn = runsOn;
    this.#isUntouched = false;
    return this;
  }

  /** Gives its worker back. Between calls, that holds nothing that the worktree lacks. */
  letGo(): void {
    if (this.#copy)
      this.#workers.giveBack(this.#copy.worker, scopeOf(this.#worktree, this.#runsOn));
    this.#copy = null;
  }

  async update(request: WorkspaceUpdate, io: StepIO): Promise<void> {
    const { setup, isSetUp = false } = request;
    await this.#worktree.update(request);
    this.#setup = setup;
    const isLive = this.#copy?.worker.isConnected ?? false;
    if (setup !== null && !(isLive && isSetUp)) io.settingUp();
    if (isLive) await (await this.#ready(io)).update(isSetUp ? null : setup, io);
    else if (setup !== null) await this.#ready(io, { isSetUp });
  }

  fill(tree: string): Promise<void> {
    this.#isUntouched = false;
    return this.#worktree.fill(tree);
  }

  async run(command: string, io: StepIO, cwd?: string): Promise<CommandEnd> {
    const copy = await this.#ready(io);
    return this.#capturing(copy, io, () => copy.runProcesses('run', { command, cwd }, io));
  }

  async check(commands: string[], io: StepIO, cwd?: string): Promise<CommandEnd[]> {
    const copy = await this.#ready(io);
    return (await copy.runProcesses('check', { commands, cwd }, io)).slice(0, commands.length);
  }

  async undoingWrites<T>(work: () => Promise<T>): Promise<T> {
    this.#isUndoing = true;
    try {
      return await work();
    } finally {
      this.#isUndoing = false;
      if (this.#copy) this.#copy.synced = null;
    }
  }

  async startSession(launch: SessionLaunch, io: StepIO): Promise<Session> {
    const copy = await this.#ready(io);
    return startRemoteSession(copy, launch, io, {
      worktree: this.#worktree,
      capturing: (work) => this.#capturing(copy, io, work, launch.folder),
    });
  }

  /** A worker's index knows which side was chosen where there are no markers. */
  async concludeMerge(
    conflict: Conflict,
    options: { dropBoth: boolean },
  ): Promise<MergeConclusion> {
    if (!this.#copy) return this.#worktree.concludeMerge(conflict, options);
    const unresolved = await this.#copy.worker.call('concludeMerge', { conflict, ...options });
    return unresolved.length > 0 ? { unresolved } : { tree: await this.#worktree.peek() };
  }

  async capture(_known: string | null, io: StepIO): Promise<{ tree: string; messages: string[] }> {
    const { warnings, ...captured } = await this.#worktree
      .capture()
      .finally(() => this.#passOnWarnings(io));
    for (const warning of warnings) io.warn(warning);
    return captured;
  }

  settle(result: Rev): Promise<string | null> {
    return this.#worktree.settle(result);
  }

  snapshot(): Promise<string | null> {
    return this.#worktree.snapshot();
  }

  /** A copy that is set up, and has what the worktree has. */
  async #ready(io: StepIO, { isSetUp } = { isSetUp: true }): Promise<RemoteCopy> {
    const worktree = this.#worktree;
    io.signal.throwIfAborted();
    io.terminal().onClose(this.#letGo);
    if (this.#copy?.worker.isConnected === false) this.letGo();
    this.#workers.useEnvironment(io.callerEnvironment());
    await worktree.fetchWork();
    await this.#passOnWarnings(io);
    const tree = this.#isUntouched ? worktree.lease.start.tree : await worktree.peek();
    const order = { worktree, runsOn: this.#runsOn, tree, setup: this.#setup, isSetUp };
    const copy = this.#copy;
    await copy?.worker.closingIfStuck(io.signal, ABORT_MS, () => copy.catchUp(tree, io.signal));
    return (this.#copy ??= await startCopy(this.#workers, order, io));
  }

  /** Captures what `work` writes: every minute, and when it ends, however it does. */
  async #capturing<T>(
    copy: RemoteCopy,
    io: StepIO,
    work: () => Promise<T>,
    sessionFolder?: string,
  ): Promise<T> {
    const wanted = { sessionFolder, withFiles: !this.#isUndoing };
    this.#isUntouched = false;
    if (wanted.withFiles) await copy.expectWork(sessionFolder);
    const timer = repeatCapture(() => copy.capture({ ...wanted, isLast: false }), io);
    const [outcome] = await Promise.allSettled([work()]);
    clearInterval(timer);
    try {
      await copy.worker.closingIfStuck(io.signal, PATIENCE_MS, () =>
        copy.capture({ ...wanted, isLast: true }),
      );
    } catch (error) {
      if (!(await this.#giveUpCopy(copy, error).finally(() => this.#passOnWarnings(io))))
        throw error;
    }
    // These describe the files as they are now.
    if (wanted.withFiles)
      for (const code of ['ignored-files', 'setup-rewrote'] as const) io.withdrawWarnings(code);
    await this.#passOnWarnings(io);
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  }

  /** After a last capture has failed. True if no work is missing all the same. */
  async #giveUpCopy({ worker }: RemoteCopy, error: unknown): Promise<boolean> {
    this.#copy = null;
    if (this.#isUndoing || errorCode(error) === 'worktree-lost') {
      this.#workers.remove(worker);
      return this.#isUndoing;
    }
    await this.#workers.detach(worker);
    const rescue = new Rescue(this.#worktree, this.#workers);
    // After a broken pipe, the container may still be there.
    return errorCode(error) === 'worker-lost' && rescue.attempt().catch(() => false);
  }

  async #passOnWarnings(io: StepIO): Promise<void> {
    for (const warning of await this.#worktree.takeWarnings()) io.warn(warning);
  }
}

function repeatCapture(capture: () => Promise<void>, io: StepIO): NodeJS.Timeout {
  let [isUnderWay, failures] = [false, 0];
  const once = async (): Promise<void> => {
    isUnderWay = true;
    try {
      await capture();
      if (failures > 1) io.withdrawWarnings('not-captured');
      failures = 0;
    } catch (error) {
      // A file that vanishes while git reads it fails one capture, and that is no news.
      const message = `The task's work is not being captured from its container. ${explain(error)}`;
      if (++failures === 2) io.warn({ code: 'not-captured', message, paths: [] });
    }
    isUnderWay = false;
  };
  return setInterval(() => void (isUnderWay || once()), captureMsOf(io.callerEnvironment()));
}
