import { expect, test } from 'vitest';
import { note, taskIn, useProject, waitFor, writer } from '../../support/project';

const lister = (id: string, dependencies: string[] = []) =>
  writer(id, dependencies, { run: `${note()}; echo *.js > ${id}.txt` });

test('after an advance, only tasks that had not started see the new commits', async () => {
  const slow = { id: 'slow', run: `${note()}; ${waitFor('go')}; echo *.js > slow.txt` };
  const tasks = [lister('done'), slow, lister('later', ['done', 'slow'])];
  const project = useProject({ tasks });
  await project.run(0, '--detach');
  const before = await project.untilTask('done', 'accepted');
  await project.noted('slow');
  project.commit({ 'teammate.js': '' });
  const tip = project.git('rev-parse', 'main');

  const syncing = project.json(0, 'sync', 'flow', '--advance');
  await project.until(({ base }) => base === tip);
  project.open('go');
  await syncing;
  project.workflow({ tasks: [...tasks, lister('added')] });
  const status = await project.run();

  expect(project.newNotes()).toEqual(['added', 'done', 'later', 'slow']);
  expect(taskIn(status, 'done').commit).toBe(taskIn(before, 'done').commit);
  expect(project.integrated(status)).toMatchObject({
    'done.txt': '*.js\n',
    'slow.txt': '*.js\n',
    'later.txt': 'teammate.js\n',
    'added.txt': 'teammate.js\n',
  });
  expect((await project.plait('diff', 'flow')).stdout).not.toContain('b/teammate.js');
  expect((await project.plait('diff', 'flow', 'later')).stdout).not.toContain('b/teammate.js');

  await project.plait('shutdown');
  const redone = await project.decide(0, 'redo', 'done');
  expect(project.integrated(redone)['done.txt']).toBe('teammate.js\n');
  expect((await project.json(0, 'land', 'flow')).state).toBe('landed');
});

test('commits that were advanced to and then removed do not land', async () => {
  const project = useProject({ tasks: [writer('a'), writer('b', ['a'])] });
  await project.run(0, '--task', 'a');
  project.commit({ 'secret.js': '' });
  await project.json(0, 'sync', 'flow', '--advance');
  await project.run();
  project.git('reset', '--hard', 'HEAD~');

  expect((await project.refusal(1, 'land', 'flow')).code).toBe('base-missing');
  expect((await project.refusal(1, 'sync', 'flow', '--advance')).code).toBe('base-missing');
  await project.json(0, 'sync', 'flow');
  await project.json(0, 'land', 'flow');
  expect(Object.keys(project.filesAt('main'))).toEqual(expect.arrayContaining(['a.txt', 'b.txt']));
  expect(project.git('log', '--format=%H', 'main', '--', 'secret.js')).toBe('');
});

test('without an integration nothing is joined, and a task is synced alone', async () => {
  const clashing = (id: string) => ({ id, run: `${note()}; echo ${id} *.js > same.txt` });
  const tasks = [clashing('a'), clashing('b')];
  const project = useProject({ integration: false, mergeConflictAgent: false, tasks });
  expect(await project.run()).toMatchObject({
    state: 'done',
    integration: { state: 'skipped', commit: null, actions: [] },
  });
  project.newNotes();
  project.write({ 'amended.js': '' });
  project.git('add', 'amended.js');
  project.git('commit', '--amend', '--no-edit');

  expect((await project.refusal(1, 'sync', 'flow')).remedy).toContain('`plait sync flow a`');
  expect((await project.refusal(2, 'sync', 'flow', 'a', '--advance')).code).toBe('usage');
  expect((await project.refusal(2, 'sync', 'flow', 'c')).code).toBe('unknown-task');
  await project.json(0, 'sync', 'flow', 'a');
  const status = await project.json(0, 'sync', 'flow', 'a');
  expect(project.newNotes()).toEqual(['a']);
  expect(project.filesAt(taskIn(status, 'a').commit!)['same.txt']).toBe('a amended.js\n');
});

test('the integration can be turned off and on without repeating a task', async () => {
  const tasks = [writer('a'), writer('b')];
  const project = useProject({ tasks });
  await project.run();
  project.workflow({ integration: false, tasks });
  expect((await project.run()).integration.state).toBe('skipped');
  project.workflow({ tasks });
  expect(project.integrated(await project.run())).toMatchObject({ 'a.txt': 'a\n', 'b.txt': 'b\n' });
  expect(project.newNotes()).toEqual(['a', 'b']);
  expect((await project.refusal(2, 'redo', 'flow', 'a', '-m', 'Note.')).code).toBe('usage');
});
