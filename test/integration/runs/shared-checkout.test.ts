// A shared-workspace run stays in the checkout where it began.
import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { note, useProject, writer } from '../../support/project';

const where = note('$PLAIT_TASK $PWD $PLAIT_REPO');

function withLinkedWorktree() {
  const project = useProject({
    executionMode: 'shared-workspace',
    finalCheck: where,
    tasks: [
      writer('a', [], { review: true }),
      { id: 'b', dependencies: ['a'], run: `${where}; cp a.txt b.txt`, outputs: ['b.txt'] },
    ],
  });
  project.commit();
  const linked = join(project.root, 'linked');
  project.git('worktree', 'add', '--quiet', linked);
  const plaitIn = async (cwd: string, ...args: string[]) =>
    (await project.start(args, { cwd }).done).code;
  return { project, linked, plaitIn };
}

const notesOfTheRestIn = (folder: string) =>
  ['@integration', 'b'].map((task) => `${task} ${folder} ${folder}`);

test('accept from a linked worktree goes on in the first checkout', async () => {
  const { project, linked, plaitIn } = withLinkedWorktree();
  await project.run(3);
  project.newNotes();

  expect(await plaitIn(linked, 'accept', 'flow', 'a')).toBe(0);
  await project.plait('wait', 'flow');

  expect(project.newNotes()).toEqual(notesOfTheRestIn(project.path));
  expect((await project.status()).state).toBe('done');
  expect(project.at(linked).git('status', '--porcelain')).toBe('');
});

test('a run begun in a linked worktree stays there through a restart, redo and run', async () => {
  const { project, linked, plaitIn } = withLinkedWorktree();
  expect(await plaitIn(linked, 'run', 'flow')).toBe(3);
  await project.plait('shutdown');

  await project.decide(3, 'redo', 'a');
  await project.json(0, 'pause', 'flow');
  await project.json(0, 'accept', 'flow', 'a');
  await project.plait('shutdown');
  project.newNotes();
  await project.run();

  expect(project.newNotes()).toEqual(notesOfTheRestIn(linked));
  expect(project.git('status', '--porcelain')).toBe('');

  await project.run(3, '--fresh');
  expect(project.read('a.txt')).toBe('a\n');
});

test('a run whose checkout was removed does not go on in another', async () => {
  const { project, linked, plaitIn } = withLinkedWorktree();
  await plaitIn(linked, 'run', 'flow');
  project.git('worktree', 'remove', '--force', linked);
  project.newNotes();

  const outputs = [await project.plait('accept', 'flow', 'a'), await project.plait('run', 'flow')];

  expect(project.newNotes()).toEqual([]);
  expect(outputs[1]!.code).toBe(1);
  expect(outputs.map(({ stdout, stderr }) => stdout + stderr).join()).toContain(linked);
  expect(existsSync(linked)).toBe(false);
});

test('a run moves with its repository', async () => {
  const { project, plaitIn } = withLinkedWorktree();
  await project.run(3);
  await project.plait('shutdown');
  project.newNotes();
  const moved = join(project.root, 'moved');
  renameSync(project.path, moved);

  await plaitIn(moved, 'accept', 'flow', 'a');
  await plaitIn(moved, 'wait', 'flow');
  await plaitIn(moved, 'shutdown');
  renameSync(moved, project.path);

  expect(project.newNotes()).toEqual(notesOfTheRestIn(moved));
});
