import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import type { Replies } from '../../../src/protocol/replies';
import { note, stateOf, useProject, writer } from '../../support/project';

const two = { tasks: [writer('a'), writer('b')] };

test('land merges the run; the next run is a new one, and clean removes what landed', async () => {
  const project = useProject(two);
  const { base, integration } = await project.run();
  const patch = (await project.plait('diff', 'flow')).stdout;
  expect(patch).toMatch(/\+\+\+ b\/a\.txt[^]*\+\+\+ b\/b\.txt/);

  expect((await project.json(0, 'land', 'flow')).state).toBe('landed');

  expect(project.git('rev-parse', 'HEAD^@')).toBe(`${base}\n${integration.commit}`);
  expect(project.read('a.txt')).toBe('a\n');
  expect((await project.refusal(1, 'land', 'flow')).code).toBe('landed');
  expect((await project.refusal(1, 'redo', 'flow', 'a')).code).toBe('landed');
  expect(await project.run()).toMatchObject({
    runNumber: 2,
    base: project.git('rev-parse', 'HEAD'),
  });

  const { worktrees } = await project.json<Replies['clean']>(0, 'clean');
  expect(worktrees.length).toBeGreaterThan(0);
  expect(worktrees.filter((path) => existsSync(path))).toEqual([]);
  expect(project.git('branch', '--list', 'plait/flow/1/*')).toBe('');
  expect(project.git('branch', '--list', 'plait/flow/2/*')).toContain('integration');
});

test('land --squash makes one commit, and clean keeps the only copy of the tasks’ own', async () => {
  const project = useProject(two);
  const { base, integration } = await project.run();
  await project.json(0, 'land', 'flow', '--squash');
  await project.json(0, 'clean');

  expect(project.git('rev-parse', 'HEAD^@')).toBe(base);
  expect(project.filesAt('HEAD')).toEqual(project.filesAt(integration.commit!));
  expect(
    project.git('for-each-ref', '--format=%(refname)', '--contains', integration.commit!),
  ).toMatch(/^refs\/(heads\/)?plait\//);
});

test('a run also lands by --mark, or by a merge of the user’s own', async () => {
  const project = useProject(two);
  const { base } = await project.run();
  expect((await project.json(0, 'land', 'flow', '--mark')).state).toBe('landed');
  expect(project.git('rev-parse', 'HEAD')).toBe(base);

  project.git('merge', '-q', (await project.run()).integration.branch!);
  expect(await project.status()).toMatchObject({ runNumber: 2, state: 'landed' });
});

test('land refuses a conflict; sync resolves it and repeats finalCheck', async () => {
  const project = useProject({ ...two, mergeConflictAgent: false, finalCheck: note('final') });
  await project.run();
  project.newNotes();
  const head = project.commit({ 'a.txt': 'mine\n', 'new.txt': 'new\n' });

  expect((await project.refusal(1, 'land', 'flow')).remedy).toContain('sync');
  expect([project.git('rev-parse', 'HEAD'), project.git('status', '--porcelain')]).toEqual([
    head,
    '',
  ]);

  const { integration } = await project.json(3, 'sync', 'flow');
  expect(stateOf(integration)).toBe('needs-input/conflict');
  project.at(integration.worktree!).write({ 'a.txt': 'both\n' });
  await project.decide(0, 'finish', '@integration');
  await project.json(0, 'sync', 'flow');
  expect(project.newNotes()).toEqual(['final']);
  expect((await project.plait('diff', 'flow')).stdout).not.toContain('new.txt');

  project.commit({ 'later.txt': 'later\n' });
  await project.json(0, 'sync', 'flow');
  await project.json(0, 'land', 'flow');
  expect(project.filesAt('HEAD')).toMatchObject({ 'a.txt': 'both\n', 'later.txt': 'later\n' });
});

test('the user’s commits on the integration branch are kept, without what they sat on', async () => {
  const project = useProject(two);
  const { branch } = (await project.run()).integration;
  const commitOnBranch = (name) => {
    project.git('checkout', '-q', branch!);
    project.write({ [name]: 'mine\n' });
    project.git('add', name);
    project.git('commit', '-qm', `Add ${name}`);
    return project.git('rev-parse', 'HEAD');
  };
  const mine = commitOnBranch('mine.txt');
  expect((await project.run()).integration.commit).toBe(mine);

  project.workflow({ tasks: [writer('a'), writer('c')], finalCheck: note('final') });
  const blocked = (await project.run(1)).integration;
  expect(blocked).toMatchObject({ reason: 'workspace', message: expect.stringContaining(branch!) });
  expect(project.git('rev-parse', 'HEAD')).toBe(mine);

  project.git('checkout', '-q', 'main');
  const files = project.integrated(await project.run());
  expect(Object.keys(files)).toEqual(['README.md', 'a.txt', 'c.txt', 'mine.txt']);
  expect(project.git('branch', '--contains', mine)).toContain(branch);

  commitOnBranch('last.txt');
  project.git('checkout', '-q', 'main');
  project.newNotes();
  await project.json(0, 'land', 'flow');
  expect(project.read('last.txt')).toBe('mine\n');
  expect(project.newNotes()).toEqual(['final']);
});
