import { execSync } from 'node:child_process';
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

test('a conflict without markers needs a side to be chosen', async () => {
  const a = { id: 'a', run: "printf '\\0a' > image.bin; echo a > f.txt" };
  const b = { id: 'b', run: "printf '\\0b' > image.bin; rm f.txt" };
  const project = useProject({ mergeConflictAgent: false, tasks: [a, b] }, files);
  const worktree = project.at((await project.run(3)).integration.worktree!);
  const refusal = () => project.refusal(1, 'finish', 'flow', '@integration');

  expect((await refusal()).message).toMatch(/f\.txt: .*no side.*image\.bin: .*no side/);
  worktree.git('checkout', '--theirs', 'image.bin');
  expect((await refusal()).message).not.toContain('image.bin');
  // This clears the marks of the conflict, and chooses nothing.
  worktree.git('reset', '--quiet');
  expect((await refusal()).message).toContain('f.txt');
  worktree.write({ 'f.txt': null });

  const result = project.integrated(await project.decide(0, 'finish', '@integration'));
  expect([result['image.bin'], result['f.txt']]).toEqual(['\0b', undefined]);
});

test.each([
  ['--ours', "printf '\\0a' > \"it's.bin\"", "printf '\\0b' > \"it's.bin\"", "it's.bin", '\0a'],
  ['--theirs', "printf '\\0a' > image.bin", "printf '\\0b' > image.bin", 'image.bin', '\0b'],
  ['--ours', 'echo a > f.txt', 'rm f.txt', 'f.txt', 'a\n'],
])('the remedy chooses a side with %s after `%s` and `%s`', async (side, a, b, file, chosen) => {
  const tasks = [
    { id: 'a', run: a },
    { id: 'b', run: b },
  ];
  const project = useProject({ mergeConflictAgent: false, tasks }, files);
  await project.run(3);
  const { remedy } = await project.refusal(1, 'finish', 'flow', '@integration');

  for (const words of [`checkout ${side}`, 'add']) {
    const command = remedy.split('`').find((it) => it.includes(` ${words} -- `))!;
    execSync(command, { cwd: project.root, env: project.env, stdio: 'pipe' });
  }

  expect(project.integrated(await project.decide(0, 'finish', '@integration'))[file]).toBe(chosen);
});

test('a resolution that drops both sides, even of one conflict in a file, has to be confirmed', async () => {
  const edits = (id) => ({
    id,
    run: `sed -i.old 's/^line \\(2\\)$/${id} 2/; s/^line 17$/${id} 17/' long.txt; rm long.txt.old`,
  });
  const project = useProject({ mergeConflictAgent: false, tasks: [edits('a'), edits('b')] }, files);
  const worktree = project.at((await project.run(3)).integration.worktree!);
  const halfResolved = LINES.replace('line 2\n', 'a and b\n');

  for (const text of [
    LINES,
    LINES.replaceAll('\n', '\r\n'),
    null,
    halfResolved.replace('line 17\n', ''),
    halfResolved,
  ]) {
    worktree.write({ 'long.txt': text });
    expect(await project.refusal(1, 'finish', 'flow', '@integration'), String(text)).toMatchObject({
      code: 'both-sides-dropped',
      remedy: expect.stringContaining('--drop-both'),
    });
  }
  const done = await project.decide(0, 'finish', '@integration', '--drop-both');
  expect(project.integrated(done)['long.txt']).toBe(halfResolved);
});

test('a resolution shows in status and diff, and redo opens it again for all who share it', async () => {
  const tasks = [
    sets('a'),
    sets('b'),
    writer('child', ['a']),
    writer('j1', ['a', 'b']),
    writer('j2', ['child', 'b']),
  ];
  const project = useProject({ mergeConflictAgent: false, tasks }, files);
  const resolve = (status, text) => {
    project.at(taskIn(status, 'j1').worktree!).write({ 'f.txt': text });
    return project.decide(0, 'finish', 'j1');
  };
  const first = await resolve(await project.run(3), 'wrong\n');
  expect(first.tasks.map((task) => task.resolvedConflicts.join())).toEqual([
    '',
    '',
    '',
    'f.txt',
    'f.txt',
  ]);
  expect((await project.plait('status', 'flow')).stdout).toContain('Resolved conflicts: f.txt');

  for (const task of [['j2'], []]) {
    const patch = (await project.plait('diff', 'flow', ...task)).stdout;
    expect(patch).toMatch(
      /^# How the conflict in f\.txt was resolved:[^]*^# -<{7}[^]*^# \+wrong$/m,
    );
    expect(patch.match(/(?<=^# -[<>]{7} ).*/gm)?.sort()).toEqual(['a', 'b']);
    project.write({ '../run.patch': patch });
    project.git('apply', '--check', '../run.patch');
  }
  expect(await project.json(0, 'diff', 'flow')).toMatchObject({
    resolutions: [{ conflicts: ['f.txt'], patch: expect.stringContaining('+wrong') }],
  });

  project.newNotes();
  await project.decide(0, 'redo', 'j1', '--keep-resolutions');
  expect(project.newNotes()).toEqual(['j1']);

  const reopened = await project.decide(3, 'redo', 'j1');
  expect(statesOf(reopened)).toMatchObject({
    j1: 'needs-input/conflict',
    j2: 'needs-input/conflict',
  });
  expect(project.integrated(await resolve(reopened, 'right\n'))['f.txt']).toBe('right\n');
  expect(project.newNotes()).toEqual(['j1', 'j2']);
  expect(taskIn(reopened, 'j1').snapshots.map((ref) => project.filesAt(ref)['f.txt'])).toContain(
    'wrong\n',
  );
});
