import { expect, test } from 'vitest';
import type { Preview } from '../../../src/protocol/replies';
import {
  isAlive,
  note,
  statesOf,
  taskIn,
  useProject,
  waitFor,
  writer,
} from '../../support/project';

const chain = (a: object = {}) => ({
  tasks: [writer('a', [], a), writer('b', ['a']), writer('other')],
});

async function forecast(project, ...args) {
  const { tasks }: Preview = await project.json(0, 'run', 'flow', '--dry-run', ...args);
  return Object.fromEntries(tasks.map(({ id, action }) => [id, action]));
}

test('an edit runs that task and its downstream only, and a dry run says so first', async () => {
  const project = useProject(chain());
  const first = await project.run();
  project.newNotes();
  expect(await project.run()).toEqual(first);

  project.workflow(chain({ run: `${note()}; echo new > a.txt` }));
  expect(await forecast(project)).toMatchObject({ a: 'run', b: 'maybe', other: 'keep' });
  expect(await project.status()).toEqual(first);
  expect(project.newNotes()).toEqual([]);

  const { stdout } = await project.plait('run', 'flow');
  expect(stdout).toMatch(/run +a +its command changed[^]*flow\/a: running/);
  expect(project.newNotes()).toEqual(['a', 'b']);
  const second = await project.status();
  expect(project.integrated(second)['a.txt']).toBe('new\n');
  expect(project.filesAt(taskIn(second, 'a').snapshots[0]!)['a.txt']).toBe('a\n');
});

test('a result that comes out the same keeps its downstream, on the new commit', async () => {
  const project = useProject(chain());
  await project.run();
  project.newNotes();
  project.workflow(chain({ title: 'Renamed', run: `${note()}; printf 'a\\n' > a.txt` }));

  const status = await project.run();

  expect(project.newNotes()).toEqual(['a']);
  const [a, b] = [taskIn(status, 'a'), taskIn(status, 'b')];
  expect(project.git('log', '-1', '--format=%s', a.commit!)).toBe('Renamed');
  expect(project.git('rev-parse', `${b.branch}^@`)).toBe(a.commit);
});

test('other fields start nothing, and a changed check only verifies again', async () => {
  const project = useProject(chain());
  await project.run();
  project.newNotes();

  project.workflow(chain({ title: 'New', review: true, env: { X: '1' }, timeout: '1h' }));
  await project.run();
  expect(project.newNotes()).toEqual([]);

  project.workflow(chain({ check: `false; ${note('check')}; test -e a.txt\n` }));
  expect(await forecast(project)).toMatchObject({ a: 'verify', b: 'keep' });
  await project.run();
  expect(project.newNotes()).toEqual(['check']);

  project.workflow(chain({ check: `# Each line counts.\ntest -e missing.txt\n${note('late')}\n` }));
  expect(taskIn(await project.run(1), 'a')).toMatchObject({
    reason: 'check-failed',
    message: expect.stringContaining('missing.txt; '),
  });
  project.workflow(chain({ check: 'test -e a.txt\ntrue' }));
  await project.run();
  expect(project.newNotes()).toEqual([]);

  project.workflow(chain({ outputs: ['missing.txt'] }));
  expect(statesOf(await project.run(1))).toMatchObject({
    a: 'failed/outputs-missing',
    b: 'waiting/upstream',
  });
  project.workflow(chain({ outputs: ['a.txt'] }));
  await project.run();
  expect(project.newNotes()).toEqual([]);
});

test('removed tasks leave the integration, and cost nothing when they come back', async () => {
  const project = useProject({ tasks: [writer('a'), writer('b')] });
  await project.run();
  project.newNotes();

  project.workflow({ tasks: [writer('a'), writer('c')] });
  expect(await forecast(project)).toMatchObject({ a: 'keep', b: 'remove', c: 'run' });
  expect(Object.keys(project.integrated(await project.run()))).not.toContain('b.txt');

  project.workflow({ tasks: [writer('c'), writer('b'), writer('a')] });
  expect(Object.keys(project.integrated(await project.run()))).toContain('b.txt');
  expect(project.newNotes()).toEqual(['c']);
});

test('a live run takes in added tasks, and redoes a live task that changed', async () => {
  const held = (id) => ({ id, run: `echo old > ${id}.txt; ${note(`${id} $$`)}; ${waitFor('go')}` });
  const project = useProject({ tasks: [held('changed'), held('same')] });
  await project.run(0, '--detach');
  await expect.poll(() => project.notes()).toHaveLength(2);
  const [changed, same] = project.newNotes().map((line) => Number(line.split(' ')[1]));

  project.workflow({ tasks: [writer('changed'), held('same'), writer('added', ['changed'])] });
  await project.run(0, '--detach');
  const live = await project.untilTask('added', 'accepted');

  expect([isAlive(changed!), isAlive(same!)]).toEqual([false, true]);
  expect(project.filesAt(taskIn(live, 'changed').snapshots[0]!)['changed.txt']).toBe('old\n');
  project.open('go');
  expect(project.integrated(await project.json(0, 'wait', 'flow'))['changed.txt']).toBe(
    'changed\n',
  );
  expect(project.newNotes()).toEqual(['added', 'changed']);
});

test('--task runs a node and its upstream', async () => {
  const project = useProject(chain());
  const partial = await project.run(0, '--task', 'b');

  expect(partial.state).toBe('partial');
  expect(statesOf(partial)).toEqual({
    a: 'accepted',
    b: 'accepted',
    other: 'waiting/not-selected',
  });
  expect(project.newNotes()).toEqual(['a', 'b']);
  expect(await project.refusal(2, 'run', 'flow', '--task', 'othre')).toMatchObject({
    remedy: expect.stringContaining('"other"'),
  });
  expect((await project.run()).state).toBe('done');
  expect(project.newNotes()).toEqual(['other']);
});

test('a run keeps its base and says that the branch has moved; --fresh starts over', async () => {
  const project = useProject({ tasks: [writer('a', [], { review: true })] });
  const first = await project.run(3);
  project.at(taskIn(first, 'a').worktree!).write({ 'by-hand.txt': 'mine\n' });
  const moved = project.commit({ 'new.txt': 'new\n' });

  expect((await project.plait('run', 'flow')).stdout).toMatch(/main has moved on by 1 commit\b/);
  expect((await project.status()).base).toBe(first.base);

  expect(await project.run(3, '--fresh')).toMatchObject({ runNumber: 2, base: moved });
  expect(project.notes()).toEqual(['a', 'a']);
  const replaced = await project.json(0, 'status', 'flow', '--run', '1');
  expect(replaced).toMatchObject({ superseded: true, tasks: [{ state: 'review', actions: [] }] });
  const earlier = taskIn(replaced, 'a');
  expect(project.filesAt(earlier.snapshots[0]!)['by-hand.txt']).toBe('mine\n');
});

test('a failed command starts again from its baseline, with what it left in a snapshot', async () => {
  const project = useProject({
    tasks: [{ id: 'a', run: 'echo try >> tries.txt; test -e "$NOTES/go"' }],
  });
  await project.run(1);
  project.open('go');

  const status = await project.run();

  expect(project.integrated(status)['tries.txt']).toBe('try\n');
  expect(taskIn(status, 'a').snapshots).toHaveLength(1);
});

test('in a shared workspace tasks work in the checkout, and nothing is committed', async () => {
  const shared = (a: object = {}) => ({
    ...chain({ outputs: ['a.txt'], ...a }),
    executionMode: 'shared-workspace',
    finalCheck: `${note('final')}; test -e b.txt`,
  });
  const project = useProject(shared());
  const status = await project.run();

  expect(project.read('b.txt')).toBe('b\n');
  expect(status).toMatchObject({ state: 'done', base: null });
  expect(taskIn(status, 'b')).toMatchObject({ branch: null, commit: null, baseline: null });
  expect(project.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');
  expect(project.newNotes()).toEqual(['a', 'b', 'final', 'other']);
  await project.run();
  expect(project.newNotes()).toEqual([]);

  project.write({ 'mine.txt': 'mine\n' });
  await project.decide(0, 'redo', 'a');
  expect(project.newNotes()).toEqual(['a', 'b', 'final']);
  expect(project.read('mine.txt')).toBe('mine\n');
  expect((await project.refusal(1, 'land', 'flow')).code).toBe('shared-workspace');

  project.workflow(shared({ run: waitFor('go') }), 'second');
  await project.json(0, 'run', 'second', '--detach');
  expect((await project.refusal(1, 'run', 'flow')).code).toBe('workspace-busy');

  project.workflow(chain());
  expect((await project.refusal(1, 'run', 'flow')).code).toBe('mode-changed');
});
