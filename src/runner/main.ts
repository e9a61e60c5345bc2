import { mkdirSync } from 'node:fs';
import type { Socket } from 'node:net';
import { setFlagsFromString } from 'node:v8';
import envPaths from 'env-paths';
import { explain, Problem } from '../common/problem';
import { VERSION } from '../common/version';
import { WorktreePool } from '../executor/worktree/pool';
import { findRepository } from '../git/repository';
import { processesFolder, recordsFolder, runnerLogFile } from '../protocol/address';
import { problemData, type StartReport } from '../protocol/wire';
import { ProcessLedger } from '../terminal/process-ledger';
import { PortBlocks } from './live/ports';
import { Runs } from './live/runs';
import { capLog, log, logError } from './log';
import { Runner } from './server/runner';
import { Seat } from './server/seat';

const IDLE_SECONDS = 60;

/** False if the repository already has a runner. */
async function start(checkout: string, dataFolder: string): Promise<boolean> {
  const found = await findRepository(checkout);
  // The linked worktree from which a runner was started may be removed while it lives.
  const repository = { ...found, checkout: found.mainCheckout };
  mkdirSync(recordsFolder(repository.commonDir), { recursive: true });

  // Clients can connect from the moment the seat is taken, and are served once the runs are open.
  const early: Socket[] = [];
  let accept = (socket: Socket): void => void early.push(socket.on('error', logError));
  const seat = await Seat.take(repository.commonDir, (socket) => accept(socket));
  if (!seat) return false;
  process.once('exit', () => seat.leave());
  capLog(runnerLogFile(repository.commonDir));
  log(`Plait ${VERSION} serves ${repository.commonDir}.`);

  const runs = new Runs({
    repository,
    pool: new WorktreePool(repository, dataFolder),
    ledger: new ProcessLedger(processesFolder(repository.commonDir)),
    ports: new PortBlocks(repository.commonDir),
    requireSeat: () => seat.require(),
  });
  await runs.recover();

  const idleSeconds = Number(process.env.PLAIT_IDLE_SECONDS) || IDLE_SECONDS;
  const runner = new Runner(runs, idleSeconds * 1000, () => process.exit(0));
  accept = (socket) => runner.accept(socket);
  early.forEach(accept);
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) {
    process.on(signal, () => void runner.shutDown(false));
  }
  void seat.keep().then(() => runner.shutDown(false));
  return true;
}

/** The client that started the runner may be gone by now. */
function report(message: StartReport): Promise<void> {
  return new Promise((done) => {
    if (!process.connected) done();
    else process.send?.(message, () => done());
  });
}

async function main(): Promise<void> {
  // A flood of output is mostly garbage, and V8 would let that grow to four times what is alive.
  setFlagsFromString('--heap-growing-percent=50');
  // Tasks may have been at work for hours; one fault must not end them all.
  process.on('uncaughtException', logError);
  process.stderr.on('error', () => undefined);
  // Under a limit on file size a write then fails, as on a full disk, instead of ending the runner.
  if (process.platform !== 'win32') process.on('SIGXFSZ', () => undefined);
  const [checkout = '.', dataFolder] = process.argv.slice(2);
  try {
    const seated = await start(checkout, dataFolder ?? envPaths('plait', { suffix: '' }).data);
    await report({ ready: true });
    if (!seated) process.exit(0);
    if (process.connected) process.disconnect();
  } catch (error) {
    logError(error);
    const cause = `Plait's runner could not start: ${explain(error)}.`;
    const problem =
      error instanceof Problem
        ? error
        : new Problem('runner-start', cause, 'Mend that, and try again.');
    await report({ problem: problemData(problem) });
    process.exit(1);
  }
}

void main();
