import { spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { currentEnvironment, type Environment } from '../common/environment';
import { Problem } from '../common/problem';
import { isAtLeast, VERSION } from '../common/version';
import { PROTOCOL_VERSION, recordsFolder, runnerLogFile } from './address';
import { RunnerClient } from './client';
import { reachRunner, refuseSuspendedRunner, unlessSuspended } from './reach';
import type { Replies } from './replies';
import { runnerNode } from './runner-node';
import { problemFrom, type StartReport } from './wire';

interface RepositoryPaths {
  commonDir: string;
  checkout: string;
}

interface Greeted {
  client: RunnerClient;
  runner: Replies['hello'];
}

/** Long, because a runner answers only once it has opened its runs, and not while it reads a file. */
const HELLO_TIMEOUT_MS = 60_000;
/** A runner that was found alive can exit before it is greeted. */
const START_ATTEMPTS = 3;

/** Connects to the repository's one runner, and starts it if need be. */
export async function connectToRunner(
  repository: RepositoryPaths,
  start: (repository: RepositoryPaths) => Promise<unknown> = spawnRunner,
): Promise<RunnerClient> {
  for (let attempt = 0; ; attempt++) {
    const greeted = await greetRunner(repository);
    if (greeted && !(await retireIfOutdated(greeted))) return requireSameProtocol(greeted);
    if (attempt === START_ATTEMPTS) throw startFailure(repository.commonDir);
    await start(repository);
  }
}

/** Connects to a runner that is already there. */
export async function findRunner(repository: RepositoryPaths): Promise<RunnerClient | null> {
  const greeted = await greetRunner(repository);
  return greeted && requireSameProtocol(greeted);
}

/** Stops the runner, of whatever version, and waits until it is gone. False if there was none. */
export async function shutDownRunner(repository: RepositoryPaths): Promise<boolean> {
  const greeted = await greetRunner(repository);
  return greeted !== null && (await shutDown(greeted.client, false));
}

/** Null only if no runner is alive. */
async function greetRunner({ commonDir }: RepositoryPaths): Promise<Greeted | null> {
  const reached = await reachRunner(commonDir);
  if (!reached) {
    await refuseSuspendedRunner(commonDir);
    return null;
  }
  const client = new RunnerClient(reached.socket, reached.pid);
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(noAnswer(commonDir, reached.pid)), HELLO_TIMEOUT_MS);
  });
  try {
    return { client, runner: await Promise.race([client.request('hello', {}), timeout]) };
  } catch (error) {
    client.close();
    if (error instanceof Problem && error.code === 'runner-lost') return null;
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

/** After an update, the old runner stays for as long as it has work. */
async function retireIfOutdated({ client, runner }: Greeted): Promise<boolean> {
  const older = runner.protocol < PROTOCOL_VERSION || !isAtLeast(runner.version, VERSION);
  return older && (await shutDown(client, true));
}

async function shutDown(client: RunnerClient, onlyIfIdle: boolean): Promise<boolean> {
  try {
    const { exiting } = await client.request('shutdown', { onlyIfIdle });
    if (exiting) await client.waitFor(client.closed);
    return exiting;
  } catch (error) {
    client.close();
    throw error;
  }
}

function requireSameProtocol({ client, runner }: Greeted): RunnerClient {
  if (runner.protocol === PROTOCOL_VERSION) return client;
  client.close();
  throw new Problem(
    'runner-version',
    `This repository's runner is Plait ${runner.version}, which Plait ${VERSION} cannot talk to.`,
    runner.protocol > PROTOCOL_VERSION
      ? 'Update Plait, or reload the window if it has been updated.'
      : 'Let its tasks end, or stop them with `plait shutdown`. Their work is kept for the next run.',
  );
}

/** Starts a runner in a process of its own, which outlives this one. Resolves once it is ready. */
export async function spawnRunner(
  { checkout, commonDir }: RepositoryPaths,
  env: Environment = currentEnvironment(),
  program = join(__dirname, 'runner.js'),
): Promise<void> {
  const node = await runnerNode({ checkout, programFolder: dirname(program) }, env);
  mkdirSync(recordsFolder(commonDir), { recursive: true });
  const log = openSync(runnerLogFile(commonDir), 'a', 0o600);
  const args = [checkout, ...(env.PLAIT_HOME ? [resolve(env.PLAIT_HOME)] : [])];
  const runner = spawn(node, [program, ...args], {
    cwd: tmpdir(),
    detached: true,
    windowsHide: true,
    stdio: ['ignore', log, log, 'ipc'],
    env: { ...env, ELECTRON_RUN_AS_NODE: '1' },
  });
  closeSync(log);
  runner.unref();
  const ready = new Promise<void>((started, reject) => {
    runner.once('message', (report: StartReport) => {
      if ('problem' in report) reject(problemFrom(report.problem));
      else started();
    });
    runner.once('error', reject);
    runner.once('disconnect', () => setImmediate(() => reject(startFailure(commonDir))));
  });
  try {
    await (runner.pid === undefined ? ready : unlessSuspended(runner.pid, ready));
  } finally {
    // The channel to a suspended runner would keep this process alive.
    runner.channel?.unref();
  }
}

function startFailure(commonDir: string): Problem {
  return new Problem(
    'runner-start',
    "Plait's runner did not start.",
    `Its log says more: ${runnerLogFile(commonDir)}`,
  );
}

function noAnswer(commonDir: string, pid: number): Problem {
  return new Problem(
    'runner-start',
    `Plait's runner (pid ${pid}) has not answered for a minute.`,
    `It may be busy, so try again. If it never answers, end that process: no work is lost. Its log is ${runnerLogFile(commonDir)}`,
  );
}
