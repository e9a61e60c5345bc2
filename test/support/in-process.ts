import { EventEmitter } from 'node:events';
import { appendFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough, type Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { distFolder } from '../../scripts/tools/paths';
import { runCli } from '../../src/cli/program';
import { errorCode } from '../../src/common/problem';
import { chooseDataFolder } from '../../src/executor/worktree/data-folder';
import { startForkServer } from '../../src/git/fork-server';
import { launchGitWith } from '../../src/git/run-git';
import { runnerLogFile } from '../../src/protocol/address';
import type { RunnerClient } from '../../src/protocol/client';
import { connectToRunner, spawnRunner } from '../../src/protocol/connect';
import { startRunner, type Runner } from '../../src/runner/server/runner';

/** What tests use of a child process. */
export interface CliProcess {
  stdout: Readable;
  stderr: Readable;
  kill(signal?: NodeJS.Signals): unknown;
  on(event: 'close', listener: (code: number | null) => void): unknown;
}

const ownEnvironment = process.env;
let hasForkServer = false;

/** As a runner has. A test's worker is large, so without it most of its time goes to forking. */
function useForkServer() {
  if (hasForkServer) return;
  hasForkServer = true;
  launchGitWith(startForkServer(join(distFolder, 'fork-server.js'), console.error));
}

/** The CLI and its runner inside the test's process. The socket, git and the ptys are real. */
export class InProcessPlait {
  spawnsRunner = false;
  readonly #env: Record<string, string>;
  readonly #runners: Runner[] = [];

  constructor(env: Record<string, string>) {
    this.#env = env;
    useForkServer();
  }

  start(args: string[], cwd: string): CliProcess {
    // Plait's own git calls inherit this, so tests that use it cannot be concurrent.
    const env = (process.env = { ...this.#env });
    const [stdout, stderr] = [new PassThrough(), new PassThrough()];
    const clients: RunnerClient[] = [];
    let killed = false;
    const kill = () => {
      killed = true;
      for (const client of clients) client.close();
    };
    const child = Object.assign(new EventEmitter(), { stdout, stderr, kill });
    void runCli(args, {
      cwd: realpathSync(cwd),
      env,
      stdin: new PassThrough(),
      stdout,
      stderr,
      connect: async (repository) => {
        const client = await connectToRunner(repository, () => this.#startRunner(repository));
        clients.push(client);
        if (killed) client.close();
        return client;
      },
      beforeInterrupt: () => undefined,
    }).then(async (code) => {
      await Promise.all([finished(stdout.end()), finished(stderr.end())]);
      child.emit('close', killed ? null : code);
    });
    return child;
  }

  async close() {
    for (const runner of this.#runners) await Promise.all([runner.shutDown(false), runner.closed]);
    process.env = ownEnvironment;
  }

  async #startRunner(repository: { checkout: string; commonDir: string }) {
    if (this.spawnsRunner) return spawnRunner(repository, this.#env, join(distFolder, 'runner.js'));
    const runner = await startRunner({
      checkout: repository.checkout,
      dataFolder: chooseDataFolder({
        platform: process.platform,
        home: this.#env.HOME!,
        env: this.#env,
      }),
      programFolder: distFolder,
      idleMs: 60_000,
      appendToLog(line) {
        try {
          appendFileSync(runnerLogFile(repository.commonDir), line, { mode: 0o600 });
        } catch (error) {
          // Some tests move or delete the records.
          if (errorCode(error) !== 'ENOENT') throw error;
        }
      },
    });
    if (runner) this.#runners.push(runner);
  }
}
