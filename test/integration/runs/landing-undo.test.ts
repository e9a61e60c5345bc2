import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useGitRepository } from '../../support/git-repository';
import { useProject, writer } from '../../support/project';
import { stateOfCheckout } from './untouched';

const two = { tasks: [writer('a'), writer('b')] };

test('land --undo takes back a merge, a squash or a mark, also after clean and a restart', async () => {
  const project = useProject(two);
  const { base, integration } = await project.run();
  project.write({ 'README.md': 'An edit of my own.\n' });
  const before = stateOfCheckout(project);
  expect((await project.refusal(1, 'land', 'flow', '--undo')).code).toBe('not-landed');

  for (const flags of [[], ['--squash'], ['--mark']]) {
    await project.json(0, 'land', 'flow', ...flags);
    await project.json(0, 'clean');
    await project.json(0, 'shutdown');

    const status = await project.json(0, 'land', 'flow', '--undo');
    expect([status.state, status.landing]).toEqual(['done', undefined]);
    expect(project.git('rev-parse', 'HEAD', integration.branch!)).toBe(
      `${base}\n${integration.commit}`,
    );
    expect(stateOfCheckout(project)).toEqual(before);
  }
  expect(await project.run()).toMatchObject({ runNumber: 1, state: 'done' });
  expect(project.newNotes()).toEqual(['a', 'b']);
});

test('a file that was saved again unchanged is in the way of no landing, nor of its undoing', async () => {
  const project = useProject({ tasks: [{ id: 'a', run: 'echo more >> README.md' }] });
  const { base } = await project.run();
  let day = 0;
  const touch = () => {
    const time = new Date(2020, 0, ++day);
    utimesSync(join(project.path, 'README.md'), time, time);
  };

  for (const flags of [[], ['--squash'], ['--linear'], ['--task', 'a']]) {
    touch();
    await project.json(0, 'land', 'flow', ...flags);
    expect(project.read('README.md')).toContain('more');
    touch();
    await project.json(0, 'land', 'flow', '--undo');
    expect(project.git('rev-parse', 'HEAD')).toBe(base);
    expect(project.read('README.md')).not.toContain('more');
  }
});

test('where that is not safe, it changes nothing and says how to revert', async () => {
  const project = useProject(two);
  const { base } = await project.run();
  await project.json(0, 'land', 'flow');
  const landed = project.git('rev-parse', 'HEAD');
  const expectRefusal = async (why: string) => {
    const before = [project.git('rev-parse', 'main'), stateOfCheckout(project)];
    expect(await project.refusal(1, 'land', 'flow', '--undo')).toMatchObject({
      message: expect.stringContaining(why),
      remedy: expect.stringContaining(`git revert -m 1 ${landed.slice(0, 10)}`),
    });
    expect([project.git('rev-parse', 'main'), stateOfCheckout(project)]).toEqual(before);
  };

  project.write({ 'a.txt': 'edited\n' });
  await expectRefusal('a.txt');
  project.git('commit', '--quiet', '--all', '--message', 'More');
  await expectRefusal('moved on');
  project.git('reset', '--quiet', '--hard', landed);
  project.git('update-ref', 'refs/remotes/origin/main', landed);
  await expectRefusal('pushed to origin/main');
  project.git('update-ref', '-d', 'refs/remotes/origin/main');

  project.git('switch', '--quiet', '--create', 'other');
  await project.json(0, 'land', 'flow', '--undo');
  expect(project.git('rev-parse', 'main', 'other')).toBe(`${base}\n${landed}`);

  project.git('switch', '--quiet', 'main');
  const { landing } = await project.json(0, 'land', 'flow', '--squash');
  expect(landing).toEqual({
    kind: 'squash',
    branch: 'main',
    before: base,
    commit: project.git('rev-parse', 'HEAD'),
  });
  await project.run();
  expect((await project.refusal(1, 'land', 'flow', '--undo')).remedy).toMatch(
    /run 1.*git revert \w{10}`/,
  );
});

test('it leaves a submodule’s files alone, and accepts a branch that was reset by hand', async () => {
  const project = useProject({ tasks: [{ id: 'a', run: 'git rm -qf lib' }] });
  const lib = useGitRepository({ 'lib.txt': 'lib\n' });
  project.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', lib.path, 'lib');
  const base = project.commit();
  project.git('config', 'submodule.recurse', 'true');
  await project.run();
  await project.json(0, 'land', 'flow');
  project.write({ 'lib/lib.txt': 'mine\n' });

  await project.json(0, 'land', 'flow', '--undo');
  expect(project.read('lib/lib.txt')).toBe('mine\n');

  await project.json(0, 'land', 'flow');
  project.git('reset', '--quiet', '--hard', '--no-recurse-submodules', base);
  const head = project.commit({ 'later.txt': 'later\n' });
  expect((await project.json(0, 'land', 'flow', '--undo')).state).toBe('done');
  expect(project.git('rev-parse', 'HEAD')).toBe(head);
});
