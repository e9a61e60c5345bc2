import { join } from 'node:path';
import { expect, vi } from 'vitest';
import type { RunEvent } from '../../../src/engine/events';
import type { RunnerClient } from '../../../src/protocol/client';
import type { Method, Params } from '../../../src/protocol/requests';
import { isClosed, type RunStatus } from '../../../src/protocol/status';
import type { Files } from '../../support/git-repository';
import { statesOf, taskIn, type Project } from '../../support/project';
import { entriesOf, LEFTOVER, processesOf } from './crash-records';
import { CrashingRunner, KILLED } from './crash-runner';
import type { Fuse } from './fuse';

/** A request that has left this in the journal is not made again. Any other can be repeated. */
const RECORDED_AS: Partial<Record<Method, RunEvent['type'][]>> = {
  accept: ['decided'],
  choose: ['decided'],
  redo: ['decided'],
  restore: ['decided'],
  revise: ['decided'],
  skip: ['decided'],
  finish: ['conflict-closed'],
  land: ['landed', 'tasks-landed'],
  undoLanding: ['landing-undone', 'task-landing-undone'],
};

const OWN_EDIT = 'Not committed.\n';

type Own<M extends Method> = Omit<Params<M>, 'workflow' | 'caller'>;

/**
 * Steers a run, and after each crash does only what Plait tells a person to do: `run`, and a command
 * once more if it has had no effect. An edit is made once, so one that is lost stays lost.
 */
export class Person {
  readonly runner: CrashingRunner;
  #head: string;
  #asking: Method | null = null;
  #order: Partial<Params<'run'>> = {};

  constructor(
    readonly project: Project,
    readonly workflow: string,
    nextFuse: () => Fuse | null,
  ) {
    this.runner = new CrashingRunner(project, nextFuse, () => this.expectNoHarm());
    this.#head = this.#headNow();
    project.write({ 'README.md': OWN_EDIT });
  }

  /** Like `expectRest`, after a `run`. */
  async run(expected: Expected, order: Partial<Params<'run'>> = {}) {
    this.#order = order;
    while ((await this.runner.use((client) => this.#run(client))) === KILLED);
    return this.expectRest(expected);
  }

  /** Like `expectRest`, after a request. */
  async ask<M extends Method>(method: M, params: Own<M>, expected: Expected) {
    const wasLanded = (await this.#rest()).state === 'landed';
    const before = entriesOf(this.project, this.workflow).length;
    const isRecorded = () =>
      entriesOf(this.project, this.workflow)
        .slice(before)
        .some((events) => events.some(({ type }) => RECORDED_AS[method]?.includes(type)));
    const request = { ...this.#about(), ...params } as Params<M>;
    this.#asking = method;
    while ((await this.runner.use((client) => client.request(method, request))) === KILLED) {
      if (this.#movesBranch()) await this.#letGitFinish();
      // Git tells whether a run has landed, also when the journal does not.
      const isLanded = (await this.#rest()).state === 'landed';
      if (isRecorded() || isLanded !== wasLanded) break;
    }
    if (this.#movesBranch()) this.#head = this.#headNow();
    this.#asking = null;
    return this.expectRest(expected);
  }

  /** Waits until nothing goes on without a person, and checks how far the run has come. */
  async expectRest(expected: Expected) {
    const status = await this.#rest();
    const found = typeof expected === 'string' ? status.state : statesOf(status);
    const wanted = typeof expected === 'string' ? expected : expect.objectContaining(expected);
    expect(found, JSON.stringify(status, null, 1)).toEqual(wanted);
    this.expectNoHarm();
    return status;
  }

  /** Opens the session of a task in review and ends it, until that is on record. */
  async openAndFinish(task: string) {
    const request = { ...this.#about(), task };
    const captures = () =>
      entriesOf(this.project, this.workflow)
        .flat()
        .filter((it) => it.type === 'phase-changed' && it.phase.kind === 'capturing').length;
    for (const before = captures(); captures() === before; await this.#rest()) {
      await this.runner.use(async (client) => {
        await client.request('resume', request);
        await this.#until(client, (status) => taskIn(status, task).reason === 'your-turn');
        await client.request('finish', { ...request, whenIdle: false });
      });
    }
  }

  edit(status: RunStatus, task: string, files: Files) {
    this.project.at(taskIn(status, task).worktree!).write(files);
  }

  /** Runs git in the checkout, where it may move the branch. */
  git(...args: string[]) {
    this.project.git(...args);
    this.#head = this.#headNow();
  }

  commit(files: Files) {
    this.project.write(files);
    this.git('add', '--', ...Object.keys(files));
    this.git('commit', '--quiet', '--message', 'A change of my own');
  }

  /** Whenever no task is at work, which includes the moment after each recovery. */
  expectNoHarm() {
    const { project } = this;
    expect(processesOf(project)).not.toContain(LEFTOVER);
    expect(project.read('README.md')).toBe(OWN_EDIT);
    // A git in the checkout is left to finish, and may not have yet.
    if (this.#movesBranch()) return;
    const changes = ['--no-optional-locks', 'status', '--short', '--', ':!.plait', ':!.tasks'];
    expect(project.git(...changes)).toBe('M README.md');
    expect(this.#headNow()).toBe(this.#head);
  }

  /** Then takes out a merge that is still staged, as `land` would tell the person to. */
  async #letGitFinish() {
    const { project } = this;
    const gits = () => processesOf(project).filter((it) => /^(\S*\/)?git /.test(it));
    await vi.waitFor(() => expect(gits()).toEqual([]), 30_000);
    if (project.git('diff', '--cached', '--name-only')) project.git('reset', '--merge');
  }

  #movesBranch() {
    return this.#asking === 'land' || this.#asking === 'undoLanding';
  }

  #headNow() {
    return this.project.git('rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD');
  }

  #about() {
    return { workflow: this.workflow, caller: this.project.caller };
  }

  #run(client: RunnerClient) {
    const isBoard = this.workflow === 'board';
    const file = join(this.project.path, '.plait', isBoard ? 'board.yaml' : 'workflows/flow.yaml');
    const order = { file, tasks: [], fresh: false, ...(isBoard && { board: {} }), ...this.#order };
    return client.request('run', { ...this.#about(), ...order });
  }

  async #rest() {
    for (;;) {
      const status = await this.runner.use((client) =>
        this.#until(client, ({ state }) => state !== 'running'),
      );
      if (status === KILLED) continue;
      // No story stops its run, so a crash has.
      if (status.hold !== 'stopped' || isClosed(status)) return status;
      await this.runner.use((client) => this.#run(client));
    }
  }

  async #until(client: RunnerClient, condition: (status: RunStatus) => boolean) {
    let changed: () => void = () => undefined;
    await client.watch(() => changed());
    for (;;) {
      const change = new Promise<void>((resolve) => (changed = resolve));
      const status = (await client.request('status', this.#about()))!;
      if (condition(status)) return status;
      await Promise.race([change, client.closed]);
    }
  }
}

/** The run's state, or those of some tasks. */
type Expected = RunStatus['state'] | Record<string, string>;
