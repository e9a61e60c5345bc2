import { expect, test } from 'vitest';
import { setHook, subjectsSince } from '../../support/landing';
import { note, taskIn, useProject, waitFor, writer } from '../../support/project';
import { DIAMOND, stateOfCheckout } from './untouched';

test('merges are named by their tasks, and -m words the landing', async () => {
  const project = useProject({ tasks: ['api', 'db', 'docs', 'ui', 'web'].map((id) => writer(id)) });
  const { base } = await project.run();
  project.commit({ 'new.txt': 'new\n' });
  await project.json(0, 'sync', 'flow');
  await project.json(0, 'land', 'flow', '-m', '#12 Add search\n\nAs asked.');

  expect(
    project.git('log', '--merges', '--topo-order', '--format=%s', `${base}..`).split('\n'),
  ).toEqual([
    '#12 Add search',
    'Merge main into api, db, docs and others',
    'Merge web into api, db, docs and others',
    'Merge ui into api, db and docs',
    'Merge api, db and docs',
    'Merge api and db',
  ]);
  expect(project.git('log', '-1', '--format=%b')).toMatch(/^As asked\.\n\nPlait-Workflow: flow\n/);
});

test('flags that contradict each other are refused', async () => {
  const project = useProject({ tasks: [writer('a'), writer('b')] });
  await project.run();
  for (const flags of [
    ['--linear', '--squash'],
    ['--linear', '-m', 'x'],
    ['--mark', '-m', 'x'],
    ['--undo', '--linear'],
    ['--accepted', '--task', 'a'],
    ['--task', 'a', 'b', '--commit', 'abcd'],
    ['--task', '@integration'],
    ['--task', 'nobody'],
    ['-m', ' '],
  ]) {
    expect((await project.plait('land', 'flow', ...flags)).code, flags.join(' ')).toBe(2);
  }
  expect((await project.status()).state).toBe('done');
});

test('--linear makes a commit per task that changed something, and can be undone', async () => {
  const idle = { id: 'idle', run: 'true', allowEmpty: true };
  const project = useProject({ tasks: [...DIAMOND.tasks.toReversed(), idle, writer('out')] });
  await project.run();
  const { integration } = await project.decide(0, 'skip', 'out');
  const head = project.commit({ 'new.txt': 'new\n' });
  project.write({ 'README.md': 'Not committed.\n' });
  const tree = project.git('merge-tree', '--write-tree', head, integration.commit!);
  setHook(project, 'pre-commit', note('hook'));
  project.newNotes();

  const { landing } = await project.json(0, 'land', 'flow', '--linear');

  expect(landing).toMatchObject({ kind: 'linear', before: head });
  expect(subjectsSince(project, head)).toEqual(['a', 'b', 'c']);
  expect(project.notes()).toEqual(['hook', 'hook', 'hook']);
  expect(project.git('show', '--format=', '--name-only', 'HEAD~')).toBe('b.txt');
  expect(project.git('rev-parse', 'HEAD^{tree}')).toBe(tree);
  expect((await project.json(0, 'land', 'flow', '--undo')).state).toBe('done');
  expect(project.git('rev-parse', 'HEAD')).toBe(head);
  expect(project.read('README.md')).toBe('Not committed.\n');
});

test('--linear uses resolved conflicts, and gives a person’s edits a commit of their own', async () => {
  const set = (id: string, dependencies: string[] = []) => ({
    id,
    dependencies,
    run: `echo ${id} >> f`,
  });
  const project = useProject(
    { mergeConflictAgent: false, tasks: [set('a'), set('b'), set('c', ['a', 'b']), writer('d')] },
    { f: 'start\n' },
  );
  project.at(taskIn(await project.run(3), 'c').worktree!).write({ f: 'both\n' });
  await project.decide(0, 'finish', 'c');
  const head = project.commit({ 'd.txt': 'mine\n' });
  const { integration } = await project.json(3, 'sync', 'flow');
  project.at(integration.worktree!).write({ 'd.txt': 'd and mine\n' });
  await project.decide(0, 'finish', '@integration');
  project.git('switch', '-q', integration.branch!);
  project.commit({ 'edit.txt': 'edit\n' });
  project.git('switch', '-q', 'main');

  await project.json(0, 'land', 'flow', '--linear');

  expect(subjectsSince(project, head)).toEqual([
    'a',
    'b',
    'c',
    'd',
    expect.stringContaining('edits'),
  ]);
  const versions = [4, 3, 2].map((back) => project.filesAt(`HEAD~${back}`).f);
  expect(versions).toEqual(['start\na\n', 'both\n', 'both\nc\n']);
  expect(project.filesAt('HEAD')).toEqual(project.filesAt(integration.branch!));
});

test('--linear brings back neither an amended base nor a commit that a person took off', async () => {
  const tasks = [writer('a'), writer('secret', ['a'])];
  const project = useProject({ tasks }, { 'README.md': 'Hello.\n', key: 'key\n' });
  const done = await project.run();
  project.git('branch', '-f', done.integration.branch!, taskIn(done, 'a').commit!);
  await project.json(0, 'land', 'flow', '--linear');
  expect(subjectsSince(project, done.base!)).toEqual(['a']);

  project.workflow({ tasks: [writer('b'), writer('c')] });
  project.commit({ key2: 'key\n' });
  await project.run();
  project.git('rm', '-q', 'key2');
  project.git('commit', '-q', '--amend', '--no-edit');
  const head = project.git('rev-parse', 'HEAD');
  await project.json(0, 'sync', 'flow');
  await project.json(0, 'land', 'flow', '--linear');
  expect(subjectsSince(project, head)).toEqual(['b', 'c']);
  expect(project.git('log', '--format=%s', '--', 'key2')).toBe('');
});

test('a hook that refuses a later commit, or a file in its way, takes back the earlier ones', async () => {
  const tasks = [
    writer('a'),
    writer('b', ['a']),
    { id: 'c', dependencies: ['b'], run: 'rm b.txt' },
  ];
  const project = useProject({ tasks });
  const { base } = await project.run();
  project.write({ 'README.md': 'Not committed.\n', 'b.txt': 'mine\n' });
  const before = stateOfCheckout(project);
  expect((await project.refusal(1, 'land', 'flow', '--linear')).code).toBe('local-changes');
  expect([stateOfCheckout(project), project.read('b.txt')]).toEqual([before, 'mine\n']);

  project.git('clean', '-fq', 'b.txt');
  const cleaned = stateOfCheckout(project);
  setHook(project, 'pre-commit', '! test -e b.txt');
  expect((await project.refusal(1, 'land', 'flow', '--linear')).code).toBe('land-refused');
  expect([stateOfCheckout(project), project.git('rev-parse', 'HEAD')]).toEqual([cleaned, base]);
  expect((await project.status()).state).toBe('done');
});

test.each([
  ['half of a linear landing', ['--linear'], 'a', ['a', 'b']],
  ['a whole linear landing', ['--linear'], 'b', ['a', 'b']],
  ['a squash with a message', ['--squash', '-m', 'Mine'], 'Mine', ['Mine']],
])('after a crash, %s is known again', async (_, flags, last, subjects) => {
  const b = { id: 'b', dependencies: ['a'], run: 'echo b > a.txt' };
  const project = useProject({ tasks: [writer('a'), b] }).withRunnerProcess();
  const { base } = await project.run();
  const isLast = `[ "$(git log -1 --format=%s)" = ${last} ]`;
  setHook(project, 'post-commit', `if ${isLast}; then ${note('hook')}; ${waitFor('go')}; fi`);
  const landing = project.plait('land', 'flow', ...flags);
  await project.noted('hook');
  await project.killRunner();
  project.open('go');
  await landing;

  expect((await project.json(0, 'land', 'flow', ...flags)).landing).toMatchObject({ before: base });
  expect(subjectsSince(project, base!)).toEqual(subjects);
});

test.each([0, 1])(
  'names what a crash left staged after %i commits, and lands once it is gone',
  async (made) => {
    const project = useProject({ tasks: [writer('a'), writer('b'), writer('c')] });
    const { base } = await project.run();
    await project.json(0, 'land', 'flow', '--linear');
    const commits = project.git('rev-list', '--reverse', `${base}..HEAD`).split('\n');
    await project.json(0, 'land', 'flow', '--undo');
    project.git('reset', '-q', '--hard', commits[made]!);
    project.git('reset', '-q', '--soft', 'HEAD^');

    const { remedy } = await project.refusal(1, 'land', 'flow', '--linear');
    expect(remedy).toContain('`git reset --merge`');
    project.git('reset', '-q', '--merge');
    await project.json(0, 'land', 'flow', '--linear');
    expect(subjectsSince(project, base!)).toEqual(['a', 'b', 'c']);
  },
);
