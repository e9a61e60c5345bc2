import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setHook, subjectsSince } from '../../support/landing';
import { isAlive, note, useProject, waitFor, writer } from '../../support/project';
import { stateOfCheckout } from '../runs/untouched';

/** The runner is killed while the hook waits. Once it is let go, the hook refuses the commit. */
async function killedIn(hook: string, flags: readonly string[], first = 'true') {
  const project = useProject({ tasks: [writer('a'), writer('b', ['a'])] }).withRunnerProcess();
  const { base } = await project.run();
  project.write({ 'README.md': 'An edit of my own.\n' });
  const before = stateOfCheckout(project);
  setHook(project, hook, `${first}; ${note('$PPID')}; ${note('hook')}; ${waitFor('go')}; exit 1`);
  const landing = project.plait('land', 'flow', ...flags);
  await project.noted('hook');
  await project.killRunner();
  await landing;
  setHook(project, hook, 'true');
  const git = Number(project.notes().at(-2));
  const letGitEnd = async () => {
    project.open('go');
    await expect.poll(() => isAlive(git)).toBe(false);
  };
  return { project, base: base!, before, git, letGitEnd };
}

const isMerging = ({ path }: { path: string }) => existsSync(join(path, '.git', 'MERGE_HEAD'));

test('a hook that is still at work is ended, and the edits that it put aside come back', async () => {
  const aside = 'git checkout README.md';
  const { project, base, before, git } = await killedIn('pre-commit', ['--squash'], aside);

  expect((await project.status()).state).toBe('done');
  expect([isAlive(git), stateOfCheckout(project)]).toEqual([false, before]);
  await project.json(0, 'land', 'flow', '--squash');
  expect(subjectsSince(project, base)).toEqual(['Land flow (run 1)']);
});

test('a merge that the hook has refused since is taken back, but not an edit to it', async () => {
  const { project, letGitEnd } = await killedIn('pre-merge-commit', []);
  await letGitEnd();
  project.write({ 'a.txt': 'mine\n' });

  await project.status();
  expect(project.git('status', '--short', '--', ':!.plait')).toBe('M README.md\n?? a.txt');
  expect([isMerging(project), project.read('a.txt')]).toEqual([false, 'mine\n']);
});

test('a linear landing whose second commit was being made can be begun again', async () => {
  const { project, base } = await killedIn('pre-commit', ['--linear'], 'test -e b.txt || exit 0');

  await project.json(0, 'land', 'flow', '--linear');
  expect(subjectsSince(project, base)).toEqual(['a', 'b']);
});

test('a merge that was committed stays, and is no longer under way', async () => {
  const { project, base } = await killedIn('post-merge', []);

  expect((await project.status()).state).toBe('landed');
  expect([isMerging(project), project.git('rev-parse', 'HEAD^')]).toEqual([false, base]);
});

test('a checkout that the person has put right is left as it is', async () => {
  const { project, letGitEnd } = await killedIn('pre-commit', ['--squash']);
  await letGitEnd();
  project.git('reset', '--quiet', '--hard');
  project.write({ 'a.txt': 'mine\n' });
  project.git('add', 'a.txt');
  const mended = stateOfCheckout(project);

  await project.status();
  expect(stateOfCheckout(project)).toEqual(mended);
});
