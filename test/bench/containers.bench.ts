import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { TEST_IMAGES } from '../../scripts/tools/test-images';
import { runnerOf, untilWaiting } from '../support/containers';
import { useBuiltProject, type Project } from '../support/project';
import { simulateEngine } from '../support/simulated-engine';
import { useLargeRepository } from './large-project';
import { median, reportLimit, reportRatio, takeTurns } from './results';
import { FLOOD, typist } from './typist';

const runsOn = { container: { image: TEST_IMAGES.standard } };
const STAMP = 'cut -d " " -f 1 /proc/uptime >> stamps.txt';
const TASKS = 12;

/** The median time between two stamps. */
function gapIn(project: Project, revision: string) {
  const stamps = project.git('show', `${revision}:stamps.txt`).split('\n').map(Number);
  expect(stamps).toHaveLength(TASKS);
  return median(stamps.slice(1).map((it, i) => it - stamps[i]!)) * 1000;
}

test('a chain of trivial commands in a large repository', async () => {
  const project = useLargeRepository();
  const tasks = Array.from({ length: TASKS }, (_, i) => ({
    id: `t${i}`,
    dependencies: i === 0 ? [] : [`t${i - 1}`],
    run: STAMP,
  }));
  project.workflow({ defaults: { runsOn }, tasks });
  const task = `git clone -q --branch script /source /tmp/work; cd /tmp/work; ${STAMP}; git add -A; git -c user.name=A -c user.email=a@example.com commit -qm Task; git push -q`;
  const script = () => {
    project.git('branch', '--force', 'script');
    const args = [
      'run',
      '--rm',
      '--user=root',
      `--volume=${project.path}:/source`,
      TEST_IMAGES.standard,
      'sh',
      '-ec',
      task,
    ];
    execFileSync('sync');
    for (let i = 0; i < TASKS; i++) execFileSync('podman', args);
    return gapIn(project, 'script');
  };
  const plait = async () => {
    execFileSync('sync');
    const gap = gapIn(project, (await project.run(0, '--fresh')).integration.branch!);
    await project.json(0, 'shutdown');
    return gap;
  };

  const [baseline, value] = await takeTurns(3, script, plait);

  const what = 'From one task’s start to the next in a container, 20,000 files';
  reportRatio(
    { what, value: value! },
    { what: 'a container and a clone per task', value: baseline! },
    0.5,
  );
});

test('key echo in a container', async () => {
  const keys = { id: 'keys', run: 'stty raw -echo; echo "now $(echo waiting)"; cat' };
  const project = useBuiltProject({ defaults: { runsOn }, tasks: [keys] });
  await project.run(0, '--detach');
  await untilWaiting(project, 'keys');
  const type = await typist(project, 'keys');
  const idle = await type();
  const floods = [1, 2].map((i) => ({ id: `flood${i}`, run: FLOOD }));
  project.workflow({ defaults: { runsOn }, tasks: floods }, 'floods');
  await project.json(0, 'run', 'floods', '--detach');
  for (const { id } of floods) {
    await expect
      .poll(async () => (await project.plait('logs', 'floods', id)).stdout.length)
      .toBeGreaterThan(10_000);
  }

  const what = 'Key echo in a container while 2 others flood, 99th percentile';
  reportLimit({ what, value: await type() }, 20, { what: 'idle', value: idle });
});

test('the runner’s memory with 200 live workers', async () => {
  const project = useBuiltProject();
  const run = `seq 2000; touch "${project.notesFolder}/$PLAIT_TASK"; while :; do date | tee -a log.txt; sleep 5; done`;
  const tasks = Array.from({ length: 200 }, (_, i) => ({ id: `t${i}`, run }));
  project.workflow({ maxConcurrency: 0, defaults: { runsOn: simulateEngine(project) }, tasks });
  await project.run(0, '--detach');
  await expect.poll(() => readdirSync(project.notesFolder), { timeout: 600_000 }).toHaveLength(200);
  const { tasks: live } = await project.status();
  for (const { worktree } of live) {
    await expect.poll(() => readdirSync(worktree!), { timeout: 180_000 }).toContain('log.txt');
  }

  expect((await project.status()).tasks.filter(({ state }) => state === 'running')).toHaveLength(
    200,
  );
  const peak = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${runnerOf(project)}/status`, 'utf8'))![1];
  const what = 'Peak runner memory with 200 live workers, each captured once';
  reportLimit({ what, value: Number(peak) / 1024, unit: 'MB' }, 500);
});
