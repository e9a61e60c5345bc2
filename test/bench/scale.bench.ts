import { readFileSync } from 'node:fs';
import { test } from 'vitest';
import { useBuiltProject } from '../support/project';
import { median, reportRatio } from './results';

const MS_PER_TICK = 10;

/** The process's own time, in user and kernel mode. That of git and of the tasks is not in it. */
function cpuMsOf(pid: number) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]!.split(' ');
  return (Number(fields[11]) + Number(fields[12])) * MS_PER_TICK;
}

/** From reading the file to the finished integration. */
async function cpuPerTask(count: number) {
  const tasks = Array.from({ length: count }, (_, i) => ({
    id: `t${i}`,
    run: `mkdir -p d${i % 100}; echo ${i} > d${i % 100}/t${i}.txt`,
  }));
  const project = useBuiltProject({ tasks });
  const pid = await project.runnerPid();
  const before = cpuMsOf(pid);
  await project.run();
  const used = cpuMsOf(pid) - before;
  await project.plait('shutdown');
  return used / count;
}

test('the runner’s CPU time at 10,000 independent tasks', { timeout: 7_200_000 }, async () => {
  const small = [await cpuPerTask(100)];
  const value = await cpuPerTask(10_000);
  small.push(await cpuPerTask(100), await cpuPerTask(100));
  const figure = { what: 'Runner CPU per task at 10,000 independent tasks', value };
  reportRatio(figure, { what: 'at 100', value: median(small) }, 1.2);
});
