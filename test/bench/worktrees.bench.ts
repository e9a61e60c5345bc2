import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useBuiltProject, type Project } from '../support/project';
import { median, reportRatio, takeTurns } from './results';

const FILES = 20_000;
const TASKS = 20;
const STAMP = `perl -MTime::HiRes=time -le 'print time' >> "$NOTES/notes"`;

/** The median time between the starts of two tasks. */
function pace(project: Project) {
  const starts = project.newNotes().map(Number);
  expect(starts).toHaveLength(TASKS);
  return median(starts.slice(1).map((start, i) => (start - starts[i]!) * 1000));
}

const forEachTask = (step: string) => `for i in $(seq ${TASKS}); do ${step}; done`;

// Each starts with `sync`, so that it does not wait for the disk to take what the one before wrote.

function paceOfScript(project: Project, script: string) {
  const env = { ...project.env, TREE: join(project.root, 'worktree') };
  const args = ['-ec', `sync; tip=HEAD; home=$PWD; ${script}`];
  execFileSync('sh', args, { cwd: project.path, env });
  return pace(project);
}

async function paceOfPlait(project: Project) {
  execFileSync('sync');
  await project.run(0, '--fresh');
  await project.json(0, 'clean');
  return pace(project);
}

test('a chain of trivial commands in a large repository', async () => {
  const files = Array.from({ length: FILES }, (_, i) => [
    `src/${i % 20}/${i % 500}/file-${i}.txt`,
    `line ${i}\n`.repeat(40),
  ]);
  const tasks = Array.from({ length: TASKS }, (_, i) => ({
    id: `t${i}`,
    dependencies: i === 0 ? [] : [`t${i - 1}`],
    run: `${STAMP}; echo ${i} > t${i}.txt`,
  }));
  const project = useBuiltProject();
  project.git('config', 'gc.auto', '0');
  project.commit(Object.fromEntries(files));
  project.git('gc', '--quiet');
  project.workflow({ tasks });

  const task = `${STAMP}; echo $i > t$i.txt; git add -A; git commit -qm $i; tip=$(git rev-parse HEAD)`;
  const add = 'git worktree add -q --detach "$TREE" $tip';
  const remove = 'cd "$home"; git worktree remove --force "$TREE"';
  const reset = 'git checkout -q --force --detach $tip; git clean -ffdxq';
  const [fresh, reused, plait] = await takeTurns(
    3,
    () => paceOfScript(project, forEachTask(`${add}; cd "$TREE"; ${task}; ${remove}`)),
    () =>
      paceOfScript(project, `${add}; cd "$TREE"; ${forEachTask(`${reset}; ${task}`)}; ${remove}`),
    () => paceOfPlait(project),
  );

  const figure = { what: 'From one task’s start to the next, 20,000 files', value: plait! };
  reportRatio(figure, { what: 'a fresh worktree per task', value: fresh! }, 0.2);
  reportRatio(figure, { what: 'one worktree, reused by a script', value: reused! }, 1.5);
});
