import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TEST_IMAGES } from '../../scripts/tools/test-images';
import type { Replies } from '../../src/protocol/replies';
import { containersOf, labelOf, pipeOf, podman, untilWaiting, WAIT } from '../support/containers';
import { isAlive, stateOf, taskIn, useProject } from '../support/project';

/** Its task writes a file and waits. When it finds that file, it finishes. */
async function waitingProject(env: Record<string, string> = {}) {
  const run = `if [ -e first.txt ]; then echo second > second.txt; else echo first > first.txt; ${WAIT}; fi`;
  const project = useProject({
    tasks: [{ id: 'a', runsOn: { container: { image: TEST_IMAGES.standard } }, run }],
  }).withRunnerProcess();
  Object.assign(project.env, env);
  await project.run(0, '--detach');
  const name = await untilWaiting(project, 'a');
  const runner: number = JSON.parse(project.read('.git/plait/runner.json')).pid;
  const killRunner = async () => {
    process.kill(runner, 'SIGKILL');
    await expect.poll(() => isAlive(runner)).toBe(false);
  };
  const goesOn = async () => {
    expect(project.integrated(await project.run())).toMatchObject({
      'first.txt': 'first\n',
      'second.txt': 'second\n',
    });
    await expect.poll(() => containersOf(project)).toEqual([]);
  };
  return { project, name, runner, killRunner, goesOn };
}

test('a stopped task keeps its work', async () => {
  const { project, goesOn } = await waitingProject();

  await project.json(0, 'stop', 'flow');

  await expect.poll(() => containersOf(project)).toEqual([]);
  await goesOn();
});

test('`shutdown` captures the work and removes the container', async () => {
  const { project, runner, goesOn } = await waitingProject();

  await project.json(0, 'shutdown');

  await expect.poll(() => isAlive(runner)).toBe(false);
  expect(containersOf(project)).toEqual([]);
  await goesOn();
});

test('after a killed runner the task’s processes end, and none of its work is lost', async () => {
  const { name, killRunner, goesOn } = await waitingProject();

  await killRunner();

  await expect.poll(() => podman('exec', name, 'ps', '-o', 'args')).not.toMatch(/node|until/);
  await goesOn();
});

test('nor after a restart of the machine', async () => {
  const { name, killRunner, goesOn } = await waitingProject();

  await killRunner();
  podman('kill', name);

  await goesOn();
});

test('nor after a broken pipe', async () => {
  const { project, runner, goesOn } = await waitingProject();

  process.kill(pipeOf(runner), 'SIGTERM');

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

test('a task does not start afresh while its work is in a container that cannot be reached', async () => {
  const { project, name, killRunner, goesOn } = await waitingProject();
  await killRunner();
  const { PATH } = project.env;
  project
    .at(project.root)
    .write({ 'bin/podman': '#!/bin/sh\necho "Cannot connect to Podman" >&2; exit 125\n' });
  chmodSync(join(project.root, 'bin/podman'), 0o755);
  project.env.PATH = `${project.root}/bin:${PATH}`;

  const { message } = taskIn(await project.run(1), 'a');

  expect(message).toMatch(new RegExp(`latest work is still in ${name}.*Cannot connect to Podman`));
  project.env.PATH = PATH!;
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
