import { expect, test } from 'vitest';
import { statesOf, taskIn, useProject, writer } from '../../support/project';

function useTheirBranch(files = { 'theirs.txt': 'theirs\n' } as Record<string, string>) {
  const check = 'test -f a.txt && test -f theirs.txt';
  const project = useProject({ tasks: [writer('a'), writer('b', ['a'], { check }), writer('c')] });
  project.commit();
  project.git('switch', '--quiet', '--create', 'theirs');
  project.commit({ 'first.txt': 'first\n' });
  project.commit(files);
  project.git('switch', '--quiet', 'main');
  return project;
}

test.each(['no run', 'a run', 'a discarded run'])(
  'a branch becomes the result of a task that has not started, with %s',
  async (state) => {
    const project = useTheirBranch();
    if (state !== 'no run') await project.run(0, '--task', 'a');
    if (state === 'a discarded run') await project.json(0, 'discard', 'flow');

    const status = await project.decide(3, 'restore', 'b', 'theirs');

    expect(statesOf(status)).toMatchObject({
      a: 'accepted',
      b: 'review/requested',
      c: expect.stringMatching(/^waiting/),
    });
    expect(project.filesAt(taskIn(status, 'b').commit!)).toMatchObject({
      'a.txt': 'a\n',
      'first.txt': 'first\n',
      'theirs.txt': 'theirs\n',
    });
    expect(new Set(project.notes())).toEqual(new Set(['a']));
  },
);

test('a commit that conflicts with the baseline fails the task, and what is no commit is refused', async () => {
  const project = useTheirBranch({ 'a.txt': 'theirs\n' });
  expect((await project.refusal(2, 'restore', 'flow', 'b', 'nothing')).code).toBe('no-snapshot');
  expect((await project.refusal(1, 'restore', 'flow', '@integration', 'theirs')).code).toBe(
    'not-applicable',
  );
  expect((await project.status()).runNumber).toBeNull();

  expect(taskIn(await project.decide(1, 'restore', 'b', 'theirs'), 'b').message).toContain(
    'in a.txt',
  );
  expect(statesOf(await project.decide(1, 'redo', 'b'))).toMatchObject({
    b: 'failed/check-failed',
  });
  expect(project.notes()).toEqual(['a', 'b']);
});
