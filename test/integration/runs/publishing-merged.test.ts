import { describe, expect, test } from 'vitest';
import { landedIn } from '../../support/landing';
import { useProject } from '../../support/project';
import { addRemote, publish } from '../../support/remote';

const FIRST = 'echo one > a.txt; echo x > extra.txt';

/** Publishes `a`, alone or joined with `b`. `merge` then does to its branch what a server would. */
async function published(integration: boolean) {
  const workflow = (run: string) => ({
    integration,
    tasks: [
      { id: 'a', run },
      { id: 'b', run: 'echo b > b.txt' },
    ],
  });
  const project = useProject(workflow(FIRST));
  project.commit();
  project.write({ '.git/info/exclude': '.plait\n' });
  const { teammate } = addRemote(project);
  const only = integration ? [] : ['--task', 'a'];
  await project.run();
  await publish(project, ...only, '--branch', 'topic', '--push');
  const revise = async (run: string) => {
    project.workflow(workflow(run));
    await project.run();
  };
  const merge = (how: string) => {
    teammate.git('fetch', '--quiet');
    teammate.git('merge', '--quiet', '--no-commit', how, 'origin/topic');
    teammate.git('commit', '--quiet', '-m', 'The pull request');
    teammate.git('push', '--quiet', 'origin', 'main', ':topic');
    project.git('pull', '--quiet', '--ff-only', 'origin', 'main');
  };
  return { project, only, revise, merge };
}

describe.each(['--no-ff', '--squash'])('a pull request that is merged with %s', (how) => {
  test('lands the run', async () => {
    const { project, revise, merge } = await published(true);
    await revise('echo one > a.txt');
    await publish(project, '--push');
    merge(how);
    expect((await project.status()).state).toBe('landed');
  });

  test('does not land a later result of a ticket, even one that only takes something out', async () => {
    const { project, only, revise, merge } = await published(false);
    await revise('echo one > a.txt');
    await publish(project, ...only);
    merge(how);
    expect(landedIn(await project.status())).toEqual([]);

    await project.json(0, 'land', 'flow', ...only);
    expect(project.filesAt('main')).not.toHaveProperty(['extra.txt']);
  });

  test('counts in place of a landing that was reset away', async () => {
    const { project, only, revise, merge } = await published(false);
    await project.json(0, 'land', 'flow', ...only);
    project.git('reset', '--quiet', '--keep', 'HEAD^');
    merge(how);
    expect(landedIn(await project.status())).toEqual(['a']);

    await revise('echo two > a.txt');
    await project.json(0, 'land', 'flow', ...only);
    expect(project.read('a.txt')).toBe('two\n');
  });

  test.each(['topic', 'other'])('is followed by only the difference, on %s', async (branch) => {
    const { project, only, revise, merge } = await published(false);
    merge(how);
    project.commit({ 'later.txt': 'later\n' });
    for (const text of ['two', 'three']) {
      await revise(`echo ${text} > a.txt`);
      await publish(project, ...only, '--branch', branch);
    }
    expect(await publish(project, ...only)).toMatchObject({ changed: false });

    project.git('merge', '--quiet', '--no-edit', branch);
    expect(project.filesAt('main')).toMatchObject({ 'a.txt': 'three\n', 'later.txt': 'later\n' });
    expect(project.filesAt('main')).not.toHaveProperty(['extra.txt']);
    expect(landedIn(await project.status())).toEqual(['a']);
  });

  test.each([false, true])('leaves only the difference to land (sync: %s)', async (isSynced) => {
    const { project, revise, merge } = await published(true);
    await revise('echo two > a.txt');
    merge(how);
    expect((await project.status()).state).toBe('done');
    if (isSynced) {
      await project.json(0, 'sync', 'flow');
      await project.json(0, 'wait', 'flow');
    }

    await project.json(0, 'land', 'flow');
    expect(project.filesAt('main')).toMatchObject({ 'a.txt': 'two\n', 'b.txt': 'b\n' });
    expect(project.filesAt('main')).not.toHaveProperty(['extra.txt']);
  });
});
