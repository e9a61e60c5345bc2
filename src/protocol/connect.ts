import { spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Problem } from '../common/problem';
import { VERSION } from '../common/version';
import { PROTOCOL_VERSION, recordsFolder, runnerLogFile } from './address';
import { RunnerClient } from './client';
import { reachRunner } from './reach';
import type { Replies } from './replies';
import { problemFrom, type StartReport } from './wire';

interface Place {
  commonDir: string;
  checkout: string;
}

interface Greeted {
  client: RunnerClient;
  runner: Replies['hello'];
}

const HELLO_TIMEOUT_MS = 30_000;
/** A runner that was found alive can exit before it is greeted. */
const START_ATTEMPTS = 3;

/** Connects to the repository's one runner, and starts it if need be. */
export async function connectToRunner(place: Place): Promise<RunnerClient> {
  for (let attempt = 0; ; attempt++) {
    const greeted = await greetRunner(place);
    if (greeted && !(await retireIfOutdated(greeted))) return requireSameProtocol(greeted);
    if (attempt === START_ATTEMPTS) throw startFailure(place);
    await startRunner(place);
  }
}

/** Connects to a runner that is already there. */
export async function findRunner(place: Place): Promise<RunnerClient | null> {
  const greeted = await greetRunner(place);
  return greeted && requireSameProtocol(greeted);
}

/** Stops the runner, of whatever version, and waits until it is gone. False if there was none. */
export async function shutDownRunner(place: Place): Promise<boolean> {
  const greeted = await greetRunner(place);
  return greeted !== null && (await shutDown(greeted.client, false));
}

async function greetRunner({ commonDir }: Place): Promise<Greeted | null> {
  const socket = await reachRunner(commonDir);
  if (!socket) return null;
  const client = new RunnerClient(socket);
  const patience = setTimeout(() => client.close(), HELLO_TIMEOUT_MS);
  try {
    return { client, runner: await client.request('hello', {}) };
  } catch {
    client.close();
    return null;
  } finally {
    clearTimeout(patience);
  }
}

/** After an update, the old runner stays for as long as it has work. */
async function retireIfOutdated({ client, runner }: Greeted): Promise<boolean> {
  const older = runner.version.localeCompare(VERSION, 'en', { numeric: true }) < 0;
  return older && (await shutDown(client, true));
}

async function shutDown(client: RunnerClient, onlyIfIdle: boolean): Promise<boolean> {
  const { exiting } = await client.request('shutdown', { onlyIfIdle });
  if (exiting) await client.closed;
  return exiting;
}

function requireSameProtocol({ client, runner }: Greeted): RunnerClient {
  if (runner.protocol === PROTOCOL_VERSION) return client;
  client.close();
  throw new Problem(
    'runner-version',
    `This repository's runner is Plait ${runner.version}, which Plait ${VERSION} cannot talk to.`,
    runner.protocol > PROTOCOL_VERSION
      ? 'Update Plait, or reload the window if it has been updated.'
      : 'Let its tasks end, or stop them with `plait shutdown`; `plait run` then goes on from their work.',
  );
}

function startRunner(place: Place): Promise<void> {
  mkdirSync(recordsFolder(place.commonDir), { recursive: true });
  const log = openSync(runnerLogFile(place.commonDir), 'a', 0o600);
  const { PLAIT_HOME } = process.env;
  const args = [place.checkout, ...(PLAIT_HOME ? [resolve(PLAIT_HOME)] : [])];
  const runner = spawn(process.execPath, [join(__dirname, 'runner.js'), ...args], {
    cwd: tmpdir(),
    detached: true,
    windowsHide: true,
    stdio: ['ignore', log, log, 'ipc'],
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
  });
  closeSync(log);
  runner.unref();
  return new Promise((started, reject) => {
    runner.once('message', (report: StartReport) => {
      if ('problem' in report) reject(problemFrom(report.problem));
      else started();
    });
    runner.once('error', reject);
    runner.once('disconnect', () => setImmediate(() => reject(startFailure(place))));
  });
}

function startFailure({ commonDir }: Place): Problem {
  return new Problem(
    'runner-start',
    "Plait's runner did not start, or does not answer.",
    `Its log says more: ${runnerLogFile(commonDir)}`,
  );
}
