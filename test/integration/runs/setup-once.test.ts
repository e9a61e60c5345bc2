import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { note, taskIn, useProject, type Project } from '../../support/project';

const FILES = {
  lock: 'one\n',
  'app/lock': 'one\n',
  'patches/a.patch': 'a\n',
  'source.txt': 'source\n',
  '.gitignore': 'node_modules/\ntarget/\n*.local\n',
};
const INSTALL = `${note('setup')}; rm -rf node_modules; mkdir -p node_modules/a/lib; cat lock > node_modules/a/lib/index.js`;
const IS_INSTALLED = `test "$(find node_modules/[a-z]* -type f)" = node_modules/a/lib/index.js; cmp lock node_modules/a/lib/index.js`;
const WORKSPACE = { setup: INSTALL, setupInputs: ['lock'], keep: ['node_modules'] };
const FILL_CACHE = `${note('setup')}; mkdir -p node_modules/.cache; echo a > node_modules/.cache/a`;
const IS_CACHED = 'grep -q a node_modules/.cache/a';
const CACHING = { setup: `${FILL_CACHE}; echo > node_modules/index.js` };

/** Tasks `t0`, `t1`… that run one after the other. */
function chain(workspace: object, ...tasks: (string | object)[]) {
  return {
    workspace: { ...WORKSPACE, ...workspace },
    tasks: tasks.map((task, i) => {
      const { run = 'true', ...more } = typeof task === 'string' ? { run: task } : task;
      const dependencies = i === 0 ? [] : [`t${i - 1}`];
      return { id: `t${i}`, dependencies, run: `set -e; ${run}; echo > t${i}.txt`, ...more };
    }),
  };
}

const logOf = async (project: Project, task: string) =>
  (await project.plait('logs', 'flow', task)).stdout;

test('setup runs once for a chain and its final check, and each task starts from its baseline', async () => {
  const litter = 'mkdir -p empty node_modules/.cache; echo > node_modules/.cache/x; echo > x.local';
  const isClean = `${IS_INSTALLED}; test "$(git clean -ndx)" = "Would remove node_modules/"; test -z "$(git status --porcelain)"`;
  const flow = chain({}, `echo more >> source.txt; ${litter}`, isClean, isClean);
  const project = useProject({ ...flow, finalCheck: IS_INSTALLED }, FILES);

  await project.run();

  expect(project.notes()).toEqual(['setup']);
  expect(await logOf(project, 't1')).toContain(
    'Setup is skipped: it has passed in this worktree on the same app/lock, lock.',
  );
});

test.each([
  ['an input', 'echo two > lock', 'lock has changed'],
  ['an input in a folder', 'echo two > app/lock', 'app/lock has changed'],
  ['a folder of inputs', 'echo b > patches/b.patch', 'patches/b.patch has changed'],
  ['an input that was missing', 'echo > new.toml', 'new.toml has changed'],
  ['the packages, by adding one', 'mkdir node_modules/b; echo > node_modules/b/x', 'node_modules/'],
  ['an input, by deleting it', 'rm app/lock', 'app/lock has changed'],
  ['the packages, by removing them', 'rm -rf node_modules', 'node_modules/ has changed'],
  ['a kept file, but not its size', 'echo two > node_modules/a/lib/index.js', 'node_modules/'],
  ['another kept path', 'mkdir app/node_modules', 'app/node_modules/ has changed'],
])('setup runs once more after a task has changed %s', async (_, change, why) => {
  const setupInputs = ['lock', 'patches/', '*.toml'];
  const project = useProject(chain({ setupInputs }, change, IS_INSTALLED, IS_INSTALLED), FILES);

  await project.run();

  expect(project.notes()).toEqual(['setup', 'setup']);
  expect(await logOf(project, 't1')).toContain(`Setup runs: ${why}`);
});

test.each([
  ['without setupInputs', 2, chain({ setupInputs: [] }, 'true', IS_INSTALLED)],
  ['without keep', 2, chain({ keep: [] }, 'true', IS_INSTALLED)],
  ['without keep, if it writes no file', 1, chain({ setup: note('setup'), keep: [] }, ':', ':')],
  ['beside a cache that it filled', 1, chain(CACHING, 'echo > node_modules/.cache/b', IS_CACHED)],
  ['if that cache is removed', 2, chain(CACHING, 'rm -r node_modules/.cache', IS_CACHED)],
  ['if that cache is edited', 2, chain(CACHING, 'echo b > node_modules/.cache/a', IS_CACHED)],
  ['if that cache is not kept', 2, chain({ setup: FILL_CACHE, keep: [] }, 'true', IS_CACHED)],
  ['after a check that changed it', 2, chain({}, { check: 'rm -r node_modules/a' }, IS_INSTALLED)],
  ['after a check that changed an input', 1, chain({}, { check: 'echo > lock' }, IS_INSTALLED)],
  ['with another env', 2, chain({}, { env: { A: '1' } }, { env: { A: '1' } }, { env: { A: '2' } })],
  [
    'after a kept file got a hard link',
    1,
    chain(
      { setup: `${INSTALL}; ln node_modules/a/lib/index.js "$NOTES/store"` },
      'ln "$NOTES/store" "$NOTES/elsewhere"',
      IS_INSTALLED,
    ),
  ],
  [
    'after builds into a kept cache folder',
    2,
    chain(
      { keep: ['node_modules', 'target'] },
      'mkdir target; echo > target/CACHEDIR.TAG',
      'echo > target/a; echo two > lock',
      'echo > target/b',
      'test -e target/a',
    ),
  ],
  [
    'after such builds with another env',
    2,
    chain(
      { keep: ['node_modules', 'target'] },
      'mkdir target; echo > target/CACHEDIR.TAG',
      { run: 'echo > target/a', env: { A: '1' } },
      { run: 'test -e target/a', env: { A: '1' } },
    ),
  ],
])('%s, setup runs %i times', async (_, times, flow) => {
  const project = useProject(flow, FILES);
  await project.run();
  expect(project.notes()).toHaveLength(times);
});

test.each([
  ['made.local', 'echo > made.local', 'test -e made.local'],
  ['made.txt', 'echo > made.txt', 'test -e made.txt'],
  ['source.txt', 'echo made > source.txt', 'grep -q made source.txt'],
  ['tmp/', 'mkdir tmp', 'test -d tmp'],
  ['my.local', 'echo made >> my.local', 'grep -q made my.local'],
  ["git's config", 'git config my.key made', 'git config my.key'],
])('a setup that also changes %s runs for every task', async (name, write, isThere) => {
  const workspace = { setup: `${INSTALL}; ${write}`, copy: ['my.local'] };
  const project = useProject(chain(workspace, isThere, isThere), FILES);
  project.write({ 'my.local': 'mine\n' });

  await project.run();

  expect(await logOf(project, 't1')).toContain(`Setup runs: it changes ${name}, and only`);
});

test('a setup that writes in a submodule runs for every task', async () => {
  const project = useProject(undefined, FILES);
  project.git('-c', 'protocol.file.allow=always', 'submodule', 'add', project.path, 'library');
  project.commit();
  project.workflow(chain({}, 'true', 'true'));
  await project.run();
  expect(project.newNotes()).toHaveLength(1);

  const isThere = 'test -e library/made.local';
  project.workflow(chain({ setup: `${INSTALL}; echo > library/made.local` }, isThere, isThere));
  await project.run(0, '--fresh');
  expect(project.newNotes()).toHaveLength(2);
});

test('what a skipped setup did to its own inputs is done again, and enters no result', async () => {
  const workspace = {
    setup: `echo tidied >> lock; echo > new.toml; ${INSTALL}`,
    setupInputs: ['lock', '*.toml'],
  };
  const isThere = `${IS_INSTALLED}; test -e new.toml`;
  const project = useProject(chain(workspace, isThere, isThere, isThere), FILES);

  const status = await project.run();

  expect(project.notes()).toEqual(['setup']);
  expect(project.integrated(status).lock).toBe('one\n');
  expect(project.integrated(status)).not.toHaveProperty(['new.toml']);
  expect(taskIn(status, 't2').warnings).toMatchObject([{ code: 'setup-rewrote' }]);
});

test('an input may be copied in, or be a link', async () => {
  const flow = chain({ setupInputs: ['my.local', 'link'], copy: ['my.local'] }, 'true');
  const project = useProject(flow, FILES);
  symlinkSync('source.txt', join(project.path, 'link'));
  project.git('add', 'link');
  const setupsAfter = async (files: Record<string, string | null>) => {
    project.write(files);
    project.git('commit', '--all', '--allow-empty', '--message', 'Change');
    await project.run(0, '--fresh');
    return project.newNotes().length;
  };

  expect(await setupsAfter({ 'my.local': 'one\n' })).toBe(1);
  expect(await setupsAfter({ 'my.local': 'one\n' })).toBe(0);
  expect(await setupsAfter({ 'my.local': 'two\n' })).toBe(1);
  expect(await setupsAfter({ 'my.local': null })).toBe(1);
  expect(await setupsAfter({ 'source.txt': 'other\n' })).toBe(1);
});

test('a setup is remembered over a restart, until it is changed or another one fails', async () => {
  const project = useProject(undefined, FILES);
  const setupsWith = async (workspace: object, code = 0) => {
    project.workflow(chain(workspace, IS_INSTALLED));
    await project.run(code, '--fresh');
    return project.newNotes().length;
  };

  expect(await setupsWith({})).toBe(1);
  await project.plait('shutdown');
  expect(await setupsWith({})).toBe(0);
  expect(await setupsWith({ setup: 'false', setupInputs: [] }, 1)).toBe(0);
  expect(await setupsWith({})).toBe(1);
  expect(await setupsWith({ setup: `${INSTALL}; false` }, 1)).toBe(1);
  expect(await setupsWith({ setup: `${INSTALL}; false` }, 1)).toBe(1);
  expect(await setupsWith({ setup: `${INSTALL}; true` })).toBe(1);
});

test('a task gets the worktree that has been set up for its inputs, though another is nearer', async () => {
  const both = `${note()}; until [ "$(grep -c '^[ab]$' "$NOTES/notes")" = 2 ]; do sleep 0.05; done`;
  const project = useProject(undefined, FILES);
  project.workflow({
    workspace: WORKSPACE,
    tasks: [
      { id: 'bump', run: 'echo two > lock' },
      { id: 'a', dependencies: ['bump'], run: `${both}; touch 1 2 3 4` },
      { id: 'b', run: `${both}; echo > b.txt` },
    ],
  });
  await project.run();
  project.newNotes();

  project.commit({ lock: 'two\n' });
  project.workflow(chain({}, `${IS_INSTALLED}; ${note()}`));
  await project.run(0, '--fresh');

  expect(project.notes()).toEqual(['t0']);
});
