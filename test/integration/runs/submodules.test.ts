import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { statesOf, taskIn, useProject } from '../../support/project';

const FROM_DISK = ['-c', 'protocol.file.allow=always'];
const AS_SOMEONE = '-c user.name=Tests -c user.email=tests@example.invalid';

/** `libs/used` is checked out and `unused` is not. Their origin has moved on since. */
function projectWithSubmodules() {
  const project = useProject();
  const library = project.at(join(project.root, 'library'));
  project.git('init', '--quiet', library.path);
  library.commit({ 'lib.txt': 'library\n' });
  for (const path of ['libs/used', 'unused']) {
    project.git(...FROM_DISK, 'submodule', 'add', pathToFileURL(library.path).href, path);
  }
  project.commit();
  project.git('submodule', 'deinit', 'unused');
  library.commit({ 'lib.txt': 'newer\n' });
  return project;
}

test('submodules are as in the checkout, and a changed one fails its task', async () => {
  const project = projectWithSubmodules();
  project.workflow({
    tasks: [
      { id: 'reads', run: 'cat libs/used/lib.txt > seen.txt; ls unused >> seen.txt' },
      { id: 'edits', run: 'echo changed > libs/used/lib.txt' },
    ],
  });

  const status = await project.run(1);
  expect(project.filesAt(taskIn(status, 'reads').commit!)['seen.txt']).toBe('library\n');
  const { message, worktree } = taskIn(status, 'edits');
  expect(message).toMatch(/submodule .*used has changes/);
  expect(project.at(worktree!).read('libs/used/lib.txt')).toBe('changed\n');
  expect(project.read('libs/used/lib.txt')).toBe('library\n');

  // Giving the task up must not cost the changes that no snapshot can hold.
  expect(taskIn(await project.decide(1, 'skip', 'edits'), 'edits').message).toBe(message);
  await project.json(0, 'clean');
  expect(project.at(worktree!).read('libs/used/lib.txt')).toBe('changed\n');
  project.at(join(worktree!, 'libs/used')).git('restore', '.');
  expect(taskIn(await project.run(), 'edits').state).toBe('skipped');
});

test.each([
  'git rm --force libs/used',
  'git add libs/used; git submodule deinit --force libs/used',
  'git submodule absorbgitdirs; rm -r libs/used',
])('commits made in a submodule outlast `%s`', async (removal) => {
  const project = projectWithSubmodules();
  const commit = `git -C libs/used ${AS_SOMEONE} commit --allow-empty --message=Precious`;
  project.workflow({ tasks: [{ id: 'moves', run: `${commit}; ${removal}` }] });

  const { message } = taskIn(await project.run(1), 'moves');
  const gitDir = /commits of its own in (.*used),/.exec(message!)![1]!;
  await project.json(0, 'clean');
  const log = project.git(`--git-dir=${gitDir}`, '--work-tree=.', 'log', '--format=%s', '-1');
  expect(log).toBe('Precious');

  rmSync(gitDir, { recursive: true });
  await project.decide(0, 'skip', 'moves');
});

test('a submodule that one side of a conflict has moved stays moved', async () => {
  const project = projectWithSubmodules();
  project.git('-C', 'libs/used', 'fetch');
  const newer = project.git('-C', 'libs/used', 'rev-parse', 'FETCH_HEAD');
  const tasks = [
    { id: 'a', run: 'echo a > same.txt' },
    { id: 'b', run: `echo b > same.txt; git -C libs/used checkout ${newer}` },
  ];
  project.workflow({ mergeConflictAgent: false, tasks });
  const { worktree, branch } = (await project.run(3)).integration;
  project.at(worktree!).write({ 'same.txt': 'both\n' });

  await project.decide(0, 'finish', '@integration');
  expect(project.git('rev-parse', `${branch}:libs/used`)).toBe(newer);
});

test('a submodule can be removed again in a worktree that is reused', async () => {
  const project = projectWithSubmodules();
  const tasks = ['one', 'two'].map((id) => ({ id, run: 'git rm libs/used' }));
  project.workflow({ maxConcurrency: 1, tasks });

  expect(statesOf(await project.run())).toEqual({ one: 'accepted', two: 'accepted' });
});

test('a shallow copy of a submodule that setup fetches is no change', async () => {
  const project = projectWithSubmodules();
  const setup = `git ${FROM_DISK.join(' ')} submodule update --init --depth=1 unused`;
  const tasks = ['one', 'two'].map((id) => ({ id, run: `cp unused/lib.txt ${id}.txt` }));
  project.workflow({ maxConcurrency: 1, workspace: { setup }, tasks });

  const files = project.filesAt(taskIn(await project.run(), 'two').commit!);
  expect(files['two.txt']).toBe('library\n');
});
