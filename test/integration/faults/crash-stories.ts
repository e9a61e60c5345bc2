import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { commandTask } from '../../support/board-project';
import { setHook, subjectsSince } from '../../support/landing';
import { taskIn } from '../../support/project';
import { addRemote } from '../../support/remote';
import { simulateEngine } from '../../support/simulated-engine';
import { filesWith, task, traced, type Story } from './crash-story';

const FINISH = { whenIdle: false };
const MERGE = { squash: false, mark: false };

/** A join, a conflict that a person resolves, a check that writes, and a review. */
const joining: Story = {
  files: { 'old.txt': 'old\n' },
  finished: { red: 1, blue: 1, paint: 1 },
  async tell(person, project) {
    project.workflow({
      mergeConflictAgent: false,
      workspace: { setup: 'echo setup > setup.junk' },
      finalCheck: 'echo check > check.junk; test -f wall.txt',
      tasks: [
        task('red', 'echo red > colour.txt; git add colour.txt; git commit -qm Red'),
        task('blue', 'echo blue > colour.txt; rm old.txt'),
        task('paint', 'cp colour.txt wall.txt', {
          dependencies: ['red', 'blue'],
          check: 'echo check > check.junk; echo check >> README.md; grep purple wall.txt',
          review: true,
        }),
      ],
    });
    let status = await person.run({ paint: 'needs-input/conflict' });
    person.edit(status, 'paint', { 'colour.txt': 'purple\n' });
    status = await person.ask(
      'finish',
      { task: 'paint', ...FINISH },
      { paint: 'review/requested' },
    );
    person.edit(status, 'paint', { 'review.txt': 'Looks good.\n' });
    status = await person.ask('accept', { task: 'paint' }, 'done');

    const files = {
      'colour.txt': 'purple\n',
      'wall.txt': 'purple\n',
      'review.txt': 'Looks good.\n',
    };
    expect(project.integrated(status)).toEqual(filesWith(files, 'red', 'blue', 'paint'));
  },
};

/** The second of two checks fails. Then a retry, a changed upstream, a skip, a restore and a pause. */
const deciding: Story = {
  files: { '.gitignore': '*.ignored\n' },
  finished: { up: 2, a: 3 },
  async tell(person, project) {
    const make = 'echo a > a.ignored; test ! -e "$NOTES/mended" || echo a > a.txt';
    const flow = (title: string) => ({
      finalReview: true,
      tasks: [
        // Another command and another commit, with the same files.
        { id: 'up', title, run: `echo up > up.txt # ${title}` },
        task('a', make, {
          dependencies: ['up'],
          check: ['test -f up.txt', 'test -f a.txt'],
          review: true,
        }),
      ],
    });
    project.workflow(flow('First'));
    await person.run({ a: 'failed/check-failed' }, { tasks: ['a'] });
    project.open('mended');
    const { commit } = taskIn(await person.run({ a: 'review/requested' }, { tasks: ['a'] }), 'a');
    await person.ask('accept', { task: 'a' }, { a: 'accepted' });
    await person.ask('skip', { task: 'a' }, { a: 'skipped' });
    await person.ask('restore', { task: 'a', snapshot: commit! }, { a: 'review/requested' });
    await person.ask('accept', { task: 'a' }, { a: 'accepted' });
    expect((await person.ask('pause', {}, { a: 'accepted' })).hold).toBe('paused');
    project.workflow(flow('Second'));
    let status = await person.run('needs-input');
    person.edit(status, '@integration', { 'review.txt': 'Looks good.\n' });
    status = await person.ask('accept', { task: '@integration' }, 'done');

    expect(taskIn(status, 'a').checks.map(({ outcome }) => outcome)).toEqual(['pass', 'pass']);
    const files = { 'up.txt': 'up\n', 'a.txt': 'a\n', 'review.txt': 'Looks good.\n' };
    expect(project.integrated(status)).toEqual(
      filesWith({ ...files, '.gitignore': '*.ignored\n' }, 'a'),
    );
  },
};

/** A person chooses the candidate whose list gives the next task its items. */
const choosing: Story = {
  finished: { list: 2, 'each[x2]': 1 },
  async tell(person, project) {
    project.workflow({
      tasks: [
        task('list', 'echo "x$PLAIT_CANDIDATE" > list.txt', { candidates: 2 }),
        task('each', 'echo item > "$PLAIT_ITEM.txt"', {
          dependencies: ['list'],
          forEach: { lines: 'list.txt' },
        }),
      ],
    });
    await person.run({ list: 'review/choose' });
    const status = await person.ask('choose', { task: 'list', candidate: 2 }, 'done');

    expect(project.integrated(status)).toEqual(
      filesWith({ 'list.txt': 'x2\n', 'x2.txt': 'item\n' }, 'list', 'each[x2]'),
    );
  },
};

/** The base branch moves. A conflict with it is given up, resolved, and opened again. */
const syncing: Story = {
  finished: { a: 2 },
  async tell(person, project) {
    project.workflow({ mergeConflictAgent: false, tasks: [task('a', 'echo a > a.txt')] });
    const { base } = await person.run('done');
    const resolve = async (text: string) => {
      person.edit(await person.expectRest('needs-input'), '@integration', { 'a.txt': text });
      await person.ask('finish', { task: '@integration', ...FINISH }, 'done');
    };

    person.commit({ 'a.txt': 'withdrawn\n' });
    person.edit(await person.ask('sync', {}, 'needs-input'), '@integration', { 'a.txt': 'half\n' });
    person.git('switch', '--quiet', '--create', 'other', base!);
    person.commit({ 'a.txt': 'mine\n' });
    await person.ask('sync', { onto: 'other', advance: true }, 'needs-input');
    await resolve('first try\n');
    await person.ask('redo', { task: '@integration' }, 'needs-input');
    await resolve('both\n');
    const status = await person.ask('sync', { task: 'a' }, 'done');

    expect(project.integrated(status)).toEqual(filesWith({ 'a.txt': 'a\n' }, 'a'));
    const { snapshots } = status.integration;
    expect(snapshots.map((ref) => project.filesAt(ref)['a.txt'])).toEqual(
      expect.arrayContaining(['half\n', 'first try\n']),
    );
  },
};

/** A task and the whole run land in each way, through a hook, and are taken back. */
const landing: Story = {
  movesBranch: true,
  finished: { a: 1, b: 1 },
  async tell(person, project) {
    project.workflow({
      finalCheck: 'test -f a.txt',
      tasks: [task('a', 'echo a > a.txt'), task('b', 'echo b > b.txt', { dependencies: ['a'] })],
    });
    const { base, runNumber } = await person.run('done');
    setHook(project, 'commit-msg', 'sleep 0.1');
    const undo = async () => {
      await person.ask('undoLanding', {}, 'done');
      expect(project.git('rev-parse', 'HEAD')).toBe(base);
    };

    await person.ask('land', { ...MERGE, squash: true, tasks: ['a'] }, 'done');
    expect(subjectsSince(project, base!)).toEqual([`Land a of flow (run ${runNumber})`]);
    expect(project.filesAt('HEAD')).toEqual(filesWith({ 'a.txt': 'a\n' }, 'a'));
    await undo();
    await person.ask('land', MERGE, 'landed');
    expect(project.git('rev-parse', 'HEAD^')).toBe(base);
    await undo();
    await person.ask('land', { ...MERGE, linear: true }, 'landed');

    expect(subjectsSince(project, base!)).toEqual(['a', 'b']);
    expect(project.filesAt('HEAD')).toEqual(
      filesWith({ 'a.txt': 'a\n', 'b.txt': 'b\n' }, 'a', 'b'),
    );
  },
};

/** A task is published, and the run is discarded while another has a person's edit. */
const publishing: Story = {
  finished: { a: 1, b: 1 },
  async tell(person, project) {
    const { remote } = addRemote(project);
    project.workflow({
      tasks: [
        task('a', 'echo a > a.txt'),
        task('b', 'true', { dependencies: ['a'], review: true }),
      ],
    });
    person.edit(await person.run({ b: 'review/requested' }), 'b', { 'mine.txt': 'mine\n' });
    const order = { task: 'a', branch: 'topic', push: true, pr: false };
    const { published } = taskIn(await person.ask('publish', order, 'needs-input'), 'a');
    const { snapshots } = taskIn(await person.ask('discard', {}, 'discarded'), 'b');

    expect(published).toMatchObject({ remote: 'origin', commit: remote.git('rev-parse', 'topic') });
    expect(remote.filesAt('topic')).toEqual(filesWith({ 'a.txt': 'a\n' }, 'a'));
    expect(snapshots.map((ref) => project.filesAt(ref)['mine.txt'])).toContain('mine\n');
    expect(project.git('branch', '--format=%(refname:short)')).toBe('main\ntopic');
  },
};

/** A board's task lands, is reverted and reopened, and is done again. */
const board: Story = {
  workflow: 'board',
  movesBranch: true,
  files: { '.gitignore': '.tasks\n', ...commandTask(1, [], { run: traced('echo 1 > 1.txt') }) },
  finished: { 1: 2 },
  async tell(person, project) {
    const stored = () => JSON.parse(project.read('.tasks/task_1.json'));
    const { commit } = taskIn(await person.run('done'), '1');
    expect(stored()).toMatchObject({ status: 'completed', commit });
    await person.ask('land', { ...MERGE, squash: true, tasks: ['1'] }, { 1: 'accepted' });
    person.git('revert', '--no-edit', 'HEAD');
    await project.json(0, 'board', 'reopen', '1');
    const again = taskIn(await person.run('done'), '1');
    await person.ask('land', MERGE, 'landed');

    expect(stored()).toMatchObject({ status: 'completed', commit: again.commit });
    expect(project.filesAt('HEAD')).toEqual(
      filesWith({ '.gitignore': '.tasks\n', '1.txt': '1\n' }, '1'),
    );
  },
};

/** A command and its check run in a container, of which none may be left. */
const container: Story = {
  finished: { a: 1 },
  async tell(person, project) {
    const runsOn = { container: { ...simulateEngine(project).container, passEnv: ['NOTES'] } };
    const check = 'echo check > check.junk; test -f a.txt';
    project.workflow({ tasks: [task('a', 'echo a > a.txt', { runsOn, check })] });
    const status = await person.run('done');
    await person.runner.shutDown();

    expect(project.integrated(status)).toEqual(filesWith({ 'a.txt': 'a\n' }, 'a'));
    expect(readdirSync(join(project.root, 'engine', 'containers'))).toEqual(['.keep']);
  },
};

export const COMMAND_STORIES = {
  joining,
  deciding,
  choosing,
  syncing,
  landing,
  publishing,
  board,
  container,
};
