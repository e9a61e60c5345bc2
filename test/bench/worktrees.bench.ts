import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useBuiltProject, type Project } from '../support/project';
import { useLargeRepository } from './large-project';
import { commitNpmProject } from './npm-project';
import { median, reportRatio, takeTurns, timed } from './results';

const STAMP = `perl -MTime::HiRes=time -le 'print time' >> "$NOTES/notes"`;

/** A command that is run several times in a row, each time on the files that the last one left. */
interface Chain {
  length: number;
  /** `$i` is the task's number. */
  command: string;
}

const tasksOf = ({ length, command }: Chain) =>
  Array.from({ length }, (_, i) => ({
    id: `t${i}`,
    dependencies: i === 0 ? [] : [`t${i - 1}`],
    run: `i=${i}; ${command}`,
  }));

const ADD = 'git worktree add -q --detach "$TREE" $tip; cd "$TREE"';
const COMMIT = 'git add -A; git commit -qm $i; tip=$(git rev-parse HEAD)';
const REMOVE = 'cd "$home"; git worktree remove --force "$TREE"';
const RESET = 'git checkout -q --force --detach $tip; git clean -ffdxq';

const inFreshWorktrees = ({ length, command }: Chain) =>
  `for i in $(seq ${length}); do ${ADD}; ${command}; ${COMMIT}; ${REMOVE}; done`;

const inOneWorktree = ({ length, command }: Chain) =>
  `${ADD}; for i in $(seq ${length}); do ${RESET}; ${command}; ${COMMIT}; done; ${REMOVE}`;

// Each starts with `sync`, so that it does not wait for the disk to take what the one before wrote.

function runScript(project: Project, script: string) {
  const env = { ...project.env, TREE: join(project.root, 'worktree') };
  const args = ['-ec', `tip=HEAD; home=$PWD; ${script}`];
  execFileSync('sync');
  return timed(() => execFileSync('sh', args, { cwd: project.path, env }));
}

/** It leaves no worktree, so that the next run has to make one too. */
async function runPlait(project: Project) {
  execFileSync('sync');
  const time = await timed(() => project.run(0, '--fresh'));
  await project.json(0, 'clean');
  return time;
}

/** The median time from a task's last stamp to the first of the next. */
async function gapOf(project: Project, { length, command }: Chain, running: Promise<number>) {
  await running;
  const each = command.split(STAMP).length - 1;
  const stamps = project.newNotes().map(Number);
  expect(stamps).toHaveLength(length * each);
  const gaps = stamps.flatMap((it, i) => (i > 0 && i % each === 0 ? it - stamps[i - 1]! : []));
  return median(gaps) * 1000;
}

function useLargeProject(chain: Chain) {
  const project = useLargeRepository();
  project.workflow({ tasks: tasksOf(chain) });
  return project;
}

test('a chain of trivial commands in a large repository', async () => {
  const chain = { length: 20, command: `${STAMP}; echo $i > t$i.txt` };
  const project = useLargeProject(chain);

  const [fresh, reused, plait] = await takeTurns(
    3,
    () => gapOf(project, chain, runScript(project, inFreshWorktrees(chain))),
    () => gapOf(project, chain, runScript(project, inOneWorktree(chain))),
    () => gapOf(project, chain, runPlait(project)),
  );

  const figure = { what: 'From one task’s start to the next, 20,000 files', value: plait! };
  reportRatio(figure, { what: 'a fresh worktree per task', value: fresh! }, 0.2);
  reportRatio(figure, { what: 'one worktree, reused by a script', value: reused! }, 1.5);
});

test('a chain of commands that take 3 s in a large repository', async () => {
  const chain = { length: 8, command: `${STAMP}; sleep 3; echo $i > t$i.txt; ${STAMP}` };
  const project = useLargeProject(chain);

  const [fresh, plait] = await takeTurns(
    3,
    () => gapOf(project, chain, runScript(project, inFreshWorktrees(chain))),
    () => gapOf(project, chain, runPlait(project)),
  );

  const what = 'From one task’s end to the next one’s start; tasks of 3 s, 20,000 files';
  reportRatio({ what, value: plait! }, { what: 'a fresh worktree per task', value: fresh! }, 0.1);
});

test('a chain in a project with npm packages', async () => {
  const chain = { length: 12, command: 'cp node_modules/package-$i/index.js t$i.js' };
  const project = useBuiltProject();
  await commitNpmProject(project, 220);
  const workspace = { setup: 'npm ci', setupInputs: ['package-lock.json'], keep: ['node_modules'] };
  project.workflow({ workspace, tasks: tasksOf(chain) });

  const [fresh, plait] = await takeTurns(
    3,
    () => runScript(project, inFreshWorktrees({ ...chain, command: `npm ci; ${chain.command}` })),
    () => runPlait(project),
  );

  const figure = { what: 'A chain of 12 tasks with 220 npm packages', value: plait! };
  reportRatio(figure, { what: 'a fresh worktree and `npm ci` per task', value: fresh! }, 0.15);
});
