import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, relative } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import * as z from 'zod';
import type { Agent, Session, SessionEnd, SessionUpdate } from '../../../agents/agent';
import { inspect } from '../../../agents/installation';
import { locateAgent, type Program } from '../../../agents/locate';
import { BUILT_IN_AGENTS, findAgent } from '../../../agents/registry';
import { currentEnvironment, type Environment } from '../../../common/environment';
import { readJson } from '../../../common/read-json';
import { remove, statOf } from '../../../git/files';
import { git, gitVersion } from '../../../git/run-git';
import { ProcessLedger } from '../../../terminal/process-ledger';
import { pathVariableOf } from '../../../workflow/model';
import type { ProcessIO } from '../../executor';
import { WorktreeExecutor, type WorktreeWorkspace } from '../../worktree/executor';
import { findPooled } from '../../worktree/location';
import { WorktreePool } from '../../worktree/pool';
import { rawChanges } from '../../worktree/raw-names';
import { NO_GUARD } from '../../worktree/shared/guard';
import { Channel } from '../channel';
import type { ProcessStart, WorkerMethod, WorkerParams, WorkerReply } from '../messages';
import { captureWork } from './capture';
import { readChunk, writeChunk, writeLink } from './files';
import { Inventory } from './inventory';
import { WorkerRepository } from './repository';
import { RelayedTerminal } from './terminal';
import { RelayedTools } from './tools';

type Answer<M extends WorkerMethod> = [WorkerReply<M>] extends [null]
  ? unknown
  : WorkerReply<M> | Promise<WorkerReply<M>>;
type Handlers = { [M in WorkerMethod]: (params: WorkerParams[M]) => Answer<M> };

const NO_PROCESS: ProcessStart = { env: {}, taskEnv: {} };
const latestSession = z.object({ id: z.string(), record: z.string() });

/** The worktree executor, for one task at a time, at a runner's call. */
export class WorkerServer {
  /** Resolves once the runner is gone and the task's processes have been ended. */
  readonly ended: Promise<unknown>;
  readonly #folder: string;
  readonly #channel: Channel;
  readonly #ledger: ProcessLedger;
  readonly #terminal: RelayedTerminal;
  readonly #tools: RelayedTools;
  readonly #repository: WorkerRepository;
  readonly #executor: WorktreeExecutor;
  #inventory: Inventory | null = null;
  #held: WorktreeWorkspace | null = null;
  /** The call that runs processes. */
  #call: {
    abort: AbortController;
    ended: Promise<unknown>;
    finish?: WorkerParams['finish'];
    session?: Session;
  } | null = null;

  constructor(folder: string, input: Readable, output: Writable) {
    const handlers = this.#handlers();
    this.#folder = folder;
    this.#channel = new Channel(input, output, (method, params) =>
      handlers[method as WorkerMethod](params as never),
    );
    this.#ledger = new ProcessLedger(join(folder, 'processes'));
    this.#terminal = new RelayedTerminal(this.#channel, this.#ledger);
    this.#tools = new RelayedTools(this.#channel);
    this.#repository = new WorkerRepository(folder);
    this.#executor = new WorktreeExecutor(
      new WorktreePool(this.#repository, this.#repository.folder),
      NO_GUARD,
    );
    // An agent that nobody watches must not go on spending.
    this.ended = this.#channel.closed.then(() => {
      this.#call?.abort.abort();
      return this.#call?.ended;
    });
  }

  get #workspace(): WorktreeWorkspace {
    if (!this.#held) throw new Error('The worker has no task.');
    return this.#held;
  }

  /** It is on disk, for a worker that takes over. */
  get #sessionFile(): string {
    return join(this.#folder, 'session.json');
  }

  #handlers(): Handlers {
    return {
      hello: async () => ({
        folder: this.#folder,
        home: homedir(),
        node: process.versions.node,
        git: await gitVersion(),
      }),
      inspect: async ({ env }) =>
        (await Promise.all(BUILT_IN_AGENTS.map((agent) => examine(agent, env)))).flat(),
      init: (params) => this.#repository.init(params),
      write: writeChunk,
      link: writeLink,
      read: readChunk,
      open: (params) => this.#open(params),
      recover: () => this.#recover(),
      update: (params) => this.#withProcesses(params, (io) => this.#workspace.update(params, io)),
      become: async ({ tree }) => {
        const { worktree } = this.#workspace;
        await worktree.apply(
          await rawChanges(worktree.location, await worktree.peek(), tree),
          tree,
        );
      },
      settle: async (result) => {
        await this.#workspace.settle(result);
      },
      setRef: async ({ ref, commit }) => {
        await git(this.#repository.checkout, ['update-ref', ref, commit]);
      },
      openMerge: ({ right }) => {
        const { worktree } = this.#workspace;
        return worktree.openMerge({ left: worktree.lease.start.commit, right });
      },
      concludeMerge: async ({ conflict, dropBoth }) => {
        const outcome = await this.#workspace.concludeMerge(conflict, { dropBoth });
        return 'unresolved' in outcome ? outcome.unresolved : [];
      },
      run: (params) =>
        this.#withProcesses(params, (io) => this.#workspace.run(params.command, io, params.cwd)),
      check: (params) =>
        this.#withProcesses(params, (io) => this.#workspace.check(params.commands, io, params.cwd)),
      session: (params) => this.#withProcesses(params, (io) => this.#session(params, io)),
      finish: (options) => {
        if (this.#call) this.#call.finish = options;
        this.#call?.session?.finish(options);
      },
      abort: () => this.#call?.abort.abort(),
      input: (params) => this.#terminal.input(params),
      resize: (size) => this.#terminal.resize(size),
      toolData: (params) => this.#tools.receive(params),
      capture: (params) =>
        captureWork(this.#workspace.worktree, params, join(this.#folder, 'packs')),
      record: () => this.#record(),
      reset: () => this.#reset(),
    };
  }

  async #open(params: WorkerParams['open']): Promise<{ path: string }> {
    const repository = this.#repository;
    await repository.expectTask(params);
    const request = { ...params, checkout: repository.checkout, setup: null };
    this.#held = await this.#executor.open(
      request,
      this.#io(NO_PROCESS, new AbortController().signal),
    );
    await repository.forgetEarlierTask(this.#held.worktree.location);
    const { branch, start } = params;
    if (branch !== null)
      await git(repository.checkout, ['update-ref', `refs/heads/${branch}`, start.commit]);
    this.#inventory ??= Inventory.take(repository.folder);
    return { path: this.#held.path };
  }

  async #recover(): Promise<{ path: string }> {
    await this.#ledger.endLeftovers();
    const paths = (await findPooled(this.#repository)).map(({ folder }) => folder);
    await this.#executor.recover(paths);
    this.#held = await this.#executor.reopen(paths[0] ?? '');
    return { path: this.#workspace.path };
  }

  async #reset(): Promise<boolean> {
    const { ref } = this.#workspace;
    this.#held = null;
    if (!this.#inventory?.restore()) return false;
    await this.#executor.release(ref);
    return this.#repository.clearCheckout();
  }

  async #session(
    { launch, toolServers, cwd, taskEnv }: WorkerParams['session'],
    io: ProcessIO,
  ): Promise<SessionEnd> {
    const over = new AbortController();
    const onUpdate = (update: SessionUpdate): void => {
      if (update.kind === 'session') writeFileSync(this.#sessionFile, JSON.stringify(update));
      // Such edits can reach nobody's checkout.
      if (update.kind !== 'edited') this.#channel.tell('update', update);
    };
    try {
      await remove(this.#sessionFile);
      const agent = findAgent(launch.agent);
      if (agent) await loggedInProgram(agent, io.environment(''));
      const session = await this.#workspace.startSession(
        {
          ...launch,
          cwd,
          taskEnv,
          onUpdate,
          executable: io.environment('')[pathVariableOf(launch.agent.agent)],
          folder: join(this.#folder, 'session'),
          checkout: this.#repository.checkout,
          toolServers: await this.#tools.serve(toolServers, this.#folder, over.signal),
          // Each container is a first start, and nobody should have to pick a theme for every task.
          unattended: true,
        },
        io,
      );
      if (this.#call) this.#call.session = session;
      if (this.#call?.finish) session.finish(this.#call.finish);
      return await session.ended;
    } finally {
      over.abort();
    }
  }

  async #record(): Promise<WorkerReply<'record'>> {
    const latest = await readJson(this.#sessionFile, latestSession);
    const stat = latest && (await statOf(latest.record));
    return (
      stat && {
        id: latest.id,
        path: relative(homedir(), latest.record),
        stamp: `${stat.size} ${stat.mtimeMs}`,
      }
    );
  }

  #withProcesses<T>(start: ProcessStart, work: (io: ProcessIO) => Promise<T>): Promise<T> {
    const abort = new AbortController();
    const answer = work(this.#io(start, abort.signal)).finally(() => (this.#call = null));
    this.#call = { abort, ended: answer.catch(() => undefined) };
    return answer;
  }

  #io({ env, taskEnv }: ProcessStart, signal: AbortSignal): ProcessIO {
    return {
      signal,
      environment: () => ({ ...currentEnvironment(), ...env }),
      taskEnv: () => taskEnv,
      terminal: () => this.#terminal,
      settingUp: () => undefined,
      warn: (warning) => this.#channel.tell('warn', warning),
      withdrawWarnings: () => undefined,
    };
  }
}

async function examine(agent: Agent, env: Environment): Promise<WorkerReply<'inspect'>> {
  const program = await loggedInProgram(agent, { ...currentEnvironment(), ...env });
  return program ? [{ name: agent.id, ...(await inspect(agent, program)) }] : [];
}

async function loggedInProgram(agent: Agent, env: Environment): Promise<Program | null> {
  const program = await locateAgent(agent, env, env[pathVariableOf(agent.id)]);
  if (program) await agent.logInWithKey(program.executable, program.env);
  return program;
}
