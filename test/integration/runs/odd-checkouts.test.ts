import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { useProject, writer } from '../../support/project';
import { DIAMOND, runUntouched } from './untouched';

describe('checkouts', () => {
  test('a detached one runs, and is told to switch before landing', async () => {
    const project = useProject(DIAMOND);
    project.git('checkout', '--quiet', '--detach');
    expect(await runUntouched(project)).toHaveProperty(['c.txt']);
    expect((await project.refusal(1, 'land', 'flow')).code).toBe('detached-head');
    expect((await project.refusal(1, 'sync', 'flow')).code).toBe('no-base-branch');
    project.git('checkout', '--quiet', 'main');
    await project.json(0, 'land', 'flow');
  });

  test('one in the middle of a rebase stays so', async () => {
    const project = useProject();
    project.git('branch', 'topic');
    project.commit({ 'README.md': 'main\n' });
    project.git('checkout', '--quiet', 'topic');
    project.commit({ 'README.md': 'topic\n' });
    expect(() => project.git('rebase', 'main')).toThrow();
    project.workflow(DIAMOND);

    expect(await runUntouched(project)).toMatchObject({ 'README.md': 'main\n', 'a.txt': 'a\n' });
    expect((await project.refusal(1, 'land', 'flow')).message).toContain('rebase');
  });

  test.each([
    ['shallow', ['--depth=1']],
    ['sparse', ['--sparse']],
    ['partial', ['--sparse', '--filter=blob:none']],
  ])('a %s clone that is ahead of its remote', async (_, options) => {
    const project = useProject();
    project.git('config', 'uploadpack.allowFilter', 'true');
    project.commit({ 'deep/file.txt': 'deep\n' });
    const clone = project.at(join(project.root, 'clone'));
    project.git('clone', '--quiet', ...options, `file://${project.path}`, clone.path);
    clone.commit({ 'ahead.txt': 'ahead\n' });
    const edit = { id: 'deep', run: 'cat ahead.txt >> deep/file.txt' };
    clone.write({
      '.plait/workflows/flow.json': JSON.stringify({ tasks: [...DIAMOND.tasks, edit] }),
    });
    const plait = (...args) => project.start(args, { cwd: clone.path }).done;
    try {
      expect(await runUntouched(project, clone)).toHaveProperty(['deep/file.txt'], 'deep\nahead\n');
      expect(await plait('land', 'flow')).toMatchObject({ code: 0 });
      expect(clone.filesAt('HEAD')).toHaveProperty(['deep/file.txt'], 'deep\nahead\n');
    } finally {
      await plait('shutdown');
    }
  });

  test('one reached through a link shares its runner and its runs', async () => {
    const project = useProject(DIAMOND);
    const link = join(project.root, 'link');
    symlinkSync(project.path, link);
    expect((await project.start(['run', 'flow'], { cwd: link }).done).code).toBe(0);
    expect((await project.status()).state).toBe('done');
  });

  test('a branch called plait, which blocks all of Plait’s, is named before anything runs', async () => {
    const project = useProject(DIAMOND);
    project.git('branch', 'plait');
    expect(await project.refusal(1, 'run', 'flow')).toMatchObject({
      code: 'branch-taken',
      remedy: expect.stringContaining('git branch -m'),
    });
    project.git('branch', '--move', 'plait', 'feature/a/old');
    project.workflow({ tasks: [writer('a', [], { branchName: 'feature/a' })] });
    expect((await project.refusal(1, 'run', 'flow')).message).toContain('feature/a/old');
    expect(project.notes()).toEqual([]);
  });
});
