import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import type { Preview } from '../../../src/protocol/replies';
import { note, taskIn, useBuiltProject, useProject, type Project } from '../../support/project';
import { restoreRun } from '../../support/stored-run';

const NOTES_FOLDER = { tasks: [{ id: 'a', run: note('$PWD') }] };

async function warningsOf(project: Project) {
  const { warnings } = await project.json<Preview>(0, 'run', 'flow', '--dry-run');
  return warnings.filter(({ code }) => code === 'space-in-path').map(({ message }) => message);
}

test('a PLAIT_HOME with a space is passed over, and a repository’s name adds none', async () => {
  const project = useBuiltProject(NOTES_FOLDER, undefined, 'R&D app (1)');
  project.env.PLAIT_HOME = join(project.root, 'My Disk');

  expect(await warningsOf(project)).toEqual([expect.stringContaining('PLAIT_HOME has a space')]);
  await project.run();

  expect(project.notes()[0]!.replace(project.home, '~')).toMatch(/^~\/\.plait\/worktrees[\w/-]+$/);
  expect(existsSync(project.env.PLAIT_HOME)).toBe(false);
});

test('a space that cannot be avoided is warned of, and the remedy works at once', async () => {
  const project = useProject(NOTES_FOLDER);
  const disk = join(project.root, 'My Disk');
  mkdirSync(disk);
  symlinkSync(disk, project.env.PLAIT_HOME!);
  expect(await warningsOf(project)).toEqual([expect.stringContaining(`kept in ${disk}`)]);
  await project.run();
  expect(project.newNotes()).toEqual([expect.stringContaining(disk)]);

  project.env.PLAIT_HOME = join(project.root, 'plain');
  await project.plait('shutdown');
  await project.run(0, '--fresh');

  expect(await warningsOf(project)).toEqual([]);
  expect(project.newNotes()).toEqual([expect.stringContaining(project.env.PLAIT_HOME)]);
  expect(readdirSync(join(disk, 'worktrees'))).toEqual([]);
});

test('a home folder that is the repository holds its workflows and its worktrees', async () => {
  const project = useProject(
    { tasks: [{ id: 'a', run: `${note('$PWD')}; ls -A .plait > seen` }] },
    { '.gitconfig': '[user]\nname = Test\nemail = test@example.com\n' },
  );
  project.commit();
  Object.assign(project.env, { HOME: project.path, PLAIT_HOME: join(project.root, 'My Disk') });

  await project.run();
  await project.json(0, 'land', 'flow');

  expect(project.notes()).toEqual([expect.stringContaining(`${project.path}/.plait/worktrees/`)]);
  expect(Object.keys(project.filesAt('HEAD'))).toEqual([
    '.gitconfig',
    '.plait/workflows/flow.yaml',
    'seen',
  ]);
  expect(project.read('seen')).toBe('workflows\n');
});

test.each([
  ['home/Library/Application Support/plait', 1],
  ['home/snap/code/187/.local/share/plait', 0],
])('work that 0.1.0 left in %s goes on there, and is cleaned', async (data, warnings) => {
  const project = useProject();
  project.env.PLAIT_HOME = join(project.root, data);
  const worktree = taskIn(
    restoreRun(project, '0.1.0-open-conflict', data).status,
    'last',
  ).worktree!;
  expect(worktree).toContain(project.env.PLAIT_HOME);
  expect((await warningsOf(project)).filter((it) => it.includes(worktree))).toHaveLength(warnings);

  project.at(worktree).write({ 'wall.txt': 'violet\n' });
  expect(project.integrated(await project.decide(0, 'finish', 'last'))).toMatchObject({
    'door.txt': 'purple\n',
    'wall.txt': 'violet\n',
  });
  expect(project.newNotes()).toEqual(['last']);

  project.workflow(NOTES_FOLDER, 'next');
  await project.json(0, 'run', 'next');
  expect(project.notes()).toEqual([expect.stringContaining(join(project.home, '.plait'))]);
  await project.json(0, 'clean');
  expect(existsSync(dirname(worktree))).toBe(false);
  expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
});
