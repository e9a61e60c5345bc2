import { posix } from 'node:path';
import type { Session, SessionEnd, SessionProgress } from '../../agents/agent';
import { currentEnvironment, type Environment } from '../../common/environment';
import { errorCode, explain } from '../../common/problem';
import type { Conflict, Rev } from '../../common/revisions';
import { NO_USAGE } from '../../common/usage';
import { listed } from '../../common/words';
import { AGENT_LABELS } from '../../workflow/model';
import type { RunsOn } from '../../workflow/runs-on';
import type {
  CommandEnd,
  MergingWorkspace,
  SessionLaunch,
  StepIO,
  WorkspaceUpdate,
} from '../executor';
import type { MergeOutcome } from '../worktree/open-merge';
import type { Worktree } from '../worktree/worktree';
import { RemoteCopy } from './copy';
import type { Arrival } from './incoming';
import type { RunnerHandlers } from './messages';
import { ToolRelay } from './relay';
import { rescueWork } from './rescue';
import { recordFile } from './session-records';
import { passedVariables, captureMsOf, patienceMsOf } from './variables';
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
  /** The latest one of what a task has done besides its work. */
  #snapshot: string | null = null;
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
    if (this.#copy) this.#workers.giveBack(this.#copy.worker, this.#scope);
    this.#copy = null;
  }

  async update(request: WorkspaceUpdate, io: StepIO): Promise<void> {
    await this.#worktree.update(request);
    if (this.#copy?.worker.isConnected) {
      await this.#copy.outgoing.copies(io.signal);
      await this.#setUp(this.#copy, null, io);
    }
    await this.setUp(request, io);
  }

  async setUp({ setup, isSetUp = false }: WorkspaceUpdate, io: StepIO): Promise<void> {
    this.#setup = setup;
    if (setup === null || (isSetUp && this.#copy?.worker.isConnected)) return;
    io.settingUp();
    if (this.#copy?.worker.isConnected) await this.#setUp(await this.#ready(io), setup, io);
    else await this.#ready(io, { isStrict: !isSetUp });
  }

  fill(tree: string): Promise<void> {
    this.#isUntouched = false;
    return this.#worktree.fill(tree);
  }

  async run(command: string, io: StepIO, cwd?: string): Promise<CommandEnd> {
    const copy = await this.#ready(io);
    return this.#capturing(copy, io, undefined, () =>
      copy.runProcesses('run', { command, cwd }, this.#startOf(io)),
    );
  }

  async check(commands: string[], io: StepIO, cwd?: string): Promise<CommandEnd[]> {
    const ends = await (
      await this.#ready(io)
    ).runProcesses('check', { commands, cwd }, this.#startOf(io));
    // A worker that leaves one out has not passed it.
    const isWhole = ends.length === commands.length || ends.some(({ failure }) => failure !== null);
    return isWhole
      ? ends.slice(0, commands.length)
      : [...ends, { failure: 'did not run.', output: '' }].slice(0, commands.length);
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
    const { agent, resume, statusNote, verdicts, metered, folder, toolServers, cwd } = launch;
    const copy = await this.#ready(io);
    await copy.outgoing.revisions(launch.revisions ?? [], io.signal);
    if (resume !== null) await copy.records.send(folder, resume);

    const tools = new ToolRelay(copy.worker, toolServers, {
      cwd: this.path,
      env: io.callerEnvironment(),
    });
    let progress: SessionProgress = { lastMessage: null, usage: NO_USAGE };
    const handlers: Partial<RunnerHandlers> = {
      toolData: (params) => tools.receive(params),
      update: (update) => {
        if (update.kind === 'progress')
          progress = { lastMessage: update.lastMessage, usage: update.usage };
        launch.onUpdate(
          update.kind === 'session' ? { ...update, record: recordFile(folder, update.id) } : update,
        );
      },
    };
    const prompt = launch.prompt?.replaceAll(this.path, copy.path) ?? null;
    const params = {
      cwd,
      launch: { agent, prompt, resume, statusNote, verdicts, metered },
      toolServers: toolServers.map(({ name }) => name),
    };
    let hasStarted: () => void = () => undefined;
    const started = new Promise<void>((resolve) => (hasStarted = resolve));
    const ended = this.#capturing(copy, io, folder, async () => {
      const ending = copy.runProcesses('session', params, { ...this.#startOf(io), handlers });
      hasStarted();
      const end = await ending.finally(() => tools.close());
      progress = { lastMessage: end.lastMessage, usage: end.usage };
      if (end.kind !== 'failed' || end.reason !== 'agent-missing') return end;
      const message = `${AGENT_LABELS[agent.agent]} (\`${agent.agent}\`) was not found in the image ${this.#runsOn.image}. Install it there, then run again.`;
      return { ...end, message };
    }).catch((error: unknown): SessionEnd =>
      io.signal.aborted
        ? { kind: 'stopped', ...progress }
        : { kind: 'failed', reason: 'exit', message: explain(error), ...progress },
    );
    await Promise.race([started, ended]);
    return {
      ended,
      finish: (options) => copy.worker.tell('finish', options),
      stop: () => copy.worker.tell('abort', {}),
    };
  }

  /** A worker's index knows which side was chosen where there are no markers. */
  async concludeMerge(conflict: Conflict, options: { dropBoth: boolean }): Promise<MergeOutcome> {
    if (!this.#copy) return this.#worktree.concludeMerge(conflict, options);
    const unresolved = await this.#copy.worker.call('concludeMerge', { conflict, ...options });
    return unresolved.length > 0 ? { unresolved } : { tree: await this.#worktree.peek() };
  }

  async capture(_known: string | null, io: StepIO): Promise<{ tree: string; messages: string[] }> {
    await this.#rescue(io);
    const { warnings, ...captured } = await this.#worktree.capture();
    for (const warning of warnings) io.warn(warning);
    return captured;
  }

  async settle(result: Rev): Promise<string | null> {
    const snapshot = (await this.#worktree.settle(result)) ?? this.#snapshot;
    this.#snapshot = null;
    return snapshot;
  }

  async snapshot(): Promise<string | null> {
    // A container that cannot be reached must not keep a task from being stopped or redone.
    await rescueWork(this.#worktree, this.#workers, currentEnvironment(), {
      isRetried: false,
    }).catch(() => undefined);
    return this.#worktree.snapshot();
  }

  /** A container may serve only the tasks of one run, with the same settings. */
  get #scope(): string {
    return JSON.stringify([posix.dirname(this.#worktree.snapshotPrefix), this.#runsOn]);
  }

  #startOf(io: StepIO): { io: StepIO; passed: Environment } {
    return { io, passed: passedVariables(this.#runsOn, io.callerEnvironment()).passed };
  }

  /** A copy that is set up, and has what the worktree has. */
  async #ready(io: StepIO, { isStrict } = { isStrict: false }): Promise<RemoteCopy> {
    io.signal.throwIfAborted();
    io.terminal().onClose(this.#letGo);
    if (this.#copy?.worker.isConnected === false) this.letGo();
    await this.#rescue(io);
    const tree = this.#isUntouched ? this.#worktree.lease.start.tree : await this.#worktree.peek();
    const isNew = !this.#copy;
    const copy = (this.#copy ??= await this.#openCopy(io));
    try {
      if (isNew) await this.#setUpNew(copy, tree, io, { isStrict });
      await copy.catchUp(tree, io.signal);
      return copy;
    } catch (error) {
      this.#copy = null;
      this.#workers.remove(copy.worker);
      throw error;
    }
  }

  async #openCopy(io: StepIO): Promise<RemoteCopy> {
    const [workers, runsOn, env, { signal }] = [
      this.#workers,
      this.#runsOn,
      io.callerEnvironment(),
      io,
    ];
    const used = await workers.takeIdle(this.#scope, this.#worktree.lease.start.commit);
    const worker =
      used ??
      (await workers.start(runsOn, env, {
        signal,
        patienceMs: patienceMsOf(env),
        note: (text) => io.note(text),
      }));
    const copy = new RemoteCopy(worker, this.#worktree);
    try {
      await copy.open(signal);
    } catch (error) {
      workers.remove(worker);
      // What resists a reset, such as a read-only folder, does not stand in a new container's way.
      if (used && !signal.aborted) return this.#openCopy(io);
      throw error;
    }
    io.note(null);
    const { unset } = passedVariables(runsOn, env);
    io.terminal().print(
      `This runs in ${worker.platform.describe(worker.name)}, of ${runsOn.image}.`,
    );
    if (unset.length > 0)
      io.terminal().print(`\`passEnv\` names ${listed(unset)}, which you have not set.`);
    return copy;
  }

  /** Setup sees the work, which may need more than its baseline. But work that breaks it must be mended there. */
  async #setUpNew(
    copy: RemoteCopy,
    tree: string,
    io: StepIO,
    { isStrict }: { isStrict: boolean },
  ): Promise<void> {
    const { start } = this.#worktree.lease;
    const right = await copy.mergeHead();
    if (right === null) await copy.catchUp(tree, io.signal);
    if (this.#setup !== null) {
      await this.#setUp(copy, this.#setup, io).catch(async (error: unknown) => {
        if (isStrict || copy.synced === start.tree || errorCode(error) !== 'setup-failed')
          throw error;
        io.terminal().print("Setup fails on the task's work, so it runs without that.");
        await copy.become(start.tree, io.signal);
        await this.#setUp(copy, this.#setup, io);
      });
    }
    if (right !== null) await copy.openMerge(right, io.signal);
  }

  async #setUp(copy: RemoteCopy, setup: string | null, io: StepIO): Promise<void> {
    const { lease } = this.#worktree;
    await copy.runProcesses(
      'update',
      { setup, copy: lease.copy, keep: lease.keep },
      this.#startOf(io),
    );
  }

  /** Captures what `work` writes: every minute, and when it ends, however it does. */
  async #capturing<T>(
    copy: RemoteCopy,
    io: StepIO,
    sessionFolder: string | undefined,
    work: () => Promise<T>,
  ): Promise<T> {
    const withFiles = !this.#isUndoing;
    const capture = async (isLast: boolean): Promise<void> =>
      this.#announce(await copy.capture({ isLast, sessionFolder, withFiles }), io);
    this.#isUntouched = false;
    if (withFiles && copy.synced !== null) {
      await this.#worktree.noteContainer({
        name: copy.worker.name,
        synced: copy.synced,
        sessionFolder,
      });
    }
    let [isCapturing, lastFailure] = [false, ''];
    const timer = setInterval(() => {
      if (isCapturing) return;
      isCapturing = true;
      capture(false)
        .then(() => void (lastFailure = ''))
        .catch((error: unknown) => {
          // A file that vanishes while git reads it fails one capture, and that is no news.
          if (lastFailure === explain(error) && copy.worker.isConnected)
            io.note(`Its work is not being captured. ${lastFailure}`);
          lastFailure = explain(error);
        })
        .finally(() => (isCapturing = false));
    }, captureMsOf(io.callerEnvironment()));
    const [outcome] = await Promise.allSettled([work()]);
    clearInterval(timer);
    try {
      await copy.listening(io, {}, () => capture(true));
    } catch (error) {
      this.#copy = null;
      if (withFiles) await this.#workers.detach(copy.worker);
      else this.#workers.remove(copy.worker);
      // After a broken pipe, the container may still be there. If not now, then before the next process.
      if (errorCode(error) === 'worker-lost') await this.#rescue(io).catch(() => undefined);
      throw error;
    }
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  }

  async #rescue(io: StepIO): Promise<void> {
    if (this.#copy) return;
    this.#announce(await rescueWork(this.#worktree, this.#workers, io.callerEnvironment()), io);
  }

  #announce(arrival: Arrival | null, io: StepIO): void {
    for (const warning of arrival?.warnings ?? []) io.warn(warning);
    if (!arrival?.snapshots.length) return;
    this.#snapshot = arrival.snapshots.at(-1) ?? null;
    io.terminal().print(
      `What the task has left outside its work is saved in ${listed(arrival.snapshots, 20)}.`,
    );
  }
}
