import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { startScriptedAgents, type Script } from '../../scripts/tools/scripted-agents';
import { TEST_IMAGES } from '../../scripts/tools/test-images';
import { ContainerRecords } from '../../src/executor/remote/container-records';
import { OWNER_LABEL } from '../../src/executor/remote/platforms/platform';
import { containersFolder } from '../../src/protocol/address';
import type { Files } from './git-repository';
import { isAlive, Project } from './project';

const PODMAN = '/usr/bin/podman';

export const podman = (...args: string[]) =>
  execFileSync(PODMAN, args, { encoding: 'utf8' }).trim();

/** Has the project's `podman` run this shell first. Returns what takes that back. */
export function wrapPodman(project: Project, first: string) {
  const file = join(project.root, 'bin', 'podman');
  project.at(project.root).write({ 'bin/podman': `#!/bin/sh\n${first}\nexec ${PODMAN} "$@"\n` });
  chmodSync(file, 0o755);
  project.env.PATH = `${project.root}/bin:${project.env.PATH}`;
  return () => rmSync(file);
}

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
export function pipeOf(project: Project) {
  const children = execFileSync('ps', ['-o', 'pid=,args=', '--ppid', String(runnerOf(project))], {
    encoding: 'utf8',
  });
  return Number(/^ *(\d+) .* exec --(interactive|stdin)/m.exec(children)![1]);
}

/**
 * A project whose agents run in `runsOn`, with an empty home and the scripted model. This machine has
 * none. `setup` stands for what an image would have in Codex's home.
 */
export async function useRemoteAgents(
  {
    runsOn,
    remote,
  }: { runsOn: (settings: object) => object; remote?: { port: number; url: string } },
  definition: { defaults?: object } & Record<string, unknown>,
  script: Script,
  files?: Files,
) {
  const project = new Project(files).inThisProcess().withRunnerProcess();
  const agents = await startScriptedAgents({ home: project.home, trusted: [], script, remote });
  onTestFinished(() => project.close().finally(() => agents.close()));
  const passed = {
    ...Object.fromEntries(
      Object.entries(agents.env).filter(([name]) => /^(ANTHROPIC|CLAUDE_CODE|DISABLE)_/.test(name)),
    ),
    CODEX_CONFIG: project.at(project.home).read('.codex/config.toml'),
  };
  Object.assign(project.env, passed);
  const settings = {
    ...definition,
    defaults: {
      runsOn: runsOn({ image: TEST_IMAGES.agents, passEnv: Object.keys(passed) }),
      ...definition.defaults,
    },
    workspace: { setup: 'mkdir -p ~/.codex && echo "$CODEX_CONFIG" > ~/.codex/config.toml' },
  };
  if ('tasks' in definition) project.workflow(settings);
  else project.write({ '.plait/board.yaml': stringify(settings) });
  return { project, requests: agents.requests };
}

/** Unlike `Project.runnerPid`, it does not have `doctor` start a container. */
export function runnerOf(project: Project): number {
  return JSON.parse(project.read('.git/plait/runner.json')).pid;
}

export async function killRunner(project: Project) {
  const pid = runnerOf(project);
  process.kill(pid, 'SIGKILL');
  await expect.poll(() => isAlive(pid)).toBe(false);
}
