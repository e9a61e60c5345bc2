import { expect, test } from 'vitest';
import { landedIn, subjectsSince } from '../../support/landing';
import { note, taskIn, useProject, writer } from '../../support/project';

const tickets = (...tasks: object[]) => ({ integration: false, mergeConflictAgent: false, tasks });

test('each ticket lands alone, and one that conflicts holds up no other', async () => {
  const project = useProject({
    ...tickets(writer('a'), writer('b'), writer('c', ['a'])),
    finalCheck: note('check $(ls *.txt | xargs)'),
  });
  await project.run();
  const head = project.commit({ 'b.txt': 'mine\n' });
  project.newNotes();

  expect(await project.refusal(1, 'land', 'flow', '--squash')).toMatchObject({
    code: 'land-conflict',
    message: expect.stringMatching(/^Landed: a, c\.\nb: /),
    remedy: expect.stringContaining('`plait sync flow b`'),
  });
  expect(subjectsSince(project, head)).toEqual([
    'Land a of flow (run 1)',
    'Land c of flow (run 1)',
  ]);
  expect(project.newNotes()).toEqual(['check a.txt b.txt', 'check a.txt b.txt c.txt']);

  await project.json(0, 'sync', 'flow', 'b');
  expect((await project.json(0, 'land', 'flow', '--accepted')).state).toBe('landed');
  expect((await project.json(0, 'land', 'flow', '--undo')).state).toBe('done');
});

test('a ticket is landed however the base got it, and is never run again', async () => {
  const old = ['merged', 'squashed', 'published', 'marked'].map((id) => writer(id));
  const project = useProject(tickets(...old));
  const done = await project.run();
  project.newNotes();
  project.git('merge', '-q', '--no-ff', '--no-edit', taskIn(done, 'merged').branch!);
  project.git('merge', '-q', '--squash', taskIn(done, 'squashed').branch!);
  project.git('commit', '-qm', 'A pull request');
  expect(landedIn(await project.status())).toEqual(['merged', 'squashed']);

  project.commit({ 'squashed.txt': 'changed later\n' });
  await project.json(0, 'publish', 'flow', '--task', 'published', '--branch', 'review');
  project.git('merge', '-q', '--no-edit', 'review');
  expect(landedIn(await project.run())).toEqual(['merged', 'squashed', 'published']);
  expect((await project.json(0, 'land', 'flow', '--task', 'marked', '--mark')).state).toBe(
    'landed',
  );
  expect(await project.run()).toMatchObject({ runNumber: 1, state: 'landed' });
  await project.json(0, 'clean');

  project.workflow(tickets(...old, { id: 'new', run: `${note()}; cat merged.txt > new.txt` }));
  expect(await project.run()).toMatchObject({ runNumber: 1, state: 'done' });
  expect(project.newNotes()).toEqual(['new']);
  expect((await project.json(0, 'land', 'flow')).state).toBe('landed');
  expect(project.read('new.txt')).toBe('merged\n');
});

test('a squashed ticket whose next result only takes something out has not landed', async () => {
  const project = useProject(tickets({ id: 'a', run: 'echo > f; echo > g' }, writer('b')));
  project.git('merge', '-q', '--squash', taskIn(await project.run(), 'a').branch!);
  project.git('commit', '-qm', 'A pull request');

  project.workflow(tickets({ id: 'a', run: 'echo > f' }, writer('b')));
  await project.run();
  expect(landedIn(await project.status())).toEqual([]);
  await project.json(0, 'land', 'flow', '--task', 'a');
  expect(Object.keys(project.filesAt('HEAD'))).toEqual(['README.md', 'f']);
});

test('a ticket that is only partly there, or was reverted, has not landed', async () => {
  const project = useProject(tickets({ id: 'a', run: 'echo f > f; echo g > g' }, writer('b')));
  await project.run();
  project.commit({ f: 'f\n', g: 'other\n', 'b.txt': 'b\n' });
  expect(landedIn(await project.status())).toEqual(['b']);
  project.git('rm', '-q', 'b.txt');
  project.git('commit', '-qm', 'Revert');
  expect(landedIn(await project.status())).toEqual([]);
});

test('a ticket whose landing was reset away has not landed, until it lands again or is marked', async () => {
  const project = useProject(tickets(writer('a'), writer('b')));
  const { base } = await project.run();
  const reset = () => project.git('reset', '-q', '--hard', base!);
  await project.json(0, 'land', 'flow');
  reset();
  expect(await project.status()).toMatchObject({ state: 'done' });

  expect(landedIn(await project.json(0, 'land', 'flow', '--accepted'))).toEqual(['a', 'b']);
  expect(project.filesAt('HEAD')).toMatchObject({ 'a.txt': 'a\n', 'b.txt': 'b\n' });
  reset();
  expect(landedIn(await project.json(0, 'land', 'flow', '--task', 'a', '--mark'))).toEqual(['a']);
});
