import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { installProgram } from '../../../scripts/tools/test-programs';
import type { GitFolder } from '../../support/git-repository';
import { note, stateOf, taskIn, useProject, writer, type Project } from '../../support/project';

/** Runs commands with `--json` in another folder than the project's own. */
function plaitIn(project: Project, { path }: GitFolder) {
  return async (code: number, ...args: string[]) => {
    const result = await project.start([...args, '--json'], { cwd: path }).done;
    expect(result.code, result.stderr + result.stdout).toBe(code);
    return JSON.parse(result.stdout);
  };
}

describe('git-crypt', () => {
  function encrypted(tasks: object[]) {
    const project = useProject();
    project.env.PATH = `${installProgram('git-crypt')}:${project.env.PATH}`;
    project.git('crypt', 'init');
    project.workflow({ mergeConflictAgent: false, tasks });
    project.commit({ '.gitattributes': '*.secret filter=git-crypt diff=git-crypt\n' });
    project.commit({ 'old.secret': 'hush old\n' });
    const key = join(project.root, 'key');
    project.git('crypt', 'export-key', key);
    const objects = () => project.git('cat-file', '--batch-all-objects', '--batch');
    return { project, key, objects };
  }

  test('tasks see plain text, and git stores none', async () => {
    const { project, objects } = encrypted([
      {
        id: 'a',
        run: 'cat old.secret > "$NOTES/notes"; echo "hu""sh a" | tee new.secret >> old.secret',
      },
      { id: 'b', run: 'echo "hu""sh b" >> old.secret', review: true },
    ]);
    await project.run(3);
    expect(project.notes()).toEqual(['hush old']);
    expect(taskIn(await project.decide(3, 'redo', 'b'), 'b').snapshots).not.toEqual([]);

    const { integration } = await project.decide(3, 'accept', 'b');
    expect(stateOf(integration)).toBe('needs-input/conflict');
    const worktree = project.at(integration.worktree!);
    const sides = [2, 3].map((it) => worktree.git('cat-file', '--filters', `:${it}:old.secret`));
    expect(sides).toEqual(['hush old\nhush a', 'hush old\nhush b']);
    worktree.write({ 'old.secret': '<<<<<<< ours\nhush a\n=======\nhush b\n>>>>>>> theirs\n' });
    expect((await project.refusal(1, 'finish', 'flow', '@integration')).code).toBe('unresolved');
    worktree.write({ 'old.secret': 'hush both\n' });
    await project.decide(0, 'finish', '@integration');
    await project.json(0, 'land', 'flow');
    expect(project.read('old.secret') + project.read('new.secret')).toBe('hush both\nhush a\n');
    expect(objects()).not.toContain('hush');

    await project.json(0, 'clean');
    expect(readdirSync(join(project.path, '.git/git-crypt/keys'))).toEqual(['default']);
  });

  test('a locked repository runs, and no plain text gets in, whenever it was locked', async () => {
    const reads = { id: 'a', run: `touch old.secret; ${note('$(grep -c "hu""sh" old.secret)')}` };
    const writes = { id: 'b', dependencies: ['a'], run: 'echo "hu""sh" > new.secret' };
    const { project, key, objects } = encrypted([reads, { id: 'b', run: 'true', review: true }]);
    const held = project.at(taskIn(await project.run(3), 'b').worktree!);
    project.git('crypt', 'lock');
    held.write({ 'old.secret': 'hush more\n' });
    expect(stateOf(taskIn(await project.decide(1, 'accept', 'b'), 'b'))).toBe('failed/workspace');

    project.workflow({ tasks: [reads, writes] }, 'locked');
    expect((await project.json(1, 'run', 'locked')).tasks).toMatchObject([
      { state: 'accepted' },
      { state: 'failed', message: expect.stringContaining('git-crypt is locked') },
    ]);
    expect(objects()).not.toContain('hush');

    project.git('crypt', 'unlock', key);
    project.workflow({ tasks: [reads] }, 'unlocked');
    await project.json(0, 'run', 'unlocked');
    expect(project.notes()).toEqual(['1', '0', '1']);
  });
});

describe('a bare repository', () => {
  function bare(gitDir: string) {
    const project = useProject({ tasks: [writer('a')] });
    project.commit();
    const top = project.at(join(project.root, 'top'));
    project.git('clone', '--quiet', '--bare', project.path, join(top.path, gitDir));
    if (gitDir === '.bare') top.write({ '.git': 'gitdir: ./.bare\n' });
    const [one, two] = ['one', 'two'].map((name) => {
      top.git(`--git-dir=${gitDir}`, 'worktree', 'add', '--quiet', name);
      return project.at(join(top.path, name));
    }) as [GitFolder, GitFolder];
    onTestFinished(async () => {
      await project.start(['shutdown'], { cwd: two.path }).done;
    });
    return { project, top, one, two, inOne: plaitIn(project, one), inTwo: plaitIn(project, two) };
  }

  test.each(['.bare', 'app.git'])(
    'in %s has one board, and needs no one worktree',
    async (name) => {
      const { project, top, one, two, inOne, inTwo } = bare(name);
      await inOne(0, 'board', 'create', 'First');
      await inOne(0, 'run', 'flow');
      two.git('worktree', 'remove', one.path);

      expect(await inTwo(0, 'board', 'list')).toMatchObject([{ subject: 'First' }]);
      await inTwo(0, 'run', 'flow', '--fresh');
      await inTwo(0, 'land', 'flow');
      expect(two.read('a.txt')).toBe('a\n');
      expect(readdirSync(join(project.env.PLAIT_HOME!, 'worktrees'))).toHaveLength(1);

      const shared = { executionMode: 'shared-workspace', tasks: [writer('b')] };
      two.write({ '.plait/workflows/shared.json': JSON.stringify(shared) });
      await inTwo(0, 'run', 'shared');
      expect(two.read('b.txt')).toBe('b\n');
      const { error } = await plaitIn(project, top.at(join(top.path, name)))(2, 'board', 'list');
      expect(error.remedy).toContain(two.path);
    },
  );

  test('boards that are already in its worktrees go on opening', async () => {
    const { top, one, two, inOne, inTwo } = bare('.bare');
    const board = (subject: string) => ({
      '.tasks/task_1.json': JSON.stringify({ id: 1, subject, status: 'pending' }),
    });
    two.write(board('Old'));
    await inOne(0, 'board', 'create', 'New');
    expect(await inTwo(0, 'board', 'list')).toMatchObject([{ subject: 'Old' }, { subject: 'New' }]);
    expect(existsSync(join(top.path, '.tasks'))).toBe(false);

    one.write(board('Other'));
    expect(await inOne(0, 'board', 'list')).toMatchObject([{ subject: 'Other' }]);
    expect(await inTwo(0, 'board', 'list')).toHaveLength(2);
  });
});

test('personal instructions reach every worktree, and no commit', async () => {
  const project = useProject(
    {
      maxConcurrency: 1,
      tasks: [
        { id: 'a', run: 'echo a | tee a.txt >> AGENTS.override.md; git add -A; git commit -qm a' },
        {
          id: 'b',
          review: true,
          run: `cat $(find . -name '*.*.md' | sort) > "$NOTES/notes"; touch b`,
        },
      ],
    },
    {
      '.gitignore': 'CLAUDE.local.md\n',
      'web/app.js': '',
      'api/AGENTS.override.md': 'committed\n',
    },
  );
  project.write({
    'AGENTS.override.md': 'secret 1\n',
    'web/CLAUDE.local.md': 'secret 3\n',
    'api/AGENTS.override.md': 'edited\n',
    'node_modules/x/CLAUDE.local.md': 'a package’s\n',
    '../mine.md': 'secret 2\n',
  });
  symlinkSync('../mine.md', join(project.path, 'CLAUDE.local.md'));
  await project.run(3);
  expect(project.newNotes()).toEqual(['committed', 'secret 1', 'secret 2', 'secret 3']);
  expect(taskIn(await project.decide(0, 'skip', 'b'), 'b').snapshots).not.toEqual([]);
  expect(project.git('log', '--patch', '--branches', '--glob=refs/plait')).not.toContain('secret');
});

test('worktrees of two clones with one name differ, even as Docker Compose names', async () => {
  const project = useProject({ tasks: [{ id: 'a', run: note('$PWD') }] });
  project.commit();
  const clone = project.at(join(project.root, 'other', 'project'));
  project.git('clone', '--quiet', project.path, clone.path);
  await project.run();
  await plaitIn(project, clone)(0, 'run', 'flow');
  await project.start(['shutdown'], { cwd: clone.path }).done;
  const names = project.notes().map((path) => basename(path));
  expect(names.join(' ')).toMatch(/^[a-z][a-z0-9-]+ [a-z][a-z0-9-]+$/);
  expect(names[0]).not.toBe(names[1]);
});
