import { expect, test } from 'vitest';
import type { Preview } from '../../../src/protocol/replies';
import { note, stateOf, statesOf, taskIn, useProject, waitFor } from '../../support/project';

const EACH = `${note('$PLAIT_ITEM')}; touch "$PLAIT_ITEM.done"`;
const LAST = { id: 'last', dependencies: ['mod'], run: `${note()}; echo *.done > all` };
const flow = (forEach: unknown, fields: object = {}, ...more: object[]) => ({
  tasks: [{ id: 'mod', forEach, run: EACH, ...fields }, LAST, ...more],
});

test('each item is a task, and a new item runs only itself', async () => {
  const fields = { title: 'Port ${{ item }}', outputs: '${{ item }}.done' };
  const project = useProject(flow(['a', 'b c'], fields));
  const first = await project.run();
  expect(first.tasks).toMatchObject([
    { id: 'mod[a]', title: 'Port a', itemOf: 'mod', item: 'a', dependencies: [] },
    { id: 'mod[b c]' },
    { id: 'last', dependencies: ['mod[a]', 'mod[b c]'] },
  ]);
  expect(project.integrated(first).all).toBe('a.done b c.done\n');
  project.newNotes();

  project.workflow(flow(['b c', 7, 7], fields));
  const { tasks } = await project.json<Preview>(0, 'run', 'flow', '--dry-run');
  expect(tasks.map(({ id, action }) => `${id} ${action}`)).toEqual([
    'mod[b c] keep',
    'mod[7] run',
    'last maybe',
    '@integration maybe',
    'mod[a] remove',
  ]);
  expect(project.integrated(await project.run()).all).toBe('7.done b c.done\n');
  expect(project.newNotes()).toEqual(['7', 'last']);
  await project.json(0, 'land', 'flow', '--linear');
  expect(project.git('log', '--format=%s', '-3').split('\n').sort()).toEqual([
    'Port 7',
    'Port b c',
    'last',
  ]);
});

test('an upstream task writes the list, as an editor on any system would', async () => {
  const planner = (lines: string) => ({ id: 'plan', run: `printf '${lines}' > list` });
  const withList = (lines: string) =>
    flow({ lines: 'list' }, { dependencies: ['plan'] }, planner(lines));
  const project = useProject(withList('\\357\\273\\277a\\r\\n\\r\\n b \\r\\n'));
  const status = await project.run();
  expect(Object.keys(statesOf(status))).toEqual(['mod[a]', 'mod[b]', 'last', 'plan']);
  expect(taskIn(status, 'mod[a]').dependencies).toEqual(['plan']);
  project.newNotes();

  await project.plait('shutdown');
  await project.run();
  expect(project.newNotes()).toEqual([]);

  project.workflow(withList('\\n'));
  const empty = await project.run();
  expect(taskIn(empty, 'mod')).toMatchObject({
    state: 'skipped',
    message: 'Its list is empty: list has no lines.',
  });
  expect(project.integrated(empty).all).toBe('*.done\n');
});

test('files and folders come from the baseline, and `--task` takes all items', async () => {
  const files = { 'src/a.ts': '', 'src/deep/b.ts': '', 'src/c.md': '' };
  const project = useProject(flow({ files: 'src/**/*.ts' }), files);
  project.write({ 'src/uncommitted.ts': '' });
  expect(statesOf(await project.run(0, '--task', 'mod'))).toEqual({
    'mod[src/a.ts]': 'accepted',
    'mod[src/deep/b.ts]': 'accepted',
    last: 'waiting/not-selected',
  });
  project.workflow(flow({ files: 'src/*/' }, { cwd: '${{ item }}', run: 'touch built' }));
  expect(project.integrated(await project.run())).toHaveProperty(['src/deep/built']);
});

test.each([
  ['true', 'has no file list'],
  ['seq 10001 > list', 'at most 10,000 tasks'],
  ["printf 'a\\tb' > list", 'cannot be an item'],
  ["printf '\\377\\376a\\0' > list", 'not UTF-8'],
  ['echo ../x > list', 'not inside the repository'],
])('a list from `%s` fails its task, and starts nothing', async (run, cause) => {
  const fields = { dependencies: ['plan'], outputs: '${{ item }}' };
  const project = useProject(flow({ lines: 'list' }, fields, { id: 'plan', run }));
  const task = taskIn(await project.run(1), 'mod');
  expect([stateOf(task), task.message]).toEqual(['failed/list', expect.stringContaining(cause)]);
  expect(project.notes()).toEqual([]);
});

test('a decision about the task is one about each item that it applies to', async () => {
  const run = `${EACH}; test $PLAIT_ITEM = a || ${waitFor('go')}`;
  const project = useProject(flow(['a', 'b', 'c'], { run, review: true }));
  await project.run(0, '--detach');
  await project.untilTask('mod[a]', 'review/requested');
  expect(Object.values(statesOf(await project.decide(3, 'stop', 'mod')))).toEqual([
    'review/requested',
    'stopped/user',
    'stopped/user',
    'waiting/upstream',
  ]);
  expect((await project.refusal(2, 'diff', 'flow', 'mod')).remedy).toContain("'mod[a]'");
  expect((await project.plait('logs', 'flow', 'mod')).stdout).toContain('── mod[a] ──');

  project.open('go');
  await project.run(3);
  await project.decide(3, 'skip', 'mod[c]');
  expect(project.integrated(await project.decide(0, 'accept', 'mod')).all).toBe('a.done b.done\n');
  expect(project.integrated(await project.decide(0, 'skip', 'mod')).all).toBe('*.done\n');
});

test('items have candidates of their own, and a conflict before the list is resolved once', async () => {
  const side = (id: string) => ({ id, run: `echo ${id} > list` });
  const fields = {
    dependencies: ['x', 'y'],
    candidates: 2,
    choose: 'in-order',
    check: 'test $PLAIT_CANDIDATE = 2',
  };
  const project = useProject({
    mergeConflictAgent: false,
    ...flow({ lines: 'list' }, fields, side('x'), side('y')),
  });
  project.at(taskIn(await project.run(3), 'mod').worktree!).write({ list: 'x\ny\n' });
  const status = await project.decide(0, 'finish', 'mod');
  expect(taskIn(status, 'mod[y]').choice).toMatchObject({ candidate: 2 });
  expect(project.integrated(status).all).toBe('x.done y.done\n');
});

test('a shared workspace lists the files of the checkout', async () => {
  const project = useProject({ executionMode: 'shared-workspace', ...flow({ files: '*.in' }) });
  project.write({ 'a.in': '' });
  await project.run();
  expect(project.read('all')).toBe('a.in.done\n');
});

test('a list that is skipped has no items, until it is redone', async () => {
  const withPlan = (run: string) =>
    flow({ lines: 'list' }, { dependencies: ['plan'] }, { id: 'plan', run });
  const project = useProject(withPlan('echo a > list'));
  await project.run();
  project.workflow(withPlan('true'));
  await project.run(1);
  expect(statesOf(await project.decide(0, 'skip', 'mod'))).toEqual({
    mod: 'skipped',
    last: 'accepted',
    plan: 'accepted',
  });

  project.workflow(withPlan('echo b > list'));
  await project.run();
  expect(project.integrated(await project.decide(0, 'redo', 'mod')).all).toBe('b.done\n');
});

test('a newer base adds items, and takes none away that has begun', async () => {
  const project = useProject(flow({ lines: 'list' }), { list: 'a\nb\n' });
  await project.run();
  project.write({ list: 'a\nc\n' });
  project.commit();
  await project.refusal(2, 'sync', 'flow', 'mod');
  expect((await project.refusal(2, 'publish', 'flow', '--task', 'mod')).remedy).toContain(
    "'mod[a]'",
  );
  project.newNotes();
  expect(project.integrated(await project.json(0, 'sync', 'flow', '--advance')).all).toBe(
    'a.done b.done c.done\n',
  );
  expect(project.newNotes()).toEqual(['c', 'last']);
});
