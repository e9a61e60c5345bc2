// A worktree that a task holds follows changes to `workspace`. See also test/agents/workflows.
import { expect, test } from 'vitest';
import { note, stateOf, taskIn, useProject, writer, type Project } from '../../support/project';

const setup = (name: string) => `${note('setup')}; echo ${name} > ${name}.tool`;
const FIRST = { setup: setup('old'), copy: ['old.env'] };
const IGNORED_FILES = { '.gitignore': '*.env\n', 'old.env': 'old\n', 'new.env': 'new\n' };

/** Task `a` waits for review in its worktree, where a person has added a file. */
async function inReview() {
  const project = useProject({ workspace: FIRST, tasks: [writer('a', [], { review: true })] });
  project.write(IGNORED_FILES);
  project.at(taskIn(await project.run(3), 'a').worktree!).write({ 'mine.txt': 'mine\n' });
  project.newNotes();
  return project;
}

function change(project: Project, workspace: object, check: string) {
  const tasks = [writer('a', [], { review: true, check: `${note('check')}; ${check}` })];
  project.workflow({ workspace: { ...FIRST, ...workspace }, tasks });
}

async function acceptedFiles(project: Project) {
  return Object.keys(project.integrated(await project.decide(0, 'accept', 'a')));
}

test.each([
  ['setup', { setup: setup('new') }, 'test -f new.tool'],
  ['copy', { copy: ['new.env'] }, 'test -f new.env'],
  ['keep', { keep: ['cache'] }, 'true'],
])('a changed %s applies before the next check, also on a new runner', async (_, edit, check) => {
  const project = await inReview();
  await project.plait('shutdown');
  change(project, edit, check);

  expect(stateOf(taskIn(await project.run(3), 'a'))).toBe('review/requested');
  expect(project.notes()).toEqual(['setup', 'check']);

  change(project, edit, `${check} && true`);
  await project.run(3);
  expect(project.notes()).toEqual(['setup', 'check', 'check']);
  // What the earlier setup and copy left is no part of the work either.
  expect(await acceptedFiles(project)).toEqual(['README.md', 'a.txt', 'mine.txt']);
});

test('a changed setup that fails costs no work, and is tried again', async () => {
  const project = await inReview();
  const flaky = `${note('setup')}; echo half > half.tool; test -e "$NOTES/fixed"`;
  change(project, { setup: flaky }, 'true');

  const failed = taskIn(await project.run(1), 'a');
  expect(failed).toMatchObject({ reason: 'workspace', message: expect.stringContaining('setup') });
  expect(project.at(failed.worktree!).read('mine.txt')).toBe('mine\n');
  expect(project.newNotes()).toEqual(['setup']);

  project.open('fixed');
  await project.run(3);
  expect(project.newNotes()).toEqual(['check', 'setup']);
  expect(await acceptedFiles(project)).toEqual(['README.md', 'a.txt', 'mine.txt']);
});

test('a corrected setup and copy reach a final check that has failed', async () => {
  const definition = { finalCheck: 'test -f new.tool -a -f new.env', tasks: [writer('a')] };
  const project = useProject({ ...definition, workspace: FIRST });
  project.write(IGNORED_FILES);
  expect(stateOf((await project.run(1)).integration)).toBe('failed/check-failed');
  project.newNotes();

  project.workflow({ ...definition, workspace: { setup: setup('new'), copy: ['new.env'] } });

  expect(Object.keys(project.integrated(await project.run()))).toEqual(['README.md', 'a.txt']);
  expect(project.newNotes()).toEqual(['setup']);
});

test('after a changed setup has failed, the earlier one runs again when it is put back', async () => {
  const project = await inReview();
  change(project, { setup: 'rm old.tool; exit 1' }, 'test -f old.tool');
  await project.run(1);

  change(project, {}, 'test -f old.tool');

  expect(stateOf(taskIn(await project.run(3), 'a'))).toBe('review/requested');
});
