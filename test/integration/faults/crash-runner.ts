import { fork } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect } from 'vitest';
import { distFolder } from '../../../scripts/tools/paths';
import { errorCode } from '../../../src/common/problem';
import type { RunnerClient } from '../../../src/protocol/client';
import { findRunner } from '../../../src/protocol/connect';
import type { Project } from '../../support/project';
import type { Fuse } from './fuse';

export const KILLED = Symbol('killed');

/** A project's runner, which is started again, with the next fuse, each time that it is killed. */
export class CrashingRunner {
  crashes = 0;
  readonly #fuseFile: string;
  #client: RunnerClient | null = null;
  #exited: Promise<unknown[]> = Promise.resolve([]);

  constructor(
    readonly project: Project,
    readonly nextFuse: () => Fuse | null,
    /** Called once a new runner has recovered from the crash of the one before. */
    readonly recovered: () => void,
  ) {
    this.#fuseFile = join(project.root, 'fuse.cjs');
    const entryPoints = [join(import.meta.dirname, 'fuse.ts')];
    buildSync({ entryPoints, outfile: this.#fuseFile, bundle: true, platform: 'node' });
    project.write({ '.git/plait/runner.log': '' });
  }

  async use<T>(work: (client: RunnerClient) => Promise<T>): Promise<T | typeof KILLED> {
    while (!this.#client) await this.#start();
    try {
      return await work(this.#client);
    } catch (error) {
      if (errorCode(error) !== 'runner-lost') throw error;
      await this.#bury();
      return KILLED;
    }
  }

  /** Until one runner has got to its end. */
  async shutDown() {
    for (;;) {
      if ((await this.use((client) => client.request('shutdown', {}))) === KILLED) continue;
      this.#client = null;
      if ((await this.#exited)[0] === 0) return;
      await this.#bury();
    }
  }

  async #start() {
    const { path, env, root, notesFolder } = this.project;
    const [fuse, commonDir] = [this.nextFuse(), join(path, '.git')];
    const log = openSync(join(commonDir, 'plait', 'runner.log'), 'a');
    const runner = fork(join(distFolder, 'runner.js'), [path, env.PLAIT_HOME!], {
      execArgv: fuse ? ['--require', this.#fuseFile] : [],
      env: { ...env, TMPDIR: root, FUSE: JSON.stringify(fuse) },
      stdio: ['ignore', log, log, 'ipc'],
      detached: true,
    });
    closeSync(log);
    if (fuse?.kind === 'boundary') writeFileSync(join(notesFolder, 'runner'), `${runner.pid}`);
    this.#exited = once(runner, 'exit');
    await Promise.race([once(runner, 'message'), this.#exited]);
    this.#client = await findRunner({ checkout: path, commonDir });
    if (this.#client) this.recovered();
    else await this.#bury();
  }

  async #bury() {
    const [code, signal] = await this.#exited;
    expect(signal ?? code, this.project.read('.git/plait/runner.log')).toBe('SIGKILL');
    this.#client = null;
    this.crashes++;
  }
}
