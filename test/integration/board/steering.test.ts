import { expect, test } from 'vitest';
import type { Preview } from '../../../src/protocol/replies';
import { commandTask, useBoardProject } from '../../support/board-project';
import { CLI, note, statesOf, taskIn, waitFor } from '../../support/project';

const PLAIT = `"${process.execPath}" "${CLI}"`;

test('flags set a task’s own settings, and refuse what a workflow would', async () => {
  const project = useBoardProject({ '.plait/board.yaml': 'defaults: { agent: codex }' });
  const flags = ['--agent', 'claude', '--mode', 'plan', '--model', 'opus', '--review'];
  await project.board('create', 'Own', ...flags, '--check', 'npm test', '--check', 'npm run lint');
  const stored = () => JSON.parse(project.read('.tasks/task_1.json')).plait;
  expect(stored()).toEqual({
    agent: 'claude',
    model: 'opus',
    mode: 'plan',
    check: ['npm test', 'npm run lint'],
    review: true,
  });

  expect((await project.refusal(2, 'board', 'update', '1', '--agent', '')).message).toContain(
    '"plan"',
  );
  expect(
    (await project.refusal(2, 'board', 'create', 'Typo', '--agent', 'claud')).message,
  ).toContain('claude');
  expect(
    await project.board('update', '1', '--model', '', '--check', '', '--no-review', '--manual'),
  ).toMatchObject({ manual: true });
  expect(stored()).toEqual({ agent: 'claude', mode: 'plan', review: false, manual: true });
  expect(await project.tasks()).toHaveLength(1);
});

test('a run applies a task’s settings on top of the defaults, also after a restart', async () => {
  const defaults = {
    check: 'test "$SHARED" = yes && test -f checked.txt',
    review: true,
    env: { SHARED: 'yes' },
  };
  const project = useBoardProject(
    { '.plait/board.yaml': JSON.stringify({ defaults }) },
    commandTask(1, [], { run: 'touch checked.txt' }),
    commandTask(2, [1], {
      run: 'echo "$SHARED $OWN" > 2.txt',
      env: { OWN: 'secret' },
      Review: 'no',
      outputs: '2.txt',
    }),
    commandTask(3, [], { check: [], review: false, branchName: 'third' }),
    commandTask(4, [], { review: false }),
  );
  expect(statesOf(await project.runBoard(3))).toEqual({
    1: 'review/requested',
    2: 'waiting/upstream',
    3: 'accepted',
    4: 'failed/check-failed',
  });

  await project.plait('shutdown');
  await project.json(0, 'accept', 'board', '1');
  const status = await project.json(1, 'wait', 'board');
  expect(project.filesAt(taskIn(status, '2').commit!)['2.txt']).toBe('yes secret\n');
  expect(project.textsAt('third')).toEqual(['3.txt']);
});

test('a task with settings that are not valid waits, and misplaced ones are named', async () => {
  const misplaced = JSON.stringify({
    id: 4,
    subject: 'Top',
    check: 'false',
    Model: 'x',
    plait: { run: 'true' },
  });
  const project = useBoardProject(
    commandTask(1, [], { chek: 'false' }),
    commandTask(2, [1]),
    commandTask(3, [], { dependencies: [1] }),
    { '.tasks/task_4.json': misplaced },
  );
  const { stderr } = await project.plait('board', 'list');
  expect(stderr).toMatch(/settings of task 1 are not valid.*"chek".*"check"/);
  expect(stderr).toMatch(/settings of task 3 .*"blockedBy"/);
  expect(stderr).toContain(
    'task_4.json has settings that Plait ignores at the top of a file: "check", "Model"',
  );

  const { warnings } = await project.board<Preview>('run', '--dry-run');
  expect(warnings.map(({ code }) => code).sort()).toEqual([
    'ignored-setting',
    'invalid-setting',
    'invalid-setting',
  ]);
  expect(statesOf(await project.runBoard())).toEqual({ 4: 'accepted' });
});

test('a mistake in the settings of a task in review costs none of its work', async () => {
  const project = useBoardProject(commandTask(1, [], { review: true }));
  await project.runBoard(3);
  project.write({
    '.tasks/task_1.json': project.read('.tasks/task_1.json').replace('"review"', '"reveiw"'),
  });
  expect(statesOf(await project.runBoard(3))).toEqual({ 1: 'review/requested' });
  expect(project.notes()).toEqual(['1']);
});

test('a manual task is left to a person, and those after it join once it is completed', async () => {
  const project = useBoardProject(
    commandTask(1, [], { manual: true }),
    commandTask(2, [1]),
    commandTask(3, [], { run: waitFor('go') }),
  );
  expect((await project.refusal(1, 'board', 'run', '--task', '2')).code).toBe('manual');
  expect(statesOf(await project.runBoard(0, '--detach'))).toEqual({ 3: expect.any(String) });
  await project.untilTask('3', 'running/command', 'board');
  expect((await project.refusal(1, 'board', 'claim', '--owner', 'agent')).message).toContain(
    '1 manual',
  );

  await project.board('complete', '1');
  await project.noted('2');
  project.open('go');
  expect(statesOf(await project.json(0, 'wait', 'board'))).toEqual({
    2: 'accepted',
    3: 'accepted',
  });
});

test('a task files proposals through the command line, on the run’s own board', async () => {
  const refused = (args: string) => `${PLAIT} board ${args} || ${note('refused')}`;
  const run = [
    `${PLAIT} board create "Follow up" --blocks 2 --review`,
    `${PLAIT} board create Apart --blocked-by`,
    ...['approve 3', 'create Risky --check true', 'create Before --blocks 1'].map(refused),
  ].join('\n');
  const elsewhere = (files: Record<string, string>) =>
    Object.fromEntries(
      Object.entries(files).map(([name, text]) => [name.replace('.tasks', 'plan'), text]),
    );
  const project = useBoardProject(
    { '.plait/board.yaml': 'followUps: propose' },
    elsewhere({ ...commandTask(1, [], { run }), ...commandTask(2, [1]) }),
  );

  expect(statesOf(await project.runBoard(0, '--dir', 'plan'))).toEqual({ 1: 'accepted' });
  expect(project.notes()).toEqual(['refused', 'refused', 'refused']);
  const filed = { createdBy: 'task 1', proposed: true, ready: false };
  expect(await project.tasks('--dir', 'plan')).toMatchObject([
    { createdBy: null },
    { blockedBy: [1, 3] },
    { ...filed, blockedBy: [1], plait: { review: true } },
    { ...filed, blockedBy: [] },
  ]);

  expect(
    (await project.refusal(1, 'board', 'claim', '4', '--owner', 'me', '--dir', 'plan')).remedy,
  ).toContain('plait board approve 4');
  expect(await project.board('approve', '4', '--dir', 'plan')).toMatchObject({
    proposed: false,
    ready: true,
  });
  await project.board('delete', '3', '--dir', 'plan');
  expect(await project.board('get', '2', '--dir', 'plan')).toMatchObject({
    blockedBy: [1],
    ready: true,
  });
});
