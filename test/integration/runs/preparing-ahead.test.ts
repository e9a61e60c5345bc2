import { expect, test } from 'vitest';
import { isAlive, note, statesOf, useProject, waitFor, type Project } from '../../support/project';

const FILES = { lock: 'one\n', '.gitignore': 'node_modules/\n' };
const INSTALL = 'mkdir -p node_modules; cp lock node_modules';
/** The first task's setup does not get here. */
const ifAhead = (command: string) => `if [ $PLAIT_TASK != a ]; then ${command}; fi`;
const HANG = `echo $$ > "$NOTES/pid"; ${note('hangs')}; ${waitFor('setup')}`;
/** Neither ends before the other has started, so they need a worktree each. */
const MEET = `touch "$NOTES/$PLAIT_TASK"; ${waitFor('b')}; ${waitFor('c')}`;

/** `b` and `c` wait for `a`, which waits for its gate. */
function fanOut(setup: string, workspace: object = {}) {
  const isReady = `set -e; cmp lock node_modules/lock; test -e a.txt; test -z "$(git status --porcelain)"`;
  return {
    workspace: {
      setup: `${note('setup')}; ${INSTALL}; ${setup}`,
      setupInputs: ['lock'],
      keep: ['node_modules'],
      ...workspace,
    },
    tasks: [
      { id: 'a', run: `${waitFor('a')}; echo > a.txt` },
      ...['b', 'c'].map((id) => ({
        id,
        dependencies: ['a'],
        run: `${isReady}; ${MEET}; echo > ${id}.txt`,
      })),
    ],
  };
}

const worktreesOf = (project: Project) =>
  [...project.git('worktree', 'list', '--porcelain').matchAll(/^worktree (.+)/gm)]
    .map(([, path]) => path!)
    .slice(1);
const setupsIn = (project: Project) => project.notes().filter((it) => it === 'setup').length;
const pidOfSetup = (project: Project) => Number(project.at(project.notesFolder).read('pid'));

async function start(flow: object, project = useProject(undefined, FILES)) {
  project.workflow(flow);
  await project.json(0, 'run', 'flow', '--detach');
  return project;
}

async function finish(project: Project) {
  project.open('a');
  return project.json(0, 'wait', 'flow');
}

test('a second worktree is set up while the task before a fork works', async () => {
  const project = await start(fanOut(ifAhead(note('ahead'))));
  await project.noted('ahead');
  expect(statesOf(await project.status())).toMatchObject({ c: 'waiting/upstream' });

  await finish(project);

  expect([setupsIn(project), worktreesOf(project).length]).toEqual([2, 2]);
  expect((await project.plait('logs', 'flow', 'c')).stdout).toMatch(/runs ahead.*is skipped/s);
});

test('a task waits for the setup that has begun for it', async () => {
  const project = await start(fanOut(ifAhead(HANG)));
  await project.noted('hangs');
  project.open('a');
  await project.untilTask('c', 'running/setup');
  project.open('setup');

  await finish(project);

  expect([setupsIn(project), worktreesOf(project).length]).toEqual([2, 2]);
});

test.each([
  ['has no setupInputs', fanOut('true', { setupInputs: [] })],
  ['writes outside keep', fanOut('mkdir made')],
])('a setup that %s does not run ahead', async (_, flow) => {
  const project = await start(flow);
  await expect.poll(() => worktreesOf(project)).toHaveLength(2);

  await finish(project);

  expect([setupsIn(project), worktreesOf(project).length]).toEqual([3, 2]);
});

test('a setup that fails ahead fails no task', async () => {
  const failOnce = `test -e "$NOTES/failed" || { touch "$NOTES/failed"; ${note('fails')}; exit 1; }`;
  const project = await start(fanOut(ifAhead(failOnce)));
  await project.noted('fails');

  expect((await finish(project)).state).toBe('done');
});

test.each([
  ['stop', 'flow'],
  ['pause', 'flow'],
  ['skip', 'flow', 'c'],
  ['discard', 'flow'],
  ['shutdown'],
])('%s ends a setup that runs ahead', async (...command) => {
  const project = await start(fanOut(ifAhead(HANG)));
  await project.noted('hangs');

  expect((await project.plait(...command)).code).toBe(0);

  expect(isAlive(pidOfSetup(project))).toBe(false);
});

test('no task waits for a setup that has been corrected meanwhile', async () => {
  const project = await start(fanOut(ifAhead(HANG)));
  await project.noted('hangs');

  await start(fanOut('true'), project);

  expect(isAlive(pidOfSetup(project))).toBe(false);
  expect((await finish(project)).state).toBe('done');
});

test('a run that fails does not wait for a setup that runs ahead', async () => {
  const flow = fanOut(ifAhead(HANG));
  flow.tasks[0]!.run += '; false';
  const project = await start(flow);
  await project.noted('hangs');
  project.open('a');

  await project.json(1, 'wait', 'flow');

  expect(isAlive(pidOfSetup(project))).toBe(false);
});

test('a setup that a crash cut short ahead is ended, and runs again', async () => {
  const half = `echo half > node_modules/lock; echo > stray.txt; ${HANG}; rm stray.txt; ${INSTALL}`;
  const project = useProject(undefined, FILES).withRunnerProcess();
  await start(fanOut(ifAhead(half)), project);
  await project.noted('hangs');
  await project.killRunner();

  await project.status();
  expect(isAlive(pidOfSetup(project))).toBe(false);
  project.open('setup');
  project.open('a');

  expect(project.integrated(await project.run())).not.toHaveProperty(['stray.txt']);
});

test('an edit in a worktree that was prepared is saved, and reaches no task', async () => {
  const project = await start(fanOut(ifAhead(note('ahead'))));
  await project.noted('ahead');
  // A pause returns when nothing is being prepared any more.
  await project.json(0, 'pause', 'flow');
  project.at(worktreesOf(project).sort()[1]!).write({ 'mine.txt': 'mine\n' });
  project.open('a');

  expect(project.integrated(await project.run())).not.toHaveProperty(['mine.txt']);
  const snapshot = project.git('for-each-ref', '--format=%(refname)', 'refs/plait/snapshots');
  expect(project.filesAt(snapshot)['mine.txt']).toBe('mine\n');
});
