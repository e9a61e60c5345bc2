import { expect, test } from 'vitest';
import type { Preview } from '../../../src/protocol/replies';
import { commandTask, useBoardProject } from '../../support/board-project';
import { statesOf, taskIn } from '../../support/project';

const idsOf = (tasks: { id: unknown }[]) => tasks.map(({ id }) => id);

test('a fresh run carries the results that have not landed, also if nothing is left to do', async () => {
  const project = useBoardProject(commandTask(1), commandTask(2));
  await project.runBoard(0, '--task', '1');
  expect(await project.tasks('--unlanded')).toMatchObject([{ id: 1, landed: false }]);
  expect((await project.board<Preview>('run', '--fresh', '--dry-run')).carried).toEqual(['1']);

  expect(statesOf(await project.runBoard(0, '--fresh'))).toEqual({ 2: 'accepted' });
  expect((await project.plait('board', 'run', '--fresh')).stdout).toContain(
    'landing with this run: 1, 2',
  );
  expect((await project.plait('diff', 'board', '--stat')).stdout).toMatch(/1\.txt[^]*2\.txt/);
  await project.json(0, 'land', 'board', '--linear');

  expect(project.git('log', '--format=%s', '-2').split('\n')).toEqual(['Task 2', 'Task 1']);
  expect(project.textsAt('HEAD')).toEqual(['1.txt', '2.txt']);
  expect(project.notes()).toEqual(['1', '2']);
  expect(await project.tasks()).toMatchObject([{ landed: true }, { landed: true }]);
  expect((await project.refusal(1, 'board', 'run')).code).toBe('nothing-ready');
});

test('`landed` follows a landing of one task, its undo, and merges by hand', async () => {
  const project = useBoardProject(commandTask(1), commandTask(2, [1]), commandTask(3));
  const unlanded = async () => idsOf(await project.tasks('--unlanded'));
  const status = await project.runBoard();

  await project.json(0, 'land', 'board', '--task', '2', '--squash');
  expect(await unlanded()).toEqual([3]);
  expect(JSON.parse(project.read('.tasks/task_1.json')).landed).toBe(status.runId);
  await project.json(0, 'land', 'board', '--undo');
  expect(await unlanded()).toEqual([1, 2, 3]);

  project.git('merge', '--quiet', taskIn(status, '1').branch!);
  project.git('merge', '--quiet', '--squash', taskIn(status, '3').branch!);
  project.git('commit', '--quiet', '--message', 'Mine');
  expect(await unlanded()).toEqual([2]);
  expect(await project.board('get', '3')).toMatchObject({ landed: true });

  await project.json(0, 'land', 'board');
  expect(await unlanded()).toEqual([]);
  await project.json(0, 'land', 'board', '--undo');
  expect(await unlanded()).toEqual([2]);
});

test('a reopened task is done again, though its run still has the result', async () => {
  const project = useBoardProject(commandTask(1), commandTask(2, [1]));
  await project.runBoard();
  project.newNotes();

  expect((await project.plait('board', 'reopen', '1')).stdout).toContain(
    'Still completed after it: 2',
  );
  await project.json(0, 'board', 'run', '--dry-run');
  expect(await project.board('get', '1')).toMatchObject({
    status: 'pending',
    commit: null,
    ready: true,
  });
  expect((await project.refusal(1, 'board', 'reopen', '1')).code).toBe('not-completed');

  const again = await project.runBoard();
  expect(project.newNotes()).toEqual(['1']);
  expect(await project.tasks()).toMatchObject(
    again.tasks.map(({ commit }) => ({ status: 'completed', commit })),
  );
});

test('results that a run without an integration cannot carry are named', async () => {
  const project = useBoardProject(commandTask(1), commandTask(2), {
    '.plait/board.yaml': 'integration: false',
  });
  await project.runBoard(0, '--task', '1');
  expect(await project.board<Preview>('run', '--fresh', '--dry-run')).toMatchObject({
    carried: [],
    warnings: [{ code: 'unlanded-results', message: expect.stringContaining('git merge') }],
  });
});

test.each([
  ['land', 'the same run'],
  ['a squash by hand', 'the same run'],
  ['land', 'a fresh run'],
])(
  'a task that landed by %s, was reverted and is done again in %s, lands again',
  async (how, run) => {
    const project = useBoardProject(commandTask(1), commandTask(2), { '.gitignore': '.tasks\n' });
    const { commit } = taskIn(await project.runBoard(), '1');
    if (how === 'land') await project.json(0, 'land', 'board', '--task', '1', '--squash');
    else {
      project.git('merge', '--quiet', '--squash', commit!);
      project.commit();
    }
    project.git('revert', '--no-edit', 'HEAD');
    await project.board('reopen', '1');

    const again = await project.runBoard(0, ...(run === 'a fresh run' ? ['--fresh'] : []));
    expect(taskIn(again, '1').landed).toBeFalsy();
    expect(idsOf(await project.tasks('--unlanded'))).toEqual([1, 2]);
    await project.json(0, 'land', 'board');
    expect(project.textsAt('HEAD')).toEqual(['1.txt', '2.txt']);
  },
);

test('a result that was taken back does not land', async () => {
  const project = useBoardProject(commandTask(1), commandTask(2), commandTask(3));
  await project.runBoard(0, '--task', '1');
  await project.runBoard(0, '--fresh');

  await project.board('delete', '1');
  expect((await project.refusal(1, 'land', 'board')).code).toBe('result-withdrawn');
  await project.runBoard();
  await project.board('reopen', '2');
  await project.board('update', '2', '--manual');
  expect((await project.refusal(1, 'land', 'board', '--task', '2')).message).toContain(
    'Task 2 has been reopened',
  );

  await project.runBoard();
  await project.json(0, 'land', 'board');
  expect(project.textsAt('HEAD')).toEqual(['3.txt']);
});

test.each([[], ['--squash'], ['--mark']])(
  'a landing counts only on its own branch, and a mark on any: %s',
  async (...flags) => {
    const project = useBoardProject(commandTask(1), { '.gitignore': '.tasks\n' });
    project.git('switch', '--quiet', '--create', 'topic');
    await project.runBoard();
    await project.json(0, 'land', 'board', ...flags);
    expect(await project.tasks('--unlanded')).toEqual([]);

    project.git('switch', '--quiet', 'main');
    project.write(commandTask(2, [1]));
    const isMark = flags.includes('--mark');
    expect(await project.board('get', '1')).toMatchObject({ landed: isMark });
    expect(project.textsAt(taskIn(await project.runBoard(), '2').commit)).toEqual(
      isMark ? ['2.txt'] : ['1.txt', '2.txt'],
    );
  },
);

test('a task that is skipped after it has landed stays completed', async () => {
  const project = useBoardProject(commandTask(1), commandTask(2, [1]));
  await project.runBoard(0, '--task', '1');
  await project.json(0, 'land', 'board', '--task', '1', '--squash');
  await project.json(0, 'skip', 'board', '1');

  expect(project.textsAt(taskIn(await project.runBoard(0, '--fresh'), '2').commit)).toEqual([
    '1.txt',
    '2.txt',
  ]);
  expect(project.notes()).toEqual(['1', '2']);
});
