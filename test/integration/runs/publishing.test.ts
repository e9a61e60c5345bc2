import { spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  isAlive,
  note,
  taskIn,
  useProject,
  waitFor,
  writer,
  type Project,
} from '../../support/project';
import { addRemote, commandIn, publish } from '../../support/remote';

const version = (text: string, more: object = {}) => ({
  tasks: [{ id: 'a', run: `echo ${text} > a.txt; echo x > only-${text}.txt`, ...more }],
});

async function published(...args: string[]) {
  const project = useProject(version('one'));
  project.commit();
  const remote = addRemote(project);
  await project.run();
  return { project, ...remote, first: await publish(project, '--branch', 'topic', ...args) };
}

/** Like a revision, a changed command gives a result that does not descend from the last. */
async function revise(project: Project, text: string, more?: object) {
  project.workflow(version(text, more));
  await project.run();
}

const shell = (project: Project, command: string) =>
  spawnSync('sh', ['-c', command], { cwd: project.path, env: project.env, encoding: 'utf8' });

const contains = (project: Project, tip: string, commit: string) =>
  project.git('rev-list', commit, `^${tip}`) === '';

function hook(project: Project, script: string) {
  project.write({ '.git/hooks/pre-push': `#!/bin/sh\n${script}\n` });
  chmodSync(join(project.path, '.git/hooks/pre-push'), 0o755);
}

test('puts the result on a local branch, and later only adds to it', async () => {
  const { project, remote, first } = await published();
  expect(first).toMatchObject({ changed: true, remote: null, status: { state: 'done' } });
  expect(first.commit).toBe(first.status.integration.commit);
  expect(remote.git('branch', '--list', 'topic')).toBe('');
  expect(await publish(project)).toMatchObject({ changed: false, commit: first.commit });

  await revise(project, 'two');
  expect((await project.status()).integration.published).toMatchObject({ current: false });
  const { status } = await publish(project);

  expect(project.git('rev-parse', 'topic^@')).toBe(first.commit);
  expect(project.filesAt('topic')).toEqual(project.integrated(status));
  expect(status.integration.published).toMatchObject({ branch: 'topic', current: true });
});

test('keeps the commits of others, local or only on the remote', async () => {
  const { project, remote, pushTo } = await published('--push');
  const theirs = pushTo('topic', { 'theirs.txt': 'theirs\n' });
  project.git('switch', '--quiet', 'topic');
  const mine = project.commit({ 'mine.txt': 'mine\n' });
  project.git('switch', '--quiet', 'main');

  for (const text of ['two', 'three']) {
    await revise(project, text);
    await publish(project, '--push');
  }

  const tip = remote.git('rev-parse', 'topic');
  expect([theirs, mine].map((commit) => contains(project, tip, commit))).toEqual([true, true]);
  expect(project.git('diff', '--name-only', 'main', tip).split('\n')).toEqual([
    'a.txt',
    'mine.txt',
    'only-three.txt',
    'theirs.txt',
  ]);
});

test('after a sync, the base’s commits are not shown as the branch’s own', async () => {
  const { project } = await published();
  const base = project.commit({ 'base.txt': 'new\n' });
  await revise(project, 'two');
  await project.json(0, 'sync', 'flow');
  await publish(project);

  expect(project.git('merge-base', 'main', 'topic')).toBe(base);
  expect(project.git('diff', '--name-only', 'main...topic')).toBe('a.txt\nonly-two.txt');
});

test('the run has landed once the base has its latest publication', async () => {
  const { project, first } = await published();
  await revise(project, 'two');
  await publish(project);

  project.git('merge', '--quiet', first.commit);
  expect((await project.status()).state).toBe('done');
  project.git('merge', '--quiet', 'topic');
  expect((await project.status()).state).toBe('landed');
});

test('a conflict with a teammate changes nothing, and its remedy works', async () => {
  const { project, remote, pushTo, first } = await published('--push');
  const theirs = pushTo('topic', { 'a.txt': 'theirs\n' });
  await revise(project, 'two');
  project.git('checkout', '--', '.plait');

  const { code, remedy } = await project.refusal(1, 'publish', 'flow', '--push');
  expect(code).toBe('publish-conflict');
  expect(project.git('rev-parse', 'topic')).toBe(first.commit);
  expect((await project.status()).integration.published).toMatchObject({ current: false });

  expect(shell(project, commandIn(remedy, 'git ')).stdout).toContain('Merge conflict in a.txt');
  project.commit({ 'a.txt': 'both\n' }, 'Resolve');
  await project.json(0, ...commandIn(remedy, 'plait ').split(' ').slice(1));

  expect(contains(project, remote.git('rev-parse', 'topic'), theirs)).toBe(true);
  expect(remote.filesAt('topic')).toMatchObject({ 'a.txt': 'both\n', 'only-two.txt': 'x\n' });
});

test('follows a branch that was rewritten on the remote, and brings back nothing', async () => {
  const { project, remote, teammate, pushTo } = await published('--push');
  pushTo('topic', { 'secret.txt': 'oops\n' });
  await publish(project, '--push');
  teammate.git('reset', '--quiet', '--hard', 'HEAD^');
  teammate.git('commit', '--quiet', '--amend', '--no-edit', '--date=2001-01-01T00:00:00');
  teammate.git('push', '--quiet', '--force');

  for (const text of ['two', 'three']) {
    await revise(project, text);
    await publish(project, '--push');
  }

  expect(remote.git('rev-parse', 'topic~2')).toBe(teammate.git('rev-parse', 'HEAD'));
  expect(remote.git('diff', '--name-only', 'main', 'topic')).toBe('a.txt\nonly-three.txt');
});

test('the remedy for a conflict with a rewritten branch works, and brings back nothing', async () => {
  const { project, remote, teammate, first } = await published('--push');
  teammate.git('fetch', '--quiet');
  teammate.git('switch', '--quiet', 'topic');
  teammate.write({ 'a.txt': 'theirs\n' });
  teammate.git('commit', '--quiet', '--all', '--amend', '--no-edit');
  teammate.git('push', '--quiet', '--force');
  await revise(project, 'two');

  const { remedy } = await project.refusal(1, 'publish', 'flow', '--push');
  project.git('commit', '--quiet', '--all', '-m', 'The workflow');
  shell(project, commandIn(remedy, 'git '));
  project.write({ 'a.txt': 'both\n' });
  project.git('add', 'a.txt');
  shell(project, `GIT_EDITOR=true ${commandIn(remedy, 'git cherry-pick')}`);
  project.git('switch', '--quiet', 'main');
  const { commit, status } = await publish(project, '--push');

  expect(remote.git('rev-parse', 'topic')).toBe(commit);
  expect(project.filesAt('topic')).toEqual({ ...project.integrated(status), 'a.txt': 'both\n' });
  expect(contains(project, 'topic', first.commit)).toBe(false);
});

test('a deleted branch comes back with its history, also for a new run', async () => {
  const { project, remote, first } = await published('--push');
  project.git('branch', '-D', 'topic');
  await revise(project, 'two');
  const second = await publish(project);
  expect(project.git('rev-parse', 'topic^')).toBe(first.commit);

  project.workflow(version('three'));
  await project.run(0, '--fresh');
  expect((await publish(project)).branch).toBe('flow-2');
  await publish(project, '--branch', 'topic', '--push');
  expect(remote.git('rev-parse', 'topic^')).toBe(second.commit);
  expect(remote.git('diff', '--name-only', 'main', 'topic')).toBe('a.txt\nonly-three.txt');
});

test('a branch that is checked out is left to its user', async () => {
  const { project, first } = await published();
  const linked = project.at(join(project.root, 'my linked'));
  project.git('worktree', 'add', '--quiet', linked.path, 'topic');
  await revise(project, 'two');

  const { code, remedy } = await project.refusal(1, 'publish', 'flow');
  expect([code, linked.git('rev-parse', 'HEAD')]).toEqual(['branch-checked-out', first.commit]);

  // This is also the state after a crash between moving the branch and recording that.
  expect(shell(project, commandIn(remedy, 'git ')).status).toBe(0);
  const moved = linked.git('rev-parse', 'HEAD');
  expect(await publish(project)).toMatchObject({ commit: moved, current: true });
  expect(linked.read('a.txt')).toBe('two\n');
});

test('refuses names that are not for it, and changes no branch', async () => {
  const project = useProject({ tasks: [writer('a', [], { branchName: 'fix/a' }), writer('b')] });
  const { remote } = addRemote(project);
  remote.git('branch', 'theirs');
  project.git('branch', 'mine');
  const { integration } = await project.run();
  const branches = () => [project, remote].map((it) => it.git('for-each-ref', 'refs/heads'));
  const before = branches();

  for (const name of ['main', 'mine', 'mine/x', 'theirs', 'fix/a', 'plait', integration.branch!]) {
    expect(await project.refusal(1, 'publish', 'flow', `--branch=${name}`, '--push')).toMatchObject(
      {
        code: 'branch-taken',
        remedy: expect.stringContaining('`plait publish flow --branch flow-1 --push`'),
      },
    );
  }
  for (const name of ['', '-f', 'a..b', 'HEAD', 'a b', 'refs/heads/main']) {
    const { code } = await project.refusal(2, 'publish', 'flow', `--branch=${name}`);
    expect(code).toBe('invalid-branch');
  }
  expect(branches()).toEqual(before);
});

test('one task of an unfinished run goes with its upstream', async () => {
  const project = useProject({
    tasks: [writer('a'), writer('b', ['a']), writer('c'), { id: 'd', run: 'false' }],
  });
  await project.run(1);
  expect((await project.refusal(1, 'publish', 'flow')).code).toBe('not-done');
  expect((await project.refusal(1, 'publish', 'flow', '--task', 'd')).code).toBe('not-accepted');

  const { branch } = await publish(project, '--task', 'b');
  expect(project.git('diff', '--name-only', 'main', branch)).toBe('a.txt\nb.txt');
});

test('a published branchName is the user’s from then on', async () => {
  const named = { branchName: 'fix/T-12' };
  const project = useProject(version('one', named));
  const { remote } = addRemote(project);
  remote.git('branch', 'fix/T-12');
  await project.run();
  const first = await publish(project, '--task', 'a', '--push');
  expect(first.branch).toBe('fix/T-12');
  expect(taskIn(first.status, 'a').branch).toBe('plait/flow/1/task/a');

  await revise(project, 'two', named);
  expect(project.git('rev-parse', 'fix/T-12')).toBe(first.commit);
  const second = await publish(project, '--task', 'a', '--push');
  expect(remote.git('rev-parse', 'fix/T-12^')).toBe(first.commit);

  await project.json(0, 'discard', 'flow');
  expect(project.git('rev-parse', 'fix/T-12')).toBe(second.commit);
});

test('a shared workspace has nothing to publish', async () => {
  const project = useProject({ executionMode: 'shared-workspace', tasks: [writer('a')] });
  await project.run();
  expect((await project.refusal(1, 'publish', 'flow')).code).toBe('shared-workspace');
});

describe('pushing', () => {
  test('goes where git would push', async () => {
    const project = useProject(version('one'));
    await project.run();
    expect((await project.refusal(1, 'publish', 'flow', '--push')).code).toBe('no-remote');
    addRemote(project, 'one');
    expect((await publish(project, '--branch=x', '--push')).remote).toBe('one');
    addRemote(project, 'two');
    expect((await publish(project, '--push')).remote).toBe('one');
    expect((await project.refusal(1, 'publish', 'flow', '--branch=y', '--push')).code).toBe(
      'no-remote',
    );
    project.git('config', 'remote.pushDefault', 'two');
    expect((await publish(project, '--branch=y', '--push')).remote).toBe('two');
    project.git('config', 'branch.y.pushRemote', 'one');
    expect((await publish(project, '--push')).remote).toBe('one');
  });

  test('runs the user’s hook, and tells why it or the remote refused', async () => {
    const { project, remote } = await published();
    hook(project, 'echo "a secret was found"; exit 1');
    expect(await project.refusal(1, 'publish', 'flow', '--push')).toMatchObject({
      code: 'push-failed',
      message: expect.stringContaining('a secret was found'),
      remedy: expect.stringContaining('`plait publish flow --branch topic --push`'),
    });
    expect((await project.status()).integration.published).toMatchObject({ remote: null });
    expect(remote.git('branch', '--list', 'topic')).toBe('');

    project.git('remote', 'set-url', 'origin', join(project.root, 'nowhere'));
    expect((await project.refusal(1, 'publish', 'flow', '--push')).code).toBe('fetch-failed');
  });

  test('never overwrites what arrives during the push', async () => {
    const { project, remote, pushTo } = await published('--push');
    await revise(project, 'two');
    hook(project, `${note('hook')}; ${waitFor('go')}`);
    const pushing = project.refusal(1, 'publish', 'flow', '--push');
    await project.noted('hook');
    const theirs = pushTo('topic', { 'theirs.txt': 'theirs\n' });
    project.open('go');

    expect((await pushing).code).toBe('push-failed');
    await publish(project, '--push');
    expect(contains(project, remote.git('rev-parse', 'topic'), theirs)).toBe(true);
  });

  test('a hook that hangs holds up no decision, and stop ends it', async () => {
    const { project, remote } = await published();
    hook(project, `${note('$$')}; ${waitFor('never')}`);
    const pushing = project.refusal(1, 'publish', 'flow', '--push');
    await expect.poll(() => project.notes()).toHaveLength(1);

    await project.decide(0, 'redo', 'a');
    await project.json(0, 'stop', 'flow');

    expect((await pushing).code).toBe('cancelled');
    expect(isAlive(Number(project.notes()[0]))).toBe(false);
    expect(remote.git('branch', '--list', 'topic')).toBe('');
  });
});
