import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { forkServerOf } from '../support/fork-server';
import { note, useBuiltProject } from '../support/project';
import { reportRatio, takeTurns } from './results';

const MS_PER_TICK = 10;
/** The same tasks are measured at both sizes. A whole run of 10,000 would take most of an hour. */
const [FIRST, LAST] = [10, 100];

/** The process's own time, in user and kernel mode. That of git and of the tasks is not in it. */
function cpuMsOf(pid: number) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]!.split(' ');
  return (Number(fields[11]) + Number(fields[12])) * MS_PER_TICK;
}

async function cpuPerTask(count: number) {
  const run = `${note()}; echo done > "$PLAIT_TASK.txt"`;
  const tasks = Array.from({ length: count }, (_, i) => ({ id: `t${i}`, run }));
  const project = useBuiltProject({ tasks });
  const pid = await project.runnerPid();
  const server = forkServerOf(pid);
  const at = async (task: number) => {
    await expect.poll(() => project.notes().length).toBeGreaterThanOrEqual(task);
    return { cpuMs: cpuMsOf(pid) + cpuMsOf(server), started: project.notes().length };
  };
  const { done } = project.start(['run', 'flow']);
  const [from, to] = [await at(FIRST), await at(LAST)];
  await project.plait('shutdown');
  await done;
  return (to.cpuMs - from.cpuMs) / (to.started - from.started);
}

test('the runner’s CPU time at 10,000 independent tasks', async () => {
  const [small, large] = await takeTurns(
    3,
    () => cpuPerTask(100),
    () => cpuPerTask(10_000),
  );
  const figure = { what: 'Runner CPU per task at 10,000 independent tasks', value: large! };
  reportRatio(figure, { what: 'at 100', value: small! }, 1.2);
});
