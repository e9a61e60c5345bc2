import { expect, test } from 'vitest';
import { note, stateOf, statesOf, taskIn, useProject, writer } from '../../support/project';

const LINES = Array.from({ length: 20 }, (_, i) => `line ${i}\n`).join('');
const files = { 'f.txt': 'base\n', 'long.txt': LINES, 'image.bin': Buffer.from([0, 1]) };
const sets = (id, more: object = {}) => ({ id, run: `${note()}; echo ${id} > f.txt`, ...more });

test.each([
  ['text', 'echo a > f.txt', 'echo b > f.txt', { 'f.txt': 'both\n' }],
  ['add/add', 'echo a > new.txt', 'echo b > new.txt', { 'new.txt': 'both\n' }],
  ['binary', "printf '\\0a' > image.bin", "printf '\\0b' > image.bin", { 'image.bin': '\0both' }],
  ['modify/delete', 'echo a > f.txt', 'rm f.txt', { 'f.txt': null }],
  ['rename', 'mv long.txt a.txt', 'mv long.txt b.txt', { 'a.txt': LINES, 'b.txt': null }],
])('a person resolves a %s conflict, and finishes', async (_kind, a, b, resolution) => {
  const project = useProject(
    {
      mergeConflictAgent: false,
      tasks: [{ id: 'a', run: a }, { id: 'b', run: b }, writer('join', ['a', 'b'])],
    },
    files,
  );
  const join = taskIn(await project.run(3), 'join');
  expect(stateOf(join)).toBe('needs-input/conflict');
  expect(join.conflicts).toEqual(expect.arrayContaining(Object.keys(resolution)));
  const worktree = project.at(join.worktree!);
  expect(worktree.git('ls-files', '--unmerged')).not.toBe('');

  worktree.write(resolution);
  const result = project.integrated(await project.decide(0, 'finish', 'join'));

  for (const [path, content] of Object.entries(resolution))
    expect(result[path] ?? null).toBe(content);
  expect(result['join.txt']).toBe('join\n');
});

test('with no agent at hand a person gets the conflict, and markers are refused', async () => {
  const project = useProject({ tasks: [sets('a'), sets('b')] }, files).withRunnerProcess();
  const { integration } = await project.run(3);
  expect(stateOf(integration)).toBe('needs-input/conflict');
  expect(integration.message).toMatch(/f\.txt.*not found/);

  expect((await project.refusal(1, 'finish', 'flow', '@integration')).message).toContain('f.txt');

  await project.killRunner();
  const worktree = project.at(integration.worktree!);
  worktree.commit({ 'f.txt': 'both\n' });
  expect(project.integrated(await project.decide(0, 'finish', '@integration'))['f.txt']).toBe(
    'both\n',
  );
});

test('one resolution serves every join that needs it, also after its sides are redone', async () => {
  const flow = (b: object = {}) => ({
    mergeConflictAgent: false,
    tasks: [
      writer('0'),
      sets('a'),
      sets('b', b),
      writer('child', ['a']),
      writer('j1', ['a', 'b']),
      { id: 'j2', dependencies: ['b', '0', 'a'], run: `${note()}; echo more >> f.txt` },
      writer('j3', ['child', 'b']),
    ],
  });
  const project = useProject(flow(), files);
  const status = await project.run(3);
  const joins = ['j1', 'j2', 'j3'].map((id) => taskIn(status, id));
  expect(joins.map(stateOf)).toEqual(Array(3).fill('needs-input/conflict'));
  expect(new Set(joins.map(({ worktree }) => worktree)).size).toBe(1);

  project.at(joins[0]!.worktree!).write({ 'f.txt': 'both\n' });
  const done = await project.decide(0, 'finish', 'j3');
  expect(project.integrated(done)['f.txt']).toBe('both\nmore\n');
  project.newNotes();

  project.workflow(flow({ title: 'Again', run: `${note()}; printf 'b\\n' > f.txt` }));
  expect(project.integrated(await project.run())).toEqual(project.integrated(done));
  expect(project.newNotes()).toEqual(['b']);
});

test('redo opens the merge afresh, and skipping a side ends the conflict; nothing is lost', async () => {
  const project = useProject(
    { mergeConflictAgent: false, tasks: [sets('a'), sets('b'), writer('join', ['a', 'b'])] },
    files,
  );
  project.at(taskIn(await project.run(3), 'join').worktree!).write({ 'f.txt': 'first try\n' });

  const again = project.at(taskIn(await project.decide(3, 'redo', 'join'), 'join').worktree!);
  expect(again.read('f.txt')).toContain('<<<<<<<');
  again.write({ 'f.txt': 'second try\n' });
  const done = await project.decide(0, 'skip', 'b');

  expect(statesOf(done)).toEqual({ a: 'accepted', b: 'skipped', join: 'accepted' });
  expect(project.integrated(done)['f.txt']).toBe('a\n');
  expect(taskIn(done, 'join').snapshots.map((ref) => project.filesAt(ref)['f.txt'])).toEqual([
    'first try\n',
    'second try\n',
  ]);
});
