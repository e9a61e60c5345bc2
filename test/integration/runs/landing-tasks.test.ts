import { expect, test } from 'vitest';
import type { Replies } from '../../../src/protocol/replies';
import { landedIn, subjectsSince } from '../../support/landing';
import { note, taskIn, useProject, waitFor, writer } from '../../support/project';

const WAYS = [
  ['merge', []],
  ['squash', ['--squash']],
  ['linear', ['--linear']],
] as const;
const task = (id: string, run: string, dependencies: string[] = []) => ({ id, run, dependencies });

test('tasks land with their upstream after finalCheck, while others still run', async () => {
  const project = useProject({
    finalCheck: `${note('check $(ls *.txt | xargs)')}; ! test -e bad.txt`,
    maxConcurrency: 4,
    tasks: [
      writer('a'),
      writer('b', ['a']),
      writer('bad'),
      task('slow', `${waitFor('go')}; echo > slow.txt`),
    ],
  });
  await project.run(0, '--detach');
  await project.untilTask('b', 'accepted');
  const { base } = await project.untilTask('bad', 'accepted');
  project.newNotes();
  expect((await project.refusal(1, 'land', 'flow')).remedy).toContain(
    '`plait land flow --accepted`',
  );
  expect((await project.refusal(1, 'land', 'flow', '--task', 'slow')).code).toBe('not-accepted');

  const status = await project.json(0, 'land', 'flow', '--task', 'b');

  expect([status.state, landedIn(status)]).toEqual(['running', ['a', 'b']]);
  expect(status.taskLandings).toMatchObject([{ kind: 'merge', before: base, tasks: ['a', 'b'] }]);
  expect(project.newNotes()).toEqual(['check a.txt b.txt']);
  expect(project.git('log', '-1', '--format=%s')).toBe('Land a, b of flow (run 1)');
  expect((await project.plait('status', 'flow')).stdout).toMatch(/ b +accepted \(landed\)/);
  expect((await project.refusal(1, 'land', 'flow', '--task', 'a')).code).toBe('landed');
  expect(await project.refusal(1, 'land', 'flow', '--accepted')).toMatchObject({
    code: 'check-failed',
    remedy: expect.stringContaining('`plait land flow --task bad --no-check`'),
  });
  expect(project.filesAt('HEAD')['bad.txt']).toBeUndefined();

  await project.json(0, 'skip', 'flow', 'bad');
  project.open('go');
  await project.json(0, 'wait', 'flow');
  await project.json(0, 'shutdown');
  expect(landedIn(await project.status())).toEqual(['a', 'b']);
  expect(landedIn(await project.json(0, 'land', 'flow'))).toEqual(['a', 'b', 'slow']);
});

test('a landing’s check begins again when the run’s own final check interrupts it', async () => {
  const project = useProject({
    finalCheck: `${note('check')}; test -e slow.txt || ${waitFor('pass')}`,
    tasks: [writer('a'), task('slow', `${waitFor('go')}; echo > slow.txt`)],
  });
  await project.run(0, '--detach');
  await project.untilTask('a', 'accepted');
  const landing = project.json(0, 'land', 'flow', '--task', 'a');
  await project.noted('check');
  project.open('go');
  await project.untilTask('@integration', 'accepted');
  project.open('pass');
  expect(landedIn(await landing)).toEqual(['a']);
});

test.each(WAYS)('after a %s, only the difference of a changed task lands', async (_, flags) => {
  const tasks = (a: string) => [
    task('a', a),
    task('b', "perl -pi -e 's/$/b/' f", ['a']),
    writer('c'),
    writer('d'),
  ];
  const project = useProject({ tasks: tasks('echo one > f; echo > dropped') });
  await project.run();
  await project.json(0, 'land', 'flow', '--task', 'a', ...flags);
  await project.json(0, 'land', 'flow', '--task', 'b', 'c', ...flags);
  expect(project.read('f')).toBe('oneb\n');

  project.workflow({ tasks: tasks('echo two > f') });
  expect(landedIn(await project.run())).toEqual(['c']);
  await project.json(0, 'land', 'flow', '--task', 'b', ...flags);
  expect(project.filesAt('HEAD')).toEqual({
    'README.md': 'A project.\n',
    f: 'twob\n',
    'c.txt': 'c\n',
  });

  project.workflow({ tasks: tasks('echo three > f') });
  await project.run();
  await project.json(0, 'sync', 'flow');
  const { files } = await project.json<Replies['changes']>(0, 'diff', 'flow', '--stat');
  expect(files.map(({ path }) => path)).toEqual(['d.txt', 'f']);
  await project.json(0, 'land', 'flow', ...flags);
  expect(project.read('f')).toBe('threeb\n');
});

test('a task that starts from an advanced base joins the others without a false conflict', async () => {
  const project = useProject({
    tasks: [
      task('a', 'echo a > f'),
      task('b', 'echo b > f', ['a']),
      task('c', 'cat f > c', ['a']),
      writer('d'),
    ],
  });
  await project.plait('run', 'flow', '--task', 'b');
  await project.json(0, 'land', 'flow', '--task', 'a', '--squash');
  project.commit({ 'new.txt': 'new\n' });
  await project.plait('sync', 'flow', '--advance');
  await project.run();

  const { files } = await project.json<Replies['changes']>(0, 'diff', 'flow');
  expect(files.map(({ path }) => path)).toEqual(['c', 'd.txt', 'f']);
  await project.json(0, 'land', 'flow', '--linear');
  expect(project.filesAt('HEAD')).toMatchObject({ f: 'b\n', c: 'a\n' });
});

test('what the user does to a landed task’s lines stays, also after a rebase', async () => {
  const project = useProject({ tasks: [writer('a'), writer('b', ['a'])] });
  await project.run();
  await project.json(0, 'land', 'flow', '--task', 'a', '--squash');
  project.git('commit', '-q', '--amend', '--no-edit', '--date=2001-01-01');
  project.git('rm', '-q', 'a.txt');
  project.git('commit', '-qm', 'Remove it');
  await project.json(0, 'land', 'flow');
  expect(Object.keys(project.filesAt('HEAD'))).toEqual(['README.md', 'b.txt']);
});

test.each([[false], [true]])(
  'a landing that was reset away lands again (synced: %s)',
  async (synced) => {
    const project = useProject({ tasks: [writer('a'), writer('b')] });
    const { base } = await project.run();
    await project.json(0, 'land', 'flow', '--task', 'a', '--squash');
    if (synced) {
      await project.json(0, 'sync', 'flow');
      expect((await project.refusal(1, 'land', 'flow', '--undo')).code).toBe('undo-unsafe');
    }
    project.git('reset', '-q', '--hard', base!);
    await project.json(0, 'sync', 'flow');
    await project.json(0, 'land', 'flow');
    expect(project.filesAt('HEAD')).toMatchObject({ 'a.txt': 'a\n', 'b.txt': 'b\n' });
  },
);

test('a landed task stays when it is skipped and the task after it lands again', async () => {
  const project = useProject({ tasks: [writer('a'), task('b', 'ls > b', ['a']), writer('c')] });
  await project.run();
  await project.json(0, 'land', 'flow', '--task', 'b', '--squash');
  await project.decide(0, 'skip', 'a');
  await project.json(0, 'land', 'flow');
  expect(project.filesAt('HEAD')).toMatchObject({ 'a.txt': 'a\n', b: 'README.md\nb\n' });
});

test('tasks that conflict land once the run has resolved it, together or apart', async () => {
  const tasks = [task('a', 'echo a > f'), task('b', 'echo b > f'), writer('c')];
  const project = useProject({ mergeConflictAgent: false, tasks });
  const { integration } = await project.run(3);
  expect((await project.refusal(1, 'land', 'flow', '--accepted')).code).toBe('land-conflict');
  const { stdout } = await project.plait('diff', 'flow');
  expect(stdout).toMatch(/^# The tasks that are accepted so far: a, b, c\.\n# They conflict in f/);
  expect(stdout).toContain('+<<<<<<< a\n+a\n+=======\n+b\n+>>>>>>> b\n');
  project.at(integration.worktree!).write({ f: 'both\n' });
  await project.decide(0, 'finish', '@integration');

  await project.json(0, 'land', 'flow', '--task', 'a', '--task', 'b');
  expect(project.read('f')).toBe('both\n');
  await project.json(0, 'land', 'flow', '--undo');
  await project.json(0, 'land', 'flow', '--task', 'b', '--squash');
  await project.json(0, 'land', 'flow', '--task', 'a', '--squash');
  expect(project.filesAt('HEAD')).toEqual({ 'README.md': 'A project.\n', f: 'both\n' });
});

test('landings of tasks are taken back newest first, and a mark changes no branch', async () => {
  const project = useProject({ tasks: ['a', 'b', 'c', 'd'].map((id) => writer(id)) });
  const { base } = await project.run();
  await project.json(0, 'land', 'flow', '--task', 'a', '--squash', '-m', 'First');
  await project.json(0, 'land', 'flow', '--task', 'b', '--linear');
  expect(landedIn(await project.json(0, 'land', 'flow', '--task', 'c', '--mark'))).toEqual([
    'a',
    'b',
    'c',
  ]);
  expect(subjectsSince(project, base!)).toEqual(['First', 'b']);

  expect((await project.refusal(1, 'land', 'flow', '--undo', '--task', 'a')).code).toBe(
    'undo-unsafe',
  );
  expect((await project.refusal(1, 'land', 'flow', '--undo', '--task', 'd')).code).toBe(
    'not-landed',
  );
  expect((await project.plait('land', 'flow', '--undo')).stdout).toContain('The landing of c has');
  expect(landedIn(await project.json(0, 'land', 'flow', '--undo', '--accepted'))).toEqual([]);
  expect(project.git('rev-parse', 'HEAD')).toBe(base);
});

test('a task that was merged by hand is landed, and its next result replaces it', async () => {
  const project = useProject({ tasks: [task('a', 'echo one > f'), writer('b')] });
  const done = await project.run();
  project.git('merge', '-q', '--no-ff', '--no-edit', taskIn(done, 'a').branch!);
  expect(landedIn(await project.status())).toEqual(['a']);

  project.workflow({ tasks: [task('a', 'echo two > f'), writer('b')] });
  expect(landedIn(await project.run())).toEqual([]);
  await project.json(0, 'land', 'flow');
  expect(project.read('f')).toBe('two\n');
});

test('a result that the person has not seen does not land', async () => {
  const project = useProject({ tasks: [writer('a'), writer('b')] });
  const { base } = await project.run();
  const request = { workflow: 'flow', caller: project.caller, squash: false, mark: false };
  const stale = project.request('land', { ...request, tasks: ['a'], results: { a: base } });
  await expect(stale).rejects.toMatchObject({ code: 'other-result' });
  expect((await project.refusal(1, 'land', 'flow', '--task', 'a', '--commit', base!)).code).toBe(
    'other-result',
  );
});

test('diff shows what is accepted so far, also as --stat', async () => {
  const b = { ...task('b', 'echo x > README.md', ['a']), review: true };
  const project = useProject({ tasks: [{ ...task('a', 'seq 3 > a.txt'), review: true }, b] });
  await project.run(3);
  expect((await project.plait('diff', 'flow')).stdout).toBe('# No task is accepted yet.\n');
  await project.decide(3, 'accept', 'a');

  expect((await project.plait('diff', 'flow', '--stat')).stdout).toBe(
    '# The tasks that are accepted so far: a.\n\n a.txt  | 3  +++\n 1 file changed, 3 insertions(+), 0 deletions(-)\n',
  );
  expect(await project.json(0, 'diff', 'flow', 'b', '--stat')).toMatchObject({
    files: [{ path: 'README.md', insertions: 1, deletions: 1 }],
  });
  expect((await project.refusal(1, 'land', 'flow', '--task', 'b')).remedy).toContain(
    '`plait accept flow b`',
  );
});
