import { expect, test } from 'vitest';
import { note, stateOf, taskIn, useProject, waitFor } from '../../support/project';

test('a result without a commit is told from the next one too', async () => {
  const tasks = [{ id: 'a', run: 'true', review: true }];
  const project = useProject({ executionMode: 'shared-workspace', tasks });
  const [first, second] = [await project.run(3), await project.decide(3, 'redo', 'a')];
  const { caller } = project;
  const accept = (seen: typeof first) =>
    project.request('accept', {
      workflow: 'flow',
      caller,
      task: 'a',
      result: taskIn(seen, 'a').resultId,
    });

  await expect(accept(first)).rejects.toMatchObject({ code: 'other-result' });
  await accept(second);
  expect((await project.json(0, 'wait', 'flow')).state).toBe('done');
});

test("a conflict's Finish does not reach the work that follows it", async () => {
  const project = useProject({
    mergeConflictAgent: false,
    tasks: [
      { id: 'a', run: 'echo a > same.txt' },
      { id: 'b', run: 'echo b > same.txt' },
      { id: 'c', needs: ['a', 'b'], run: `${note()}; ${waitFor('never')}` },
    ],
  });
  const { resultId, worktree } = taskIn(await project.run(3), 'c');
  const { caller } = project;
  const finish = () =>
    project.request('finish', {
      workflow: 'flow',
      caller,
      task: 'c',
      result: resultId,
      whenIdle: false,
    });
  project.at(worktree!).write({ 'same.txt': 'a\nb\n' });
  await finish();
  await project.noted('c');

  await expect(finish()).rejects.toMatchObject({ code: 'other-result' });
  expect(stateOf(taskIn(await project.status(), 'c'))).toBe('running/command');
});
