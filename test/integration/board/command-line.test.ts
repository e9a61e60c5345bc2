import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { BoardTask } from '../../../src/board/task';
import { useProject } from '../../support/project';

function useBoardCommands() {
  const project = useProject();
  const board = <T = BoardTask>(...args: string[]) => project.json<T>(0, 'board', ...args);
  const ready = async () => (await board<BoardTask[]>('list', '--ready')).map(({ id }) => id);
  const complete = async (id: string) =>
    (await board<{ unblocked: number[] }>('complete', id)).unblocked;
  return { project, board, ready, complete };
}

test('completing the API unlocks both the tests and the docs, from any worktree', async () => {
  const { project, board, ready, complete } = useBoardCommands();
  await board('create', 'API');
  await board('create', 'tests', '--blocked-by', '1');
  const linked = join(project.root, 'linked');
  project.git('worktree', 'add', linked);
  await project.start(['board', 'create', 'docs', '--blocked-by', '1'], { cwd: linked }).done;

  expect(await board('claim', '--owner', 'first', '--lease', '2h')).toMatchObject({ id: 1 });
  expect((await project.plait('board', 'render')).stdout).toBe(
    [
      'Stage 1',
      '  ▸ 1: API  [in_progress, owner first]',
      'Stage 2',
      '  · 2: tests  [pending, blocked by 1]  ← 1',
      '  · 3: docs  [pending, blocked by 1]  ← 1\n',
    ].join('\n'),
  );
  const taken = await project.refusal(1, 'board', 'complete', '1', '--owner', 'second');
  expect(taken.code).toBe('claimed');
  expect(await complete('1')).toEqual([2, 3]);
  expect(await ready()).toEqual([2, 3]);
  expect(JSON.parse(project.read('.tasks/task_2.json'))).toEqual({
    id: 2,
    subject: 'tests',
    description: '',
    status: 'pending',
    owner: null,
    blockedBy: [1],
  });
});

test('parse, then transform and emit, then test, with the dependencies added afterwards', async () => {
  const { project, board, ready, complete } = useBoardCommands();
  for (const subject of ['parse', 'transform', 'emit', 'test']) await board('create', subject);
  await Promise.all([
    board('update', '2', '--blocked-by', '1'),
    board('update', '3', '--blocked-by', '1'),
    board('update', '4', '--blocked-by', '2', '3'),
  ]);
  const cycle = await project.refusal(1, 'board', 'update', '1', '--blocked-by', '4');
  expect(cycle.message).toContain('1 → 4 → 2 → 1');

  expect(await ready()).toEqual([1]);
  expect(await complete('1')).toEqual([2, 3]);
  expect(await complete('2')).toEqual([]);
  expect(await complete('3')).toEqual([4]);
  expect(await board('get', '4')).toMatchObject({ blockedBy: [2, 3], openBlockers: [] });
});

test('another folder, odd text and bad input', async () => {
  const { project, board } = useBoardCommands();
  project.write({
    'other/1.json': JSON.stringify({ id: '1', subject: 'Red \u001b[31m', status: 'in_progress' }),
    'other/2.json': '{',
    '.plait/board.yaml': 'tasks: [{ id: a, run: "true" }]',
  });
  const listed = await project.plait('board', '--dir', 'other', 'list');
  expect(listed).toMatchObject({ code: 0, stdout: '▸ 1: Red \uFFFD[31m  [in_progress]\n' });
  expect(listed.stderr).toContain('2.json is not a usable task');
  expect(await board('release', '1', '--dir', 'other')).toMatchObject({ id: '1', ready: true });
  expect(await board('delete', '1', '--dir', 'other')).toMatchObject({ id: '1' });

  const lease = await project.refusal(2, 'board', 'claim', '--owner', 'me', '--lease', '30');
  expect(lease.remedy).toContain('30m');
  expect(await project.json(2, 'board', 'run')).toMatchObject({
    diagnostics: [{ code: 'board-tasks' }],
  });
  project.write({ '.plait/board.yaml': null });
  expect((await project.refusal(1, 'board', 'run')).code).toBe('nothing-ready');
});

test('a task list is imported from any folder, and says what it left out', async () => {
  const { project, ready } = useBoardCommands();
  project.write({
    'specs/a/tasks.md': '- [x] T001 Start\n- [ ] T002 Go on\n- [ ] Somehow\n',
    'specs/a/spec.md': '',
  });
  const cwd = join(project.path, 'specs');
  const { stdout } = await project.start(['board', 'import', 'a/tasks.md', '--dry-run'], { cwd })
    .done;
  expect(stdout).toMatch(
    /^specs\/a\/tasks.md \(Spec Kit\): 2 new tasks[^]*line 3 \(Somehow\)[^]*Nothing was changed/,
  );

  expect(await project.json(0, 'board', 'import', 'specs/a/tasks.md')).toMatchObject({
    format: 'spec-kit',
    tasks: [{ id: 1, sourceId: 'T001', action: 'create' }, { id: 2 }],
  });
  expect(await ready()).toEqual([2]);
  expect((await project.refusal(2, 'board', 'import', 'README.md')).code).toBe('bad-task-list');
});
