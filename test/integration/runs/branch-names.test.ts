import { expect, test } from 'vitest';
import { statesOf, taskIn, useProject, writer } from '../../support/project';
import { commandIn } from '../../support/remote';

const tasks = [writer('a', [], { branchName: 'fix/a' }), writer('b', [], { branchName: 'fix/b' })];

test('a ticket whose branchName is taken fails alone, and its remedy works', async () => {
  const project = useProject({ integration: false, tasks });
  project.git('switch', '--quiet', '--create', 'fix/a');
  const mine = project.git('rev-parse', 'fix/a');
  expect((await project.plait('run', 'flow', '--dry-run')).stderr).toContain('branchName of a');

  const status = await project.run(1);
  expect(statesOf(status)).toEqual({ a: 'failed/workspace', b: 'accepted' });
  expect([project.git('rev-parse', 'fix/a'), project.notes()]).toEqual([mine, ['b']]);
  expect(await project.refusal(2, 'publish', 'flow', '--push')).toMatchObject({
    remedy: 'Run `plait publish flow --task b --push`.',
  });

  const remedy = taskIn(status, 'a').message!;
  project.git(...commandIn(remedy, 'git ').split(' ').slice(1));
  await project.json(0, ...commandIn(remedy, 'plait ').split(' ').slice(1));
  expect(project.filesAt('fix/a')).toHaveProperty(['a.txt']);
});

test('nor does a branch of another run, or of an earlier one, hold up the rest', async () => {
  const project = useProject({ integration: false, tasks });
  await project.run(0, '--task', 'a');
  const result = project.git('rev-parse', 'fix/a');
  const expected = { a: 'failed/workspace', b: 'accepted' };

  project.workflow({ integration: false, tasks }, 'other');
  expect(statesOf(await project.json(1, 'run', 'other'))).toEqual(expected);
  await project.json(0, 'discard', 'other');
  expect(statesOf(await project.run(1, '--fresh'))).toEqual(expected);
  expect(project.git('rev-parse', 'fix/a')).toBe(result);
});

test('in any workflow, only the tasks that are asked for need their branchName', async () => {
  const project = useProject({ tasks });
  project.git('branch', 'fix/a');

  expect(statesOf(await project.run(0, '--task', 'b')).b).toBe('accepted');
  expect((await project.refusal(1, 'run', 'flow')).code).toBe('branch-taken');
});

test('a branch that the user makes during the run is not taken over', async () => {
  const first = writer('first', [], { review: true });
  const project = useProject({ tasks: [first, writer('a', ['first'], { branchName: 'fix/a' })] });
  await project.run(3);
  project.git('branch', 'fix/a');

  expect(statesOf(await project.decide(1, 'accept', 'first')).a).toBe('failed/workspace');
  expect(project.git('rev-parse', 'fix/a')).toBe(project.git('rev-parse', 'main'));
});

test('a branch that Plait created just before a crash is the task’s', async () => {
  const project = useProject({ tasks });
  const note = ['--create-reflog', '-m', 'plait: created for flow/1/a'];
  project.git('update-ref', ...note, 'refs/heads/fix/a', 'HEAD');

  expect((await project.run()).state).toBe('done');
});
