import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import which from 'which';
import { useGitHub } from '../../support/github';
import { useProject, writer } from '../../support/project';
import { addRemote, publish } from '../../support/remote';

const ticket = (text: string, more: object = {}) => ({
  tasks: [{ id: 'a', title: 'Add search', run: `echo ${text} > a.txt`, check: 'true', ...more }],
});

async function setUp(definition: object = ticket('one')) {
  const project = useProject(definition);
  return { project, ...addRemote(project), ...(await useGitHub(project)) };
}

test('opens a pull request, and later renews only its own part', async () => {
  const { project, remote, pullRequests, add } = await setUp();
  add('stranger:search');
  await project.run();

  const opened = await publish(project, '--task', 'a', '--branch', 'search', '--pr');
  const pr = pullRequests[1]!;
  expect(opened).toMatchObject({ pullRequestAction: 'opened', pullRequest: pr.url });
  expect(pr).toMatchObject({ title: 'Add search', headRefName: 'search', baseRefName: 'main' });
  expect(pr.body).toContain('- Passed: `true`');
  expect(remote.git('rev-parse', 'search')).toBe(opened.commit);
  expect((await publish(project, '--task', 'a', '--pr')).pullRequestAction).toBe('unchanged');

  // GitHub's editor saves a text with CRLF.
  pr.body = `Read this first.\n\n${pr.body}\n\nCloses #7`.replaceAll('\n', '\r\n');
  pr.title = 'A better title';
  project.workflow(ticket('two', { check: 'false' }));
  await project.run(1);
  await project.decide(0, 'accept', 'a');
  expect((await publish(project, '--task', 'a', '--pr')).pullRequestAction).toBe('updated');

  expect(pullRequests).toHaveLength(2);
  expect(pr.title).toBe('A better title');
  expect(pr.body).toMatch(
    /^Read this first\.[^]*Overridden, not passed:\*\* `false`[^]*Closes #7$/,
  );
  expect(pr.body).not.toContain('Passed');
  expect((await project.status()).tasks[0]!.published).toMatchObject({ pullRequest: pr.url });
});

test('pushes nothing for a pull request that is closed or merged', async () => {
  const { project, remote, pullRequests } = await setUp();
  await project.run();
  const { commit, branch } = await publish(project, '--pr');
  project.workflow(ticket('two'));
  await project.run();

  pullRequests[0]!.state = 'CLOSED';
  expect(await project.refusal(1, 'publish', 'flow', '--pr')).toMatchObject({
    code: 'pull-request-closed',
    remedy: expect.stringContaining('gh pr reopen'),
  });
  pullRequests[0]!.state = 'MERGED';
  expect(await project.refusal(1, 'publish', 'flow', '--pr')).toMatchObject({
    code: 'pull-request-merged',
    remedy: expect.stringContaining('`plait publish flow --branch flow-1-2 --pr`'),
  });
  expect(remote.git('rev-parse', branch)).toBe(commit);
  expect((await publish(project, '--branch', 'flow-1-2', '--pr')).pullRequestAction).toBe('opened');
});

test('a branch in a fork goes against the base branch, and follows a sync onto another', async () => {
  const { project, pullRequests } = await setUp({ baseRef: 'origin/main', tasks: [writer('a')] });
  const fork = addRemote(project, 'fork').remote;
  project.git('remote', 'set-url', 'fork', 'git@github.localhost:me/shop.git');
  project.git('config', `url.${fork.path}.insteadOf`, 'git@github.localhost:me/shop.git');
  project.git('config', 'remote.pushDefault', 'fork');
  project.git('fetch', '--quiet', 'origin');
  await project.run();

  await publish(project, '--pr');
  expect(pullRequests).toMatchObject([
    { baseRefName: 'main', headRepositoryOwner: { login: 'me' } },
  ]);

  project.git('branch', 'release');
  await project.json(0, 'sync', 'flow', '--onto', 'release');
  await publish(project, '--pr');
  expect(pullRequests).toMatchObject([{ baseRefName: 'release' }]);
});

test('without a login or without gh, nothing is published', async () => {
  const { project, remote } = await setUp();
  await project.run();

  delete project.env.GH_TOKEN;
  expect(await project.refusal(1, 'publish', 'flow', '--pr')).toMatchObject({
    code: 'gh-login',
    remedy: expect.stringContaining('`gh auth login`'),
  });
  // With no host either, gh says so before it asks the server.
  delete project.env.GH_HOST;
  expect((await project.refusal(1, 'publish', 'flow', '--pr')).code).toBe('gh-login');
  const onlyGit = join(project.root, 'only-git');
  mkdirSync(onlyGit);
  symlinkSync(which.sync('git'), join(onlyGit, 'git'));
  project.env.PATH = onlyGit;
  expect((await project.refusal(1, 'publish', 'flow', '--pr')).code).toBe('gh-missing');

  expect(remote.git('branch', '--list', 'flow-*') + project.git('branch', '--list', 'flow-*')).toBe(
    '',
  );
});
