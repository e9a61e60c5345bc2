import { homedir } from 'node:os';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { currentEnvironment } from '../common/environment';
import { explain, Problem } from '../common/problem';
import { chooseDataFolder } from '../executor/worktree/data-folder';
import { startForkServer } from '../git/fork-server';
import { launchGitWith } from '../git/run-git';
import { problemData, type StartReport } from '../protocol/wire';
import { log, logError } from './log';
import { startRunner } from './server/runner';

const IDLE_SECONDS = 60;

/** The client that started the runner may be gone by now. */
function report(message: StartReport): Promise<void> {
  return new Promise((done) => {
    if (!process.connected) done();
    else process.send?.(message, () => done());
  });
}

/** Resolves with the exit code. */
async function main(): Promise<number> {
  // A flood of output is mostly garbage, and V8 would let that grow to four times what is alive.
  setFlagsFromString('--heap-growing-percent=50');
  // Tasks may have been at work for hours; one fault must not end them all.
  process.on('uncaughtException', logError);
  process.stderr.on('error', () => undefined);
  // Under a limit on file size a write then fails, as on a full disk, instead of ending the runner.
  if (process.platform !== 'win32') process.on('SIGXFSZ', () => undefined);
  // Windows would look for git and gh in the working folder first, where a task may have put one.
  else process.env.NoDefaultCurrentDirectoryInExePath = '1';
  if (process.platform === 'linux')
    launchGitWith(startForkServer(join(__dirname, 'fork-server.js'), log));
  // The client has made PLAIT_HOME absolute.
  const [checkout = '.', PLAIT_HOME = ''] = process.argv.slice(2);
  const env = { ...currentEnvironment(), PLAIT_HOME };
  try {
    const runner = await startRunner({
      checkout,
      dataFolder: chooseDataFolder({ platform: process.platform, home: homedir(), env }),
      programFolder: __dirname,
      idleMs: (Number(process.env.PLAIT_IDLE_SECONDS) || IDLE_SECONDS) * 1000,
      // The client that starts a runner points its standard error at the log file.
      appendToLog: (line) => process.stderr.write(line),
    });
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) {
      process.on(signal, () => void runner?.shutDown(false));
    }
    await report({ ready: true });
    if (process.connected) process.disconnect();
    await runner?.closed;
    return 0;
  } catch (error) {
    logError(error);
    const cause = `Plait's runner could not start: ${explain(error)}.`;
    const problem =
      error instanceof Problem
        ? error
        : new Problem('runner-start', cause, 'Fix that, then try again.');
    await report({ problem: problemData(problem) });
    return 1;
  }
}

void main().then((code) => process.exit(code));
