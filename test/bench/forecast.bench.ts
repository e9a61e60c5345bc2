import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { useBuiltProject } from '../support/project';
import { reportLimit } from './results';

const FILES = 20_000;
const TASKS = 8;
const WATCHED_MS = 120_000;
const MS_PER_TICK = 10;

/** The processor time of a process and of the children that it has waited for. */
function cpuMsOf(pid: string) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8')
    .replace(/^.*\) /, '')
    .split(' ');
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks) * MS_PER_TICK, 0);
}

test(`the forecast for ${TASKS} live tasks in ${FILES} files`, async () => {
  const files = Array.from({ length: FILES }, (_, i) => [`src/${i % 400}/${i}.ts`, `${i}\n`]);
  // The worst case: between any two looks, every task changes a file that all others change too.
  const run = 'while :; do echo $PLAIT_TASK | tee -a src/0/0.ts >> $PLAIT_TASK.ts; sleep 5; done';
  const tasks = Array.from({ length: TASKS }, (_, i) => ({ id: `t${i}`, run }));
  const project = useBuiltProject({ maxConcurrency: TASKS, tasks }, Object.fromEntries(files));
  await project.run(0, '--detach');
  await project.until((status) => status.tasks.every((it) => it.forecast.length === TASKS - 1));
  const runner = String(await project.runnerPid());
  const forkServer = execFileSync('pgrep', ['-P', runner, '-f', 'fork-server']).toString().trim();
  const spent = () => cpuMsOf(runner) + cpuMsOf(forkServer);

  const before = spent();
  await sleep(WATCHED_MS);
  const value = (100 * (spent() - before)) / WATCHED_MS;

  expect((await project.status()).tasks.map(({ changedFiles }) => changedFiles)).toEqual(
    tasks.map(() => 2),
  );
  const what = `Share of a core that the runner and its git take, for ${TASKS} live tasks in 20,000 files that all conflict`;
  reportLimit({ what, value, unit: '%' }, 5);
});
