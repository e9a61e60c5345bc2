import { expect, test } from 'vitest';
import { taskIn, useProject, waitFor } from '../../support/project';

const LINES = Array.from({ length: 30 }, (_, i) => `line ${i}\n`).join('');
const edit = (id: string, line: number, more = 'true') => ({
  id,
  run: `perl -pi -e 's/.*/${id}/ if $. == ${line}' text; ${more}; ${waitFor('go')}`,
});

test('tasks that will be joined show a real conflict while they work, and it stops nothing', async () => {
  const project = useProject(
    {
      maxConcurrency: 0,
      mergeConflictAgent: false,
      tasks: [
        edit('a', 2, 'echo new > staged; git add staged; head -c 2000000 /dev/zero > large'),
        edit('b', 2),
        edit('elsewhere', 20, 'mkdir place; echo x > place/file'),
        { id: 'done', run: 'echo file > place' },
      ],
    },
    { text: LINES },
  );
  await project.run(0, '--detach');
  const status = await project.until(({ tasks }) => tasks.every((it) => it.forecast.length > 0));

  expect(status.tasks.map(({ forecast }) => forecast)).toEqual([
    [{ task: 'b', files: ['text'] }],
    [{ task: 'a', files: ['text'] }],
    [{ task: 'done', files: ['place'] }],
    [{ task: 'elsewhere', files: ['place'] }],
  ]);
  const { state, changedFiles, worktree } = taskIn(status, 'a');
  expect([state, changedFiles]).toEqual(['running', 2]);
  expect(project.git('-C', worktree!, 'status', '--short').split('\n')).toEqual([
    'A  staged',
    ' M text',
    '?? large',
  ]);
  expect((await project.plait('status', 'flow')).stdout).toContain('conflicts with b, in text');

  project.open('go');
  const after = await project.json(3, 'wait', 'flow');
  expect(taskIn(after, 'a')).toMatchObject({ state: 'accepted', forecast: [], changedFiles: null });
});

test('neither candidates of one task nor tasks that are never joined are merged', async () => {
  const tasks = [
    { ...edit('a', 2), run: `echo $PLAIT_CANDIDATE > text; ${waitFor('go')}`, candidates: 2 },
    edit('b', 2),
  ];
  const project = useProject({ integration: false, tasks }, { text: LINES });
  await project.run(0, '--detach');
  const status = await project.until((it) =>
    it.tasks.every(({ changedFiles }) => changedFiles === 1),
  );
  expect(status.tasks.flatMap(({ forecast }) => forecast)).toEqual([]);
});
