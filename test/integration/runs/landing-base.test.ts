import { expect, test } from 'vitest';
import { note, stateOf, useProject, waitFor, writer, type Project } from '../../support/project';

const two = { tasks: [writer('a'), writer('b')] };
const namesAt = (project: Project, revision: string) => Object.keys(project.filesAt(revision));
const everHeld = (project: Project, path: string) =>
  project.git('log', '--full-history', '--format=%H', 'HEAD', '--', path) !== '';

function commitOnly(project: Project, files: Record<string, string>, ...flags: string[]) {
  project.write(files);
  project.git('add', ...Object.keys(files));
  project.git('commit', '--quiet', '--message', 'Mine', ...flags);
  return project.git('rev-parse', 'HEAD');
}

function amendAway(project: Project, path: string) {
  project.git('rm', '--quiet', path);
  project.git('commit', '--quiet', '--amend', '--allow-empty', '--no-edit');
}

test.each(['started from', 'synced with'])(
  'a commit that the run %s, once amended away, never comes back',
  async (how) => {
    const project = useProject(two);
    if (how === 'synced with') await project.run();
    commitOnly(project, { secret: 'key\n', 'kept.txt': 'kept\n' });
    await project.json(0, how === 'synced with' ? 'sync' : 'run', 'flow');
    amendAway(project, 'secret');
    const head = project.git('rev-parse', 'HEAD');
    project.newNotes();

    for (const flags of [[], ['--squash'], ['--no-check']]) {
      expect(await project.refusal(1, 'land', 'flow', ...flags)).toMatchObject({
        code: 'base-missing',
        remedy: expect.stringContaining('plait sync'),
      });
    }
    expect(project.git('rev-parse', 'HEAD')).toBe(head);

    await project.json(0, 'sync', 'flow');
    expect(project.newNotes()).toEqual([]);
    expect(await project.json(0, 'diff', 'flow')).toMatchObject({
      files: [{ path: 'a.txt' }, { path: 'b.txt' }],
    });

    // A task that runs afterwards still starts from the old base.
    project.workflow({ tasks: [...two.tasks, writer('c', ['a'])] });
    await project.run();
    await project.json(0, 'land', 'flow');
    expect(project.newNotes()).toEqual(['c']);
    expect(namesAt(project, 'HEAD')).toEqual(['README.md', 'a.txt', 'b.txt', 'c.txt', 'kept.txt']);
    expect(everHeld(project, 'secret')).toBe(false);
  },
);

test('sync --onto moves a run to an older branch, through a conflict, without the newer one', async () => {
  const tasks = [{ id: 'fix', run: `${note()}; echo fixed >> README.md` }];
  const project = useProject({ mergeConflictAgent: false, tasks });
  project.git('branch', 'release');
  const newer = commitOnly(project, { 'feature.txt': 'new\n', 'README.md': 'Newer.\n' });
  await project.run();
  project.git('switch', '--quiet', 'release');

  expect((await project.refusal(1, 'land', 'flow')).remedy).toContain('--onto release');
  expect((await project.refusal(2, 'sync', 'flow', '--onto', 'releas')).code).toBe('unknown-ref');
  const { integration, baseBranch } = await project.json(3, 'sync', 'flow', '--onto', 'release');
  expect([baseBranch, stateOf(integration)]).toEqual(['release', 'needs-input/conflict']);
  project.at(integration.worktree!).write({ 'README.md': 'A project.\nfixed\n' });
  await project.decide(0, 'finish', '@integration');

  expect((await project.plait('land', 'flow')).stdout).toMatch(
    /flow, run 1: landed\nMerged into release as/,
  );
  expect(project.filesAt('HEAD')).toEqual({ 'README.md': 'A project.\nfixed\n' });
  expect(project.git('branch', '--list', 'release', '--contains', newer)).toBe('');
  expect(project.notes()).toEqual(['fix']);
});

test('on a branch that has moved, the final check runs on the merge first, away from the checkout', async () => {
  const finalCheck = `${note('$(cat set-up) $PWD')}; test -f a.txt && test ! -f breaks.txt`;
  const project = useProject({ ...two, finalCheck, workspace: { setup: 'echo ready > set-up' } });
  const { integration } = await project.run();
  const head = commitOnly(project, { 'breaks.txt': 'x\n' });
  project.newNotes();

  const { code, stderr } = await project.plait('land', 'flow');
  expect([code, project.git('rev-parse', 'HEAD')]).toEqual([1, head]);
  expect(stderr).toMatch(/main has moved[^]*nothing was landed[^]*--no-check/);
  expect(project.newNotes()).toEqual([expect.stringContaining(`ready ${project.env.PLAIT_HOME}`)]);
  expect(await project.status()).toMatchObject({
    state: 'done',
    integration: { commit: integration.commit },
  });
  expect((await project.plait('logs', 'flow', '@integration')).stdout).toContain(
    'Checking the merge with main',
  );

  await project.json(0, 'land', 'flow', '--no-check');
  await project.json(0, 'land', 'flow', '--undo');
  expect(project.newNotes()).toEqual([]);
  project.git('mv', 'breaks.txt', 'fine.txt');
  project.git('commit', '--quiet', '--message', 'Rename');
  await project.json(0, 'land', 'flow');
  expect(project.newNotes()).toHaveLength(1);
  expect(namesAt(project, 'HEAD')).toEqual(['README.md', 'a.txt', 'b.txt', 'fine.txt']);
});

test('nothing lands if the branch moves during that check, or if the check is stopped', async () => {
  const project = useProject({
    ...two,
    finalCheck: `test ! -f moved.txt || { ${note('check')}; ${waitFor('go')}; }`,
  });
  await project.run();
  commitOnly(project, { 'moved.txt': '1\n' });
  const startLanding = async () => {
    project.newNotes();
    const refusal = project.refusal(1, 'land', 'flow');
    await project.noted('check');
    return { refusal };
  };

  const stopped = await startLanding();
  expect((await project.status()).landingCheck).toBe('main');
  await project.json(0, 'stop', 'flow');
  expect((await stopped.refusal).code).toBe('cancelled');

  const overtaken = await startLanding();
  const head = commitOnly(project, { 'moved.txt': '2\n' });
  project.open('go');
  expect((await overtaken.refusal).code).toBe('branch-moved');
  expect(project.git('rev-parse', 'HEAD')).toBe(head);
});

test.each([
  ['at once', two],
  ['after its tasks have changed', { tasks: [writer('a'), writer('b'), writer('oops')] }],
])('a commit that was reset off the integration branch does not land %s', async (_when, later) => {
  const project = useProject(two);
  const { branch, commit } = (await project.run()).integration;
  project.git('switch', '--quiet', branch!);
  const mistake = commitOnly(project, { 'oops.txt': 'mistake\n' });
  project.git('switch', '--quiet', 'main');
  await project.run();
  project.git('branch', '--force', branch!, commit!);

  expect((await project.refusal(1, 'land', 'flow', '--commit', mistake)).code).toBe('other-result');
  if (later !== two) {
    project.workflow(later);
    await project.run();
  }
  await project.json(0, 'land', 'flow');

  expect(namesAt(project, 'HEAD')).toEqual([
    'README.md',
    ...later.tasks.map(({ id }) => `${id}.txt`),
  ]);
  expect(project.git('log', '--patch', 'HEAD')).not.toContain('mistake');
});

test('a result that was reset off stays off, and a run of which nothing is left does not land', async () => {
  const chain = [writer('a'), writer('b', ['a'])];
  const project = useProject({ tasks: chain });
  const { base, integration, tasks } = await project.run();

  project.git('branch', '--force', integration.branch!, base!);
  expect((await project.refusal(1, 'land', 'flow')).code).toBe('nothing-to-land');

  project.git('branch', '--force', integration.branch!, tasks[0]!.commit!);
  project.workflow({ tasks: [...chain, writer('c')] });
  const { commit } = (await project.run()).integration;
  await project.json(0, 'land', 'flow', '--commit', commit!);
  expect(namesAt(project, 'HEAD')).toEqual(['README.md', 'a.txt', 'c.txt']);
  expect(everHeld(project, 'b.txt')).toBe(false);
});

test.each(['merge', 'rebase'])(
  'nor does a commit come back that a %s by hand took into the integration',
  async (how) => {
    const project = useProject(two);
    const { branch } = (await project.run()).integration;
    commitOnly(project, { secret: 'key\n' });
    project.git('switch', '--quiet', branch!);
    project.git(how, '--quiet', 'main');
    commitOnly(project, { 'mine.txt': 'mine\n' });
    expect((await project.plait('diff', 'flow')).stdout).toContain('mine.txt');
    expect((await project.refusal(1, 'land', 'flow')).code).toBe('own-branch');
    project.git('switch', '--quiet', 'main');
    // The run's own commits are not its base, although they have been on its base branch.
    project.git('merge', '--quiet', branch!);
    project.git('reset', '--quiet', '--hard', 'main@{1}');
    amendAway(project, 'secret');

    expect((await project.refusal(1, 'land', 'flow')).code).toBe('base-missing');
    await project.json(0, 'sync', 'flow');
    await project.json(0, 'land', 'flow');
    expect(namesAt(project, 'HEAD')).toEqual(['README.md', 'a.txt', 'b.txt', 'mine.txt']);
    expect(everHeld(project, 'secret')).toBe(false);
  },
);

test('a sync that has met a conflict is given up when the run is synced elsewhere', async () => {
  const project = useProject({ mergeConflictAgent: false, tasks: [writer('a')] });
  const { commit } = (await project.run()).integration;
  project.git('switch', '--quiet', '--create', 'other');
  commitOnly(project, { 'a.txt': 'other\n' });
  await project.json(3, 'sync', 'flow', '--onto', 'other');

  expect((await project.json(0, 'sync', 'flow', '--onto', 'main')).integration.commit).toBe(commit);
});
