import { join } from 'node:path';
import { expect, test } from 'vitest';
import { SettingsGuard } from '../../../src/executor/worktree/shared/settings-guard';
import type { TracedTask } from '../../../src/executor/worktree/shared/trace';
import { findRepository } from '../../../src/git/repository';
import { useGitRepository } from '../../support/git-repository';

test('a value that a task changes again while Plait looks is not taken for the user’s', async () => {
  const user = useGitRepository();
  const repository = await findRepository(user.path);
  const before = user.git('config', '--local', '--list');
  const guard = new SettingsGuard(repository, join(user.root, 'pool'));
  await guard.takeAsOriginal();
  const folder = join(user.root, 'pool', 'task');
  const location = { repository, folder, gitDir: join(folder, '.git'), env: {} };
  const task: TracedTask = { location, branch: null, commands: [] };
  const addEvent = (event: string) => {
    const args = ['--add', 'hook.lint.event', event];
    user.git('config', ...args);
    task.commands.push({ name: 'config', args, folder, start: 0, end: 0, code: 0 });
  };

  addEvent('pre-commit');
  await guard.followConfig(() => (addEvent('pre-push'), Promise.resolve([task])));
  await guard.review(task, () => Promise.resolve([]));

  expect(user.git('config', '--local', '--list')).toBe(before);
});
