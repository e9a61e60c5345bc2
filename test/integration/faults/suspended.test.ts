import { fork } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { distFolder } from '../../../scripts/tools/paths';
import { findRunner } from '../../../src/protocol/connect';
import { readAddress } from '../../../src/protocol/reach';
import { note, useBuiltProject, useProject, waitFor, type Project } from '../../support/project';

/** Far below the minute that a busy runner gets, with room for a slow machine. */
const QUICK_MS = 20_000;

/** Returns the function that resumes the process, or ends it. */
function suspend(pid: number) {
  process.kill(pid, 'SIGSTOP');
  let suspended = true;
  const resume = (signal = 'SIGCONT') => {
    if (suspended) process.kill(pid, signal);
    suspended = false;
  };
  onTestFinished(() => resume());
  return resume;
}

const naming = (pid: number) =>
  expect.stringMatching(`pid ${pid}\\) is suspended[^]*kill -CONT ${pid}`);

async function startSecondRunner({ path, env }: Project) {
  const runner = fork(join(distFolder, 'runner.js'), [path, env.PLAIT_HOME!], {
    env,
    execArgv: [],
    silent: true,
  });
  const [stderr, [code]] = await Promise.all([text(runner.stderr!), once(runner, 'exit')]);
  return { code, stderr };
}

test('every client of a suspended runner fails quickly and names it, and the run goes on later', async () => {
  const project = useBuiltProject({
    tasks: [{ id: 'a', run: `echo started; ${note()}; ${waitFor('go')}` }],
  });
  const following = project.start(['run', 'flow']);
  await project.noted('a');
  const [reading, attached] = [
    project.start(['logs', 'flow', 'a', '--follow']),
    project.inTerminal('attach', 'flow', 'a'),
  ];
  await expect.poll(() => reading.output.stdout).toContain('started');
  await expect.poll(attached.text).toContain('started');
  const pid = await project.runnerPid();
  // As the editor is: connected before, and for good.
  const editor = (await findRunner({
    checkout: project.path,
    commonDir: join(project.path, '.git'),
  }))!;
  onTestFinished(() => editor.close());

  const resume = suspend(pid);
  const began = performance.now();
  const [request, ...results] = await Promise.all([
    editor.request('statuses', {}).catch((error: unknown) => error),
    ...['shutdown', 'status', 'run flow'].map((line) => project.plait(...line.split(' '))),
    ...[following, reading].map(({ done }) => done),
    attached.exited.then((code) => ({ code, stderr: attached.text() })),
    startSecondRunner(project),
  ]);

  expect(performance.now() - began).toBeLessThan(QUICK_MS);
  expect(request).toMatchObject({ code: 'runner-suspended' });
  expect(results).toMatchObject(Array(7).fill({ code: 1, stderr: naming(pid) }));

  resume();
  project.open('go');
  expect((await project.json(0, 'wait', 'flow')).state).toBe('done');
  expect(await editor.request('hello', {})).toMatchObject({ pid });
  expect(project.notes()).toEqual(['a']);
});

test('a suspended runner whose socket was deleted is not taken for dead, until it is killed', async () => {
  const project = useProject().withRunnerProcess();
  const pid = await project.runnerPid();
  const resume = suspend(pid);
  rmSync(dirname((await readAddress(join(project.path, '.git')))!.socket), { recursive: true });

  expect(await project.plait('shutdown')).toEqual({ code: 1, stdout: '', stderr: naming(pid) });

  resume('SIGKILL');
  expect(await project.runnerPid()).not.toBe(pid);
});

test('a runner that is only busy is waited for', async () => {
  const project = useProject();
  // Blocks the runner for longer than it takes to notice a suspended one.
  project.at(project.root).write({
    'busy.cjs': `process.on('SIGUSR2', () => {
      require('node:fs').appendFileSync(process.env.NOTES + '/notes', 'busy\\n');
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 4000);
    });`,
  });
  const env = { NODE_OPTIONS: `--require ${JSON.stringify(join(project.root, 'busy.cjs'))}` };
  await project.start(['doctor'], { env }).done;
  const pid = await project.runnerPid();

  process.kill(pid, 'SIGUSR2');
  await project.noted('busy');

  expect(await project.runnerPid()).toBe(pid);
});
