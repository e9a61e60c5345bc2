// What a command costs must not grow with the runs that a repository has had.
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { RunStatus } from '../../../src/protocol/status';
import { useProject, type Project } from '../../support/project';

/** Each run changes the file, so that it has something to land. */
const APPEND = { tasks: [{ id: 'a', run: 'echo line >> "$PLAIT_WORKFLOW.txt"' }] };

/** Returns a function that gives the git calls that a command makes. */
function traceGit(project: Project) {
  const file = (project.env.GIT_TRACE = join(project.root, 'git-trace'));
  return async (...args: string[]) => {
    writeFileSync(file, '');
    await project.json(0, ...args);
    const calls = readFileSync(file, 'utf8').match(/built-in: git \S+/g) ?? [];
    expect(calls).not.toEqual([]);
    return calls;
  };
}

async function landRuns(project: Project, count: number) {
  for (let i = 0; i < count; i++) {
    await project.run();
    await project.json(0, 'land', 'flow');
  }
}

test('clean calls git no more often for five landed runs than for two', async () => {
  const project = useProject(APPEND);
  const gitCallsOf = traceGit(project);
  await landRuns(project, 2);
  const [first, again] = [await gitCallsOf('clean'), await gitCallsOf('clean')];
  await landRuns(project, 5);

  expect((await gitCallsOf('clean')).length).toBeLessThanOrEqual(first.length);
  expect(project.git('for-each-ref', 'refs/heads/plait', 'refs/plait/kept')).toBe('');
  expect((await gitCallsOf('clean')).length).toBeLessThanOrEqual(again.length);
});

test('clean does not open the journal of a run that it has cleaned', async () => {
  const project = useProject(APPEND).withRunnerProcess();
  await landRuns(project, 2);
  await project.json(0, 'clean');
  await project.plait('shutdown');
  const journal = join(project.path, '.git/plait/runs/flow/1/journal.jsonl');
  rmSync(journal);
  execFileSync('mkfifo', [journal]);
  // Opening a named pipe for writing waits for a reader.
  let reader = 'clean';
  const firstReader = open(journal, 'w').then(async (pipe) => {
    const name = reader;
    rmSync(journal);
    await pipe.close();
    return name;
  });

  await project.json(0, 'clean');
  reader = 'status';
  await project.plait('status', 'flow', '--run', '1');

  expect(await firstReader).toBe('status');
});

test('status calls git no more often for six workflows than for two', async () => {
  const project = useProject();
  const gitCallsOf = traceGit(project);
  /** Both are done, and one of them is merged by hand. */
  const addTwoWorkflows = async (suffix: number) => {
    for (const name of [`done-${suffix}`, `merged-${suffix}`]) {
      project.workflow(APPEND, name);
      await project.json(0, 'run', name);
    }
    project.git('merge', '--quiet', '--no-ff', '--no-edit', `plait/merged-${suffix}/1/integration`);
  };
  await addTwoWorkflows(1);
  const [all, one] = [await gitCallsOf('status'), await gitCallsOf('status', 'done-1')];
  await addTwoWorkflows(2);
  await addTwoWorkflows(3);

  expect((await gitCallsOf('status')).length).toBeLessThanOrEqual(all.length);
  expect((await gitCallsOf('status', 'done-1')).length).toBeLessThanOrEqual(one.length);
  const statuses = await project.json<RunStatus[]>(0, 'status');
  expect(statuses.map(({ workflow, state }) => `${workflow} ${state}`).sort()).toEqual([
    ...[1, 2, 3].map((suffix) => `done-${suffix} done`),
    ...[1, 2, 3].map((suffix) => `merged-${suffix} landed`),
  ]);
});
