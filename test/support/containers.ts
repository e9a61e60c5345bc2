import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ContainerRecords } from '../../src/executor/remote/container-records';
import { OWNER_LABEL } from '../../src/executor/remote/platforms/platform';
import { containersFolder } from '../../src/protocol/address';
import type { Project } from './project';

export const podman = (...args: string[]) =>
  execFileSync('podman', args, { encoding: 'utf8' }).trim();

/** As a selector. */
export function labelOf({ path }: Project) {
  const commonDir = join(path, '.git');
  return `${OWNER_LABEL}=${new ContainerRecords(containersFolder(commonDir), commonDir).owner()}`;
}

export function containersOf(project: Project) {
  const names = podman('ps', '--all', `--filter=label=${labelOf(project)}`, '--format={{.Names}}');
  return names.split('\n').filter(Boolean);
}

/** Shell that says so, and waits until the file /tmp/go is made. */
export const WAIT = 'echo "now $(echo waiting)"; until [ -e /tmp/go ]; do sleep 0.1; done';

export const logOf = async (project: Project, task: string, workflow = 'flow') =>
  (await project.plait('logs', workflow, task)).stdout;

/** The names of the containers or Jobs that a task has run in, oldest first. */
export async function placesOf(project: Project, task: string) {
  const lines = (await logOf(project, task)).matchAll(/This runs in the \w+ (plait-\w+)/g);
  return Array.from(lines, ([, name]) => name!);
}

/** Resolves with the name of the container in which the task has reached `WAIT`. */
export async function untilWaiting(project: Project, task: string, times = 1) {
  const waits = async () => (await logOf(project, task)).split('now waiting').length - 1;
  await expect.poll(waits, { interval: 300 }).toBe(times);
  return (await placesOf(project, task)).at(-1)!;
}

/** The pid of the program that is the runner's pipe to a container. */
export function pipeOf(runner: number) {
  const children = execFileSync('ps', ['-o', 'pid=,args=', '--ppid', String(runner)], {
    encoding: 'utf8',
  });
  return Number(/^ *(\d+) .* exec --(interactive|stdin)/m.exec(children)![1]);
}
