import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { TEST_IMAGES } from '../../scripts/tools/test-images';
import type { DoctorReport } from '../../src/protocol/replies';
import { containersOf, logOf, placesOf, podman, untilWaiting, WAIT } from '../support/containers';
import { statesOf, taskIn, useProject } from '../support/project';

const inContainer = (more: object = {}) => ({
  container: { image: TEST_IMAGES.standard, ...more },
});
const defaults = { runsOn: inContainer() };

test('a graph mixes containers with this machine, and leaves none', async () => {
  const project = useProject({
    defaults,
    finalCheck: 'test "$(id -un)" = dev && test -e here.txt',
    workspace: { setup: 'echo "$(id -un)" > setup.txt' },
    tasks: [
      {
        id: 'there',
        run: 'cp setup.txt there.txt; git add there.txt; git commit -qm "Say who I am"',
        check: 'grep dev there.txt',
      },
      {
        id: 'here',
        dependencies: ['there'],
        runsOn: 'local',
        run: 'cat there.txt setup.txt > here.txt',
      },
    ],
  });

  const status = await project.run();

  expect(status.tasks.map(({ runsOn }) => runsOn)).toEqual(['container', 'local']);
  expect(project.integrated(status)).toEqual({
    'README.md': 'A project.\n',
    'there.txt': 'dev\n',
    'here.txt': 'dev\nroot\n',
  });
  expect(project.git('log', '-1', '--format=%B', taskIn(status, 'there').commit!)).toContain(
    'Say who I am',
  );
  await expect.poll(() => containersOf(project)).toEqual([]);
});

test('a container gets what it is meant to, and nothing else of this machine', async () => {
  const project = useProject(
    {
      defaults: {
        runsOn: inContainer({ passEnv: ['TOKEN', 'UNSET'], user: '4321', memory: '1Gi' }),
      },
      workspace: { copy: ['wanted.env'] },
      tasks: [
        {
          id: 'look',
          env: { OWN: 'own-value' },
          run: `env > env.txt; ls -A > files.txt; git cat-file --batch-all-objects --batch > objects.txt; git for-each-ref --format='%(refname)' refs/heads > refs.txt; touch ~/writable; ${WAIT}`,
        },
      ],
    },
    { '.gitignore': '*.env\n' },
  );
  project.git('switch', '--quiet', '--create', 'private');
  project.write({ 'plan.txt': 'the other branch\n' });
  project.git('add', 'plan.txt');
  project.git('commit', '--quiet', '--message', 'Plan');
  project.git('switch', '--quiet', 'main');
  project.write({ 'wanted.env': 'yes\n', 'other.env': 'no\n', 'CLAUDE.local.md': 'mine\n' });
  Object.assign(project.env, {
    TOKEN: 'passed-value',
    OTHER: 'other-value',
    HTTPS_PROXY: 'http://user:proxy-value@127.0.0.1:1',
  });

  await project.run(0, '--detach');
  const name = await untilWaiting(project, 'look');
  const description = podman('inspect', name);
  const commandLines = execFileSync('ps', ['-e', '-ww', '-o', 'args'], { encoding: 'utf8' });
  podman('exec', name, 'touch', '/tmp/go');
  const files = project.integrated(await project.json(0, 'wait', 'flow'));

  expect(JSON.parse(description)[0]).toMatchObject({ Mounts: [], Config: { User: '4321' } });
  expect(files['env.txt']!.match(/\w+-value/g)?.sort()).toEqual(['own-value', 'passed-value']);
  expect(files['env.txt']).not.toContain(project.root);
  expect(files['files.txt']).toBe('.git\n.gitignore\nenv.txt\nfiles.txt\nwanted.env\n');
  expect(files['objects.txt']).not.toContain('the other branch');
  expect(files['refs.txt']).toBe('refs/heads/plait/flow/1/task/look\n');
  expect(await logOf(project, 'look')).toContain('`passEnv` names UNSET, which you have not set.');
  expect(
    description + commandLines + project.read('.git/plait/runs/flow/1/journal.jsonl'),
  ).not.toMatch(/(passed|own)-value/);
});

test('files come back as they were written', async () => {
  const run = [
    'cp large.bin copy.bin; rm gone.txt; rm -r folder; echo file > folder; rm file; mkdir file; echo inner > file/inner',
    'ln -s /etc/passwd link; chmod +x script; echo forced > forced.log; git add --force forced.log; echo ignored > other.log',
    String.raw`echo odd > "$(printf 'caf\351 \n-x')"; echo mine > personal.txt`,
  ].join('; ');
  const project = useProject(
    { defaults, tasks: [{ id: 'write', run }] },
    {
      'large.bin': randomBytes(20 * 2 ** 20),
      'gone.txt': '',
      'folder/a': '',
      file: '',
      script: '',
      '.gitignore': '*.log\n',
    },
  );
  project.at(project.home).write({ '.config/git/ignore': 'personal.txt\n' });

  const { commit, warnings } = taskIn(await project.run(), 'write');

  expect(
    project.git('ls-tree', '-r', '--format=%(objectmode) %(path)', commit!).split('\n'),
  ).toEqual([
    '100644 .gitignore',
    String.raw`100644 "caf\351 \n-x"`,
    '100644 copy.bin',
    '100644 file/inner',
    '100644 folder',
    '100644 forced.log',
    '100644 large.bin',
    '120000 link',
    '100755 script',
  ]);
  expect(project.git('rev-parse', `${commit}:copy.bin`)).toBe(
    project.git('rev-parse', 'HEAD:large.bin'),
  );
  expect(warnings).toMatchObject([{ code: 'ignored-files', paths: ['other.log', 'personal.txt'] }]);
});

test('edits by hand in review reach a new container, and the result', async () => {
  const withCheck = (check: string) => ({
    defaults,
    workspace: { setup: 'cp README.md /tmp/installed' },
    tasks: [{ id: 'a', run: 'echo task > a.txt; ln -s a.txt link', review: true, check }],
  });
  const project = useProject(withCheck('true'));
  const { worktree } = taskIn(await project.run(3), 'a');
  await expect.poll(() => containersOf(project)).toEqual([]);
  expect(readlinkSync(join(worktree!, 'link'))).toBe('a.txt');

  project.at(worktree!).write({ 'a.txt': 'person\n', 'README.md': 'Edited.\n' });
  project.workflow(withCheck('cat a.txt /tmp/installed; git status --short | wc -l; id -un'));
  await project.run(3);
  project.at(worktree!).write({ 'b.txt': 'review\n' });
  const status = await project.decide(0, 'accept', 'a');

  expect(project.integrated(status)).toMatchObject({ 'a.txt': 'person\n', 'b.txt': 'review\n' });
  expect(await logOf(project, 'a')).toContain('person\nEdited.\n0\ndev');
});

test('an edit by hand that the task overwrites is saved, and others stay', async () => {
  const project = useProject({
    defaults,
    tasks: [{ id: 'a', run: `${WAIT}; echo task | tee both.txt notes`, check: 'test -e own.txt' }],
  });
  await project.run(0, '--detach');
  const name = await untilWaiting(project, 'a');
  project
    .at(taskIn(await project.status(), 'a').worktree!)
    .write({ 'both.txt': 'person\n', 'notes/mine': '', 'own.txt': 'person\n' });

  podman('exec', name, 'touch', '/tmp/go');
  const status = await project.json(0, 'wait', 'flow');

  expect(project.integrated(status)).toMatchObject({ 'both.txt': 'task\n', 'own.txt': 'person\n' });
  const [warning] = taskIn(status, 'a').warnings;
  expect(warning).toMatchObject({ code: 'edit-overwritten', paths: ['notes/mine', 'both.txt'] });
  expect(project.filesAt(/refs\/\S+\w/.exec(warning!.message)![0])['both.txt']).toBe('person\n');
});

test('what a task leaves in a stash, a branch or a repository of its own is saved', async () => {
  const project = useProject({
    defaults,
    tasks: [
      {
        id: 'aside',
        run: 'echo stashed > README.md; echo new > new.txt; git stash -qu; git switch -qc side; echo side > side.txt; git add .; git commit -qm Side; git switch -q -; touch a',
      },
      { id: 'nested', run: 'git init -q inner; echo inner > inner/file.txt; touch b' },
    ],
  });

  const status = await project.run(1);

  expect(statesOf(status)).toEqual({ aside: 'accepted', nested: 'failed/workspace' });
  const saved = (task: string) =>
    project
      .git('for-each-ref', '--format=%(refname)', `refs/plait/snapshots/flow/1/${task}`)
      .split('\n')
      .map((ref) => project.filesAt(ref));
  expect(saved('aside')).toContainEqual({ 'README.md': 'stashed\n', 'new.txt': 'new\n' });
  expect(saved('aside')).toContainEqual({ 'README.md': 'A project.\n', 'side.txt': 'side\n' });
  expect(saved('nested')).toEqual([
    { 'README.md': 'A project.\n', b: '', 'inner/file.txt': 'inner\n' },
  ]);
  expect(taskIn(status, 'nested').message).toMatch(
    /repository of its own.*inner.*refs\/plait\/snapshots/,
  );
  expect(project.git('branch', '--list', 'side') + project.git('stash', 'list')).toBe('');
  expect(taskIn(status, 'aside').warnings).toMatchObject([{ code: 'saved-aside' }]);
  expect(statesOf(await project.run(3)).nested).toBe('review/left-in-container');
});

test('a change to a file of Git LFS, of which the task saw only the pointer, waits for a person', async () => {
  const project = useProject({
    defaults,
    tasks: [
      { id: 'old', run: 'echo more >> old.bin' },
      { id: 'new', run: 'echo fresh > new.bin' },
    ],
  });
  project.git('lfs', 'install', '--local');
  project.commit({ '.gitattributes': '*.bin filter=lfs -text\n', 'old.bin': 'content\n' });

  const status = await project.run(3);

  expect(statesOf(status)).toEqual({ old: 'review/left-in-container', new: 'accepted' });
  expect(project.filesAt(taskIn(status, 'new').commit!)['new.bin']).toMatch(
    /^version .*\nsize 6\n$/s,
  );
});

test('captures follow a task through new ignore rules, line endings and garbage collection', async () => {
  const first = String.raw`touch kept.out junk.out; git add kept.out; printf 'a\r\n' > x.bat`;
  const then = String.raw`git gc -q --prune=now; echo '*.out' > .gitignore; printf 'b\r\n' > x.bat; rm -rf /tmp/*`;
  const project = useProject({ defaults, tasks: [{ id: 'a', run: `${first}; ${WAIT}; ${then}` }] });
  project.git('config', 'core.autocrlf', 'input');
  project.env.PLAIT_CAPTURE_SECONDS = '0.3';
  await project.run(0, '--detach');
  const name = await untilWaiting(project, 'a');
  const { worktree } = taskIn(await project.status(), 'a');
  await expect.poll(() => existsSync(join(worktree!, 'x.bat'))).toBe(true);
  project.git('gc', '--quiet', '--prune=now');

  podman('exec', name, 'touch', '/tmp/go');
  const status = await project.json(0, 'wait', 'flow');

  expect(project.integrated(status)).toEqual({
    '.gitignore': '*.out\n',
    'README.md': 'A project.\n',
    'kept.out': '',
    'x.bat': 'b\n',
  });
  expect(taskIn(status, 'a').warnings).toMatchObject([{ code: 'ignored-files' }]);
});

test('submodules and a shallow history are there', async () => {
  const project = useProject({
    defaults,
    tasks: [{ id: 'a', run: 'cp library/README.md a.txt; git log --format=%s >> a.txt' }],
  });
  project.git('-c', 'protocol.file.allow=always', 'submodule', 'add', project.path, 'library');
  project.git('commit', '--quiet', '--message', 'Add a library');
  project.write({ '.git/shallow': `${project.git('rev-parse', 'HEAD')}\n` });

  expect(project.integrated(await project.run())['a.txt']).toBe('A project.\nAdd a library\n');
});

describe('a container serves the next task', () => {
  const second = (more: object) => ({ id: 'second', dependencies: ['first'], ...more });

  test('with no trace of the one before', async () => {
    const first = [
      'echo kept > kept.txt; echo trace-1 | tee ~/trace /tmp/trace trace.log ../trace',
      'echo trace-2 | git hash-object -w --stdin; git branch trace-3; git config alias.trace-4 log',
      'git commit -q --allow-empty -m trace-5; git reset -q HEAD~; setsid sleep 999 &',
    ].join('; ');
    const look =
      'ls -a ~ /tmp . ..; env; ps; git config --list; git for-each-ref; git reflog; git cat-file --batch-all-objects --batch';
    const project = useProject(
      {
        defaults,
        tasks: [
          { id: 'first', env: { NAME: 'trace-6' }, run: first },
          second({ run: `{ ${look}; } > /tmp/seen; git fsck; cp /tmp/seen seen.txt` }),
        ],
      },
      { '.gitignore': '*.log\n' },
    );

    const seen = project.integrated(await project.run())['seen.txt']!;

    expect(await placesOf(project, 'second')).toEqual(await placesOf(project, 'first'));
    expect(seen).toContain('kept.txt');
    expect(seen.replace(/^.*git commit.*$/gm, '')).not.toMatch(/trace|sleep 999/);
  });

  test.for([
    ['has changed a file of the image', { user: 'root' }, 'echo more >> /etc/group'],
    ['has removed one', { user: 'root' }, 'rm /bin/vi'],
    [
      'has told git to write files otherwise',
      {},
      'echo "* eol=crlf" >> $(git rev-parse --git-path info/attributes)',
    ],
    ['has left shared memory', {}, 'touch /dev/shm/left'],
  ] as const)('not if that one %s', async ([, settings, run]) => {
    const project = useProject({
      defaults: { runsOn: inContainer(settings) },
      tasks: [{ id: 'first', run }, second({ run: 'true' })],
    });

    await project.run();

    expect(await placesOf(project, 'second')).not.toEqual(await placesOf(project, 'first'));
  });

  test('not if it holds a result that the task does not depend on', async () => {
    const project = useProject({
      defaults,
      maxConcurrency: 1,
      tasks: [
        { id: 'first', run: 'echo hidden > a.txt' },
        second({ run: 'touch b.txt' }),
        { id: 'wait', dependencies: ['second'], run: 'true', review: true },
      ],
    });
    await project.run(3);
    project.workflow({
      defaults,
      tasks: [
        { id: 'first', run: 'echo hidden > a.txt' },
        second({ run: 'touch b.txt' }),
        { id: 'apart', run: 'git cat-file --batch-all-objects --batch > seen.txt' },
      ],
    });

    expect(project.integrated(await project.run())['seen.txt']).not.toContain('hidden');
  });
});

test('what is missing shows as the cause, in `doctor` too, and nothing runs here instead', async () => {
  const task = (id: string, settings: object) => ({
    id,
    runsOn: inContainer(settings),
    run: 'touch "$NOTES/ran"',
  });
  const project = useProject({
    tasks: [
      task('image', { image: 'localhost/nowhere:1' }),
      task('node', { image: TEST_IMAGES.bare }),
      task('git', { image: TEST_IMAGES.noGit }),
      task('engine', { engine: 'docker' }),
      {
        id: 'agent',
        runsOn: inContainer({ passEnv: ['UNSET'] }),
        agent: 'claude',
        prompt: 'Work.',
      },
    ],
  });
  const causes = [
    /^No container of localhost.nowhere:1 .* failed: (Trying|Error)/,
    /cannot run in .*`?node`?.* not found/,
    /Git was not found/,
    /docker is not on the PATH/,
  ];

  const { tasks } = await project.run(1);
  const { runsOn, ok } = await project.json<DoctorReport>(0, 'doctor');

  expect(tasks.map(({ message }) => message)).toEqual(
    [...causes, /Claude Code .* was not found in the image/].map((it) => expect.stringMatching(it)),
  );
  expect(runsOn.map(({ problem }) => problem)).toEqual([
    ...causes.map((it) => expect.stringMatching(it)),
    null,
  ]);
  expect(runsOn.at(-1)).toMatchObject({
    workflows: ['flow'],
    node: process.versions.node,
    agents: [],
    unset: ['UNSET'],
  });
  expect(ok).toBe(false);
  expect(existsSync(join(project.notesFolder, 'ran'))).toBe(false);
  await expect.poll(() => containersOf(project)).toEqual([]);
});
