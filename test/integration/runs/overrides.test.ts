// A result that a person accepts although its check failed is never shown as checked.
import { expect, test } from 'vitest';
import type { RunStatus } from '../../../src/protocol/status';
import { note, taskIn, useProject, writer } from '../../support/project';
import { fixturesOf, restoreRun } from '../../support/stored-run';

const FAILING = `${note('check')}; exit 1`;

const overriddenIn = ({ tasks, integration }: RunStatus) =>
  [...tasks, integration].filter((task) => 'overridden' in task).map(({ id }) => id);

test.each([
  ['a failed check', { check: FAILING }, []],
  ['a missing output', { outputs: ['missing.txt'] }, ['--squash']],
])('accepting %s shows as overridden, up to the landing commit', async (_, gate, landFlags) => {
  const project = useProject({
    tasks: [writer('forced', [], gate), writer('reviewed', [], { check: 'true', review: true })],
  });
  expect(overriddenIn(await project.run(3))).toEqual([]);
  await project.json(0, 'accept', 'flow', 'reviewed');
  await project.decide(0, 'accept', 'forced');
  await project.plait('shutdown');
  project.newNotes();

  const status = await project.run();
  expect(project.newNotes()).toEqual([]);
  expect(overriddenIn(status)).toEqual(['forced']);
  expect(taskIn(status, 'forced')).toMatchObject({
    state: 'accepted',
    overridden: true,
    message: expect.stringMatching(/\w/),
  });
  expect((await project.plait('status', 'flow')).stdout).toMatch(/overridden/i);

  const landing = await project.plait('land', 'flow', ...landFlags);
  expect(landing.code).toBe(0);
  expect(landing.stdout + landing.stderr).toMatch(/overridden/i);
  const message = project.git('log', '-1', '--format=%B');
  expect(message).toMatch(/forced.*overridden|overridden.*forced/i);
  expect(message).not.toMatch(/reviewed.*overridden|overridden.*reviewed/i);
  expect(overriddenIn(await project.status())).toEqual(['forced']);
});

test('a failed finalCheck that is accepted shows as overridden', async () => {
  const project = useProject({ finalCheck: FAILING, tasks: [writer('a')] });
  await project.run(1);

  expect(overriddenIn(await project.decide(0, 'accept', '@integration'))).toEqual(['@integration']);

  const landing = await project.plait('land', 'flow');
  expect(landing.stdout + landing.stderr).toMatch(/overridden/i);
  expect(project.git('log', '-1', '--format=%B')).toMatch(/overridden/i);
});

test('an override outlasts a new commit of the same files, until a changed check passes', async () => {
  const define = (title: string, check: string) => ({
    tasks: [writer('a', [], { title }), writer('b', ['a'], { check })],
  });
  const project = useProject(define('First', FAILING));
  await project.run(1);
  const before = taskIn(await project.decide(0, 'accept', 'b'), 'b');

  project.workflow(define('Second', FAILING));
  await project.run();
  const redone = await project.decide(0, 'redo', 'a');
  expect(taskIn(redone, 'b').commit).not.toBe(before.commit);
  expect(overriddenIn(redone)).toEqual(['b']);

  project.workflow(define('Second', 'true'));
  const checked = await project.run();
  expect(overriddenIn(checked)).toEqual([]);
  expect(taskIn(checked, 'b').message).toBeNull();
  const landing = await project.plait('land', 'flow');
  expect(landing.stdout + project.git('log', '-1', '--format=%B')).not.toMatch(/overridden/i);
});

test('an override does not pass to the result that replaces it', async () => {
  const project = useProject({ tasks: [writer('a', [], { check: 'test -e "$NOTES/fixed"' })] });
  await project.run(1);
  expect(overriddenIn(await project.decide(0, 'accept', 'a'))).toEqual(['a']);
  project.open('fixed');

  expect(overriddenIn(await project.decide(0, 'redo', 'a'))).toEqual([]);
});

test.each(fixturesOf('decisions'))('the override in %s is found in its history', async (name) => {
  const project = useProject();
  restoreRun(project, name);
  expect(overriddenIn(await project.status())).toEqual(['overridden']);

  await project.json(0, 'accept', 'flow', 'failed');
  await project.json(3, 'wait', 'flow');
  await project.plait('shutdown');

  expect(overriddenIn(await project.status())).toContain('overridden');
});

test('an output that is deleted during the review of a shared workspace is overridden', async () => {
  const tasks = [writer('a', [], { outputs: ['a.txt'], review: true })];
  const project = useProject({ executionMode: 'shared-workspace', tasks });
  await project.run(3);
  project.write({ 'a.txt': null });

  expect(overriddenIn(await project.decide(0, 'accept', 'a'))).toEqual(['a']);
});
