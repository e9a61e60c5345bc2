import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TEST_IMAGES } from '../../scripts/tools/test-images';
import type { Replies } from '../../src/protocol/replies';
import {
  containersOf,
  killRunner,
  labelOf,
  pipeOf,
  podman,
  runnerOf,
  untilWaiting,
  wrapPodman,
  WAIT,
} from '../support/containers';
import { isAlive, stateOf, taskIn, useProject, type Project } from '../support/project';

/** Its command writes a file and waits. `goesOn` runs it again, and finds that file in a snapshot. */
async function waitingProject(
  env: Record<string, string> = {},
  prepare?: (project: Project) => void,
) {
  const run = `if [ -z "$AGAIN" ]; then echo first > first.txt; ${WAIT}; fi`;
  const project = useProject({
    tasks: [
      { id: 'a', runsOn: { container: { image: TEST_IMAGES.standard, passEnv: ['AGAIN'] } }, run },
    ],
  }).withRunnerProcess();
  Object.assign(project.env, env);
  prepare?.(project);
  await project.run(0, '--detach');
  const name = await untilWaiting(project, 'a');
  const goesOn = async () => {
    project.env.AGAIN = 'yes';
    const { snapshots } = taskIn(await project.run(), 'a');
    expect(snapshots.map((ref) => project.filesAt(ref)['first.txt'])).toEqual(['first\n']);
    await expect.poll(() => containersOf(project)).toEqual([]);
  };
  return { project, name, goesOn };
}

test('a stopped task keeps its work', async () => {
  const { project, goesOn } = await waitingProject();

  await project.json(0, 'stop', 'flow');

  await expect.poll(() => containersOf(project)).toEqual([]);
  await goesOn();
});

test('`shutdown` captures the work and removes the container', async () => {
  const { project, goesOn } = await waitingProject();
  const runner = runnerOf(project);

  await project.json(0, 'shutdown');

  await expect.poll(() => isAlive(runner)).toBe(false);
  expect(containersOf(project)).toEqual([]);
  await goesOn();
});

test('after a killed runner the task’s processes end, and none of its work is lost', async () => {
  const { project, name, goesOn } = await waitingProject();

  await killRunner(project);

  await expect.poll(() => podman('exec', name, 'ps', '-o', 'args')).not.toMatch(/node|until/);
  await goesOn();
});

test('nor after a restart of the machine', async () => {
  const { project, name, goesOn } = await waitingProject();

  await killRunner(project);
  podman('kill', name);

  await goesOn();
});

test('nor after a broken pipe', async () => {
  const { project, goesOn } = await waitingProject();

  process.kill(pipeOf(project), 'SIGTERM');

  const task = taskIn(await project.json(1, 'wait', 'flow'), 'a');
  expect(task.message).toMatch(/^Plait lost the container plait-\w+: the connection ended/);
  expect(project.at(task.worktree!).read('first.txt')).toBe('first\n');
  await goesOn();
});

test('a removed container leaves what was last captured', async () => {
  const { project, name, goesOn } = await waitingProject({ PLAIT_CAPTURE_SECONDS: '0.5' });
  const { worktree } = taskIn(await project.status(), 'a');
  await expect.poll(() => existsSync(join(worktree!, 'first.txt'))).toBe(true);

  podman('rm', '--force', name);

  const task = taskIn(await project.json(1, 'wait', 'flow'), 'a');
  expect(stateOf(task)).toBe('failed/workspace');
  expect(task.message).toMatch(/^Plait lost the container .* Run again/);
  await goesOn();
});

test('`clean` removes what has the repository’s label, and no other container', async () => {
  const { project, name } = await waitingProject();
  const start = (label: string) => podman('create', `--label=${label}`, TEST_IMAGES.bare, 'true');
  const [, other] = [start(labelOf(project)), start('plait-repository=another')];

  const { containers } = await project.json<Replies['clean']>(0, 'clean');

  expect(containers).toHaveLength(1);
  expect(containersOf(project)).toEqual([name]);
  expect(podman('rm', other)).toBe(other);
});

test('a capture that takes long is not cut short by `skip`', async () => {
  const { project } = await waitingProject({}, (it) => {
    it.git('config', 'filter.slow.smudge', 'sleep 6; cat');
    it.commit({ '.gitattributes': 'first.txt filter=slow\n' });
  });

  const { snapshots } = taskIn(await project.json(0, 'skip', 'flow', 'a'), 'a');

  expect(snapshots.map((ref) => project.filesAt(ref)['first.txt'])).toEqual(['first\n']);
});

test('nothing gives up a container that cannot be reached, until a person does', async () => {
  const { project, name } = await waitingProject();
  await killRunner(project);
  wrapPodman(project, 'echo "Cannot connect to Podman" >&2; exit 125');

  const failed = taskIn(await project.run(1), 'a');
  const { message, remedy } = await project.refusal(1, 'discard', 'flow');

  expect(message).toMatch(/latest work is still in plait-\w+.*Cannot connect to Podman\.$/);
  expect(failed.message).toContain(message);
  expect(containersOf(project)).toEqual([name]);
  rmSync(/delete (.*)\.$/.exec(remedy)![1]!);
  await project.json(0, 'discard', 'flow');
});

test('a container is looked for in the engine that started it', async () => {
  const { project, goesOn } = await waitingProject();
  await killRunner(project);
  wrapPodman(project, '[ -z "$DOCKER_HOST" ] || exit 0');
  project.env.DOCKER_HOST = 'unix:///another';

  await project.status();

  await expect.poll(() => containersOf(project)).toEqual([]);
  project.env.DOCKER_HOST = '';
  await goesOn();
});

test('work that is brought back late stays its task’s, also if that now runs here', async () => {
  const { project } = await waitingProject();
  await killRunner(project);
  wrapPodman(project, '[ "$1" != start ] || sleep 2');
  project.workflow({
    maxConcurrency: 1,
    tasks: [
      { id: 'a', run: 'touch a' },
      { id: 'b', run: 'sleep 3; touch b' },
    ],
  });

  const status = await project.run();

  expect(Object.keys(project.integrated(status))).toEqual(['README.md', 'a', 'b']);
  expect(taskIn(status, 'a').snapshots.map((ref) => project.filesAt(ref)['first.txt'])).toEqual([
    'first\n',
  ]);
});

test('the start of a container does not count towards a timeout', async () => {
  const runsOn = { container: { image: TEST_IMAGES.standard } };
  const project = useProject({ tasks: [{ id: 'a', runsOn, run: 'true', timeout: '8s' }] });
  wrapPodman(project, '[ "$1" != run ] || sleep 9');

  expect((await project.run()).state).toBe('done');
});

test('the work of a task whose worktree was deleted is in a snapshot', async () => {
  const { project, name } = await waitingProject();
  rmSync(taskIn(await project.status(), 'a').worktree!, { recursive: true });

  podman('exec', name, 'touch', '/tmp/go');

  const { message } = taskIn(await project.json(1, 'wait', 'flow'), 'a');
  expect(project.filesAt(/refs\/\S+\w/.exec(message!)![0])['first.txt']).toBe('first\n');
  await expect.poll(() => containersOf(project)).toEqual([]);
});
