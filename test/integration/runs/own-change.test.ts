// A result is the task's own change, or the person is told what else it holds or lacks.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { WorktreePool } from '../../../src/executor/worktree/pool';
import { commitTree } from '../../../src/git/commits';
import { findRepository } from '../../../src/git/repository';
import { revOf } from '../../../src/git/revisions';
import { snapshotTree } from '../../../src/git/snapshots';
import type { RunStatus } from '../../../src/protocol/status';
import { useGitRepository } from '../../support/git-repository';
import { statesOf, taskIn, useProject } from '../../support/project';

const commit = (name: string) => `echo ${name} > ${name}; git add -A; git commit -qm "Add ${name}"`;

const tasksOf = (commands: Record<string, string>) =>
  Object.entries(commands).map(([id, run]) => ({ id, run: `set -e; ${run}` }));

/** The paths of each task's warnings of one kind. */
function warned({ tasks }: RunStatus, code: string) {
  return Object.fromEntries(
    tasks.flatMap(({ id, warnings }) =>
      warnings.filter((warning) => warning.code === code).map(({ paths }) => [id, paths]),
    ),
  );
}

/** `main` is two commits after `old`, and `other` branches off between them. */
function projectWithHistory(definition: object) {
  const project = useProject(undefined, { list: 'one\n' });
  project.git('tag', 'old');
  project.commit({ second: '2\n' }, 'Theirs: second');
  project.git('checkout', '-qb', 'other');
  project.commit({ foreign: 'foreign\n' }, 'Theirs: foreign');
  project.git('checkout', '-q', 'main');
  project.commit({ list: 'one\ntwo\n' }, 'Theirs: a longer list');
  project.git('clone', '-q', '--bare', '.', '../remote.git');
  project.git('remote', 'add', 'origin', `${project.root}/remote.git`);
  project.workflow(definition);
  const bodyOf = (status: RunStatus, id: string) =>
    project.git('log', '-1', '--format=%b', taskIn(status, id).commit!).split(/\n*Plait-Work/)[0];
  return { project, bodyOf };
}

test('a result that takes back or brings in other commits stops for review', async () => {
  const cases = {
    detached: ['git checkout -q --detach old; touch a', ['list', 'second']],
    edited: ['git reset -q --hard HEAD~1; echo three >> list', ['list']],
    rebased: [`${commit('a')}; git rebase -q other`, ['foreign']],
    merged: [`${commit('a')}; git merge -q --log --no-edit other`, ['foreign']],
    squashed: ['git merge -q --squash other', ['foreign']],
    replayed: ['git checkout -q --detach other; git rebase -q main', ['foreign']],
    pulled: [
      `git clone -q "$PLAIT_REPO" "$NOTES/c"; (cd "$NOTES/c"; ${commit('far')}); git pull -q "$NOTES/c"`,
      ['far'],
    ],
  } as const;
  const each = <T>(value: (entry: (typeof cases)[keyof typeof cases]) => T) =>
    Object.fromEntries(Object.entries(cases).map(([id, entry]) => [id, value(entry)]));
  const { project, bodyOf } = projectWithHistory({ tasks: tasksOf(each(([run]) => run)) });

  const status = await project.run(3);

  expect(statesOf(status)).toEqual(each(() => 'review/history-changed'));
  expect(warned(status, 'history-changed')).toEqual(each(([, paths]) => paths));
  expect(['rebased', 'merged', 'replayed', 'pulled'].map((id) => bodyOf(status, id))).toEqual([
    'Add a',
    'Add a',
    '',
    '',
  ]);
  expect(statesOf(await project.decide(3, 'accept', 'merged')).merged).toBe('accepted');
});

test('a commit that the worktree’s previous task made is not the next one’s own', async () => {
  const tasks = tasksOf({ a: `${commit('a')}; git branch of-a`, b: 'git merge -q of-a' });
  const status = await useProject({ maxConcurrency: 1, tasks }).run(3);
  expect(statesOf(status)).toEqual({ a: 'accepted', b: 'review/history-changed' });
});

test('harmless moves of HEAD raise no warning, and keep the task’s own messages', async () => {
  const tasks = tasksOf({
    shared: `git checkout -qb mine; ${commit('a')}; git tag v1; git branch copy; git push -q origin mine; git checkout -q --detach`,
    amended: 'git rm -q second; git commit -q --amend --no-edit',
    soft: 'git reset -q --soft HEAD~2; echo three >> list; git commit -qam "All in one"',
    tidied: `${commit('b')}; ${commit('c')}; GIT_COMMITTER_DATE=2001-01-01T00:00 git rebase -qf HEAD~3; git tag v2`,
    looked: `git checkout -q other~0; git checkout -q old; git checkout -q @{-2}; ${commit('d')}`,
    reverted: 'git revert --no-edit HEAD~1',
    side: `git checkout -qb side; ${commit('e')}; git checkout -q -; git merge -q --no-ff -m Join side`,
    unmerged: 'git merge -q --no-edit -s ours other; touch f',
    plumbing: 'touch g; git add g; git reset -q $(git commit-tree -p HEAD -m G $(git write-tree))',
  });
  const { project, bodyOf } = projectWithHistory({ tasks });

  const status = await project.run();

  expect(warned(status, 'history-changed')).toEqual({});
  expect(Object.fromEntries(tasks.map(({ id }) => [id, bodyOf(status, id)]))).toEqual({
    shared: 'Add a',
    amended: '',
    soft: 'All in one',
    tidied: 'Add b\n\nAdd c',
    looked: 'Add d',
    reverted: expect.stringMatching(/^Revert /),
    side: 'Add e\n\nJoin',
    unmerged: '',
    plumbing: 'G',
  });
});

test('a task that goes on from its own snapshot or result may drop that, but no more', async () => {
  const repo = useGitRepository();
  const base = repo.commit({ theirs: 'theirs\n' });
  const tree = repo.git('rev-parse', `${repo.commit({ own: 'own\n' })}^{tree}`);
  const repository = await findRepository(repo.path);
  const pool = new WorktreePool(repository, join(repo.root, 'data'));
  const request = {
    branch: null,
    checkout: repo.path,
    copy: [],
    keep: [],
    snapshotPrefix: 'f/1/a',
  };
  const message = 'A\n\nPlait-Workflow: f\nPlait-Task: a';
  const starts = [
    (await revOf(repository, await snapshotTree(repository, 'f/1/a', tree, [base])))!,
    await commitTree(repository, { tree, parents: [base], message }, 'f/1'),
  ];

  for (const start of starts) {
    const worktree = await pool.lease({ ...request, start });
    repo.at(worktree.path).git('reset', '--hard', 'HEAD~1');
    expect((await worktree.capture()).warnings).toEqual([]);
    repo.at(worktree.path).git('reset', '--hard', 'HEAD~1');
    expect((await worktree.capture()).warnings).toMatchObject([{ paths: ['theirs'] }]);
  }
});

test('what setup rewrites is named, and by itself changes no result', async () => {
  const project = useProject(
    {
      workspace: { setup: 'echo $PLAIT_TASK > lock; echo made > made' },
      tasks: tasksOf({
        same: 'echo same > lock; echo made > made',
        committed: commit('a'),
        edited: 'echo more >> lock',
      }),
    },
    { lock: 'old\n' },
  );

  const status = await project.run();

  expect(warned(status, 'setup-rewrote')).toEqual({ same: ['lock', 'made'], committed: ['lock'] });
  expect(project.integrated(status)).toEqual({ a: 'a\n', lock: 'edited\nmore\n' });
});

test('the ignored files that a task wrote are named, and nobody else’s', async () => {
  const many = (name: string) => `for n in $(seq 60); do touch ${name}; done`;
  const write = (...paths: string[]) =>
    paths.map((path) => `mkdir -p $(dirname ${path}); echo x > ${path}`).join('; ');
  const project = useProject(
    {
      defaults: { check: write('lib/by-check.js', 'check.o') },
      workspace: {
        setup: write('lib/by-setup.js', 'node_modules/a/index.js'),
        copy: ['.env'],
        keep: ['kept'],
      },
      tasks: [
        ...tasksOf({
          quiet: `${write('kept/x', '__pycache__/a.pyc', 'node_modules/.cache/x')}; mkfifo pipe`,
          elsewhere: `echo own >> .gitignore; ${write('own/deep/a', 'excluded', 'global')}`,
          noisy: `${write('node_modules/b/i.js', 'lib/tmp/0', 'lib/z.js')}; ${many('$n.o lib/tmp/$n')}`,
        }),
        { id: 'util', run: write('lib/util.js'), check: 'touch lib/*', review: true },
      ],
    },
    { '.gitignore': 'lib/\nnode_modules\n__pycache__\n*.o\n.env\nkept\n' },
  );
  project.write({ '.env': 'secret\n', '.git/info/exclude': 'excluded\n' });
  project.at(project.home).write({ '.config/git/ignore': 'global\n' });
  await project.run(3);

  const { noisy, ...others } = warned(await project.decide(0, 'accept', 'util'), 'ignored-files');

  expect(others).toEqual({
    elsewhere: ['excluded', 'global', 'own/deep/a'],
    util: ['lib/util.js'],
  });
  expect(noisy).toHaveLength(50);
  expect(noisy!.slice(0, 4)).toEqual(['lib/z.js', 'lib/tmp/', 'node_modules/', '1.o']);
});
