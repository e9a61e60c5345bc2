import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Preview } from '../../../src/protocol/replies';
import { note, useProject, waitFor, writer, type Project } from '../../support/project';
import { stateOfCheckout } from './untouched';

const files = { 'a.txt': 'old\n', 'b.txt': 'old\n', 'config/app': 'app\n', '.gitignore': '.env\n' };
const two = { tasks: [writer('a'), writer('b')] };

function setHook(project: Project, path: string, script: string) {
  project.write({ [path]: '' });
  rmSync(join(project.path, path));
  writeFileSync(join(project.path, path), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}

test('what is saved or staged while a hook runs and fails is kept, and the rest is taken back', async () => {
  const project = useProject(two, files);
  await project.run();
  setHook(project, '.git/hooks/pre-merge-commit', `${note('hook')}; ${waitFor('go')}; exit 1`);
  const landing = project.refusal(1, 'land', 'flow');
  await project.noted('hook');
  project.write({ 'a.txt': 'staged\n', 'config/app': 'staged\n' });
  project.git('add', 'a.txt', 'config/app');
  project.write({ 'a.txt': 'saved\n' });
  project.open('go');

  const { remedy } = await landing;
  expect(remedy).toMatch(/edited meanwhile.*: a\.txt\./);
  expect([project.read('a.txt'), project.read('b.txt')]).toEqual(['saved\n', 'old\n']);
  expect(project.git('diff', '--cached', '--name-only')).toBe('config/app');
  expect(project.filesAt(/refs\/plait\/snapshots\S*\w/.exec(remedy)![0])['a.txt']).toBe('staged\n');
});

test('land names all that is in the way, ignored and hidden too, and changes nothing', async () => {
  const run = 'rm -r config; ln -s elsewhere config; echo new > a.txt';
  const project = useProject({ tasks: [{ id: 'a', run }] }, files);
  await project.run();
  project.git('update-index', '--assume-unchanged', 'a.txt', 'b.txt');
  const mine = { 'a.txt': 'mine\n', 'b.txt': 'mine\n', 'config/.env': 'secret\n' };
  project.write(mine);

  expect(await project.refusal(1, 'land', 'flow')).toMatchObject({
    code: 'local-changes',
    message: expect.stringContaining(': a.txt, config/.env.'),
    remedy: expect.stringContaining('assume-unchanged'),
  });
  for (const [name, text] of Object.entries(mine)) expect(project.read(name)).toBe(text);

  project.write({ 'a.txt': 'old\n', 'config/.env': null });
  project.git('update-index', '--no-assume-unchanged', 'a.txt');
  await project.json(0, 'land', 'flow');
  expect([project.read('a.txt'), project.read('b.txt')]).toEqual(['new\n', 'mine\n']);
});

test.each([
  ['pre-merge-commit', []],
  ['pre-commit', ['--squash']],
])(
  'a landing that is ended during %s does not go through, though the hook would pass',
  async (hook, flags) => {
    const project = useProject(two, files);
    await project.run();
    const before = stateOfCheckout(project);
    // Shorter than the time that other git calls get to finish.
    setHook(project, `.git/hooks/${hook}`, `${note('hook')}; sleep 4`);
    const landing = project.plait('land', 'flow', ...flags);
    await project.noted('hook');
    await project.json(0, 'shutdown');

    expect((await landing).code).toBe(1);
    expect(stateOfCheckout(project)).toEqual(before);
    expect((await project.status()).state).toBe('done');
  },
);

test('a refused landing is taken out, though another git holds the index for a moment', async () => {
  const project = useProject(two, files);
  await project.run();
  const before = stateOfCheckout(project);
  const hold = 'touch .git/index.lock; (sleep 2; rm .git/index.lock) >/dev/null 2>&1 &';
  setHook(project, '.git/hooks/pre-merge-commit', `${hold} exit 1`);

  expect((await project.refusal(1, 'land', 'flow')).code).toBe('land-refused');
  expect(stateOfCheckout(project)).toEqual(before);
});

test('a refused landing leaves a sparse checkout sparse', async () => {
  const project = useProject(
    { tasks: [{ id: 'a', run: 'echo new | tee a.txt config/app config/new' }] },
    files,
  );
  project.commit();
  await project.run();
  project.git('sparse-checkout', 'set', '.plait');
  const before = stateOfCheckout(project);
  setHook(project, '.git/hooks/pre-merge-commit', 'exit 1');

  expect((await project.refusal(1, 'land', 'flow')).code).toBe('land-refused');
  expect(stateOfCheckout(project)).toEqual(before);
  expect(existsSync(join(project.path, 'config'))).toBe(false);
});

test('a new run says, once, that a merge skips the pre-commit hook', async () => {
  const project = useProject(two);
  const isWarned = async () =>
    (await project.json<Preview>(0, 'run', 'flow', '--dry-run', '--fresh')).warnings.length > 0;
  expect(await isWarned()).toBe(false);
  setHook(project, '.git/hooks/pre-commit', 'exit 0');
  expect((await project.plait('run', 'flow')).stderr).toMatch(
    /pre-commit hook.*land flow --squash/,
  );
  expect((await project.plait('run', 'flow')).stderr).toBe('');
  setHook(project, '.git/hooks/pre-merge-commit', 'exit 0');
  expect(await isWarned()).toBe(false);

  project.git('config', 'core.hooksPath', '.husky/_');
  for (const stub of ['h', 'pre-commit', 'pre-merge-commit'])
    setHook(project, `.husky/_/${stub}`, '');
  expect(await isWarned()).toBe(false);
  project.write({ '.husky/pre-commit': 'scan\n' });
  expect(await isWarned()).toBe(true);
});

test('a hook that is stopped can tidy up, and edits that it had put aside come back anyway', async () => {
  const project = useProject(two, files);
  await project.run();
  project.write({ 'config/app': 'mine\n' });
  const tidiesUp = `trap '${note('tidied')}; exit 1' INT`;
  setHook(
    project,
    '.git/hooks/pre-commit',
    `${tidiesUp}; git checkout config; ${note('hook')}; ${waitFor('go')}`,
  );
  const landing = project.refusal(1, 'land', 'flow', '--squash');
  await project.noted('hook');
  await project.json(0, 'stop', 'flow');

  expect((await landing).code).toBe('land-refused');
  expect(project.notes()).toContain('tidied');
  expect(project.read('config/app')).toBe('mine\n');
});

test('a squash that a hook has changed has landed, though it is stopped after the commit', async () => {
  const project = useProject(two, files);
  await project.run();
  setHook(project, '.git/hooks/pre-commit', 'echo formatted > a.txt; git add a.txt');
  setHook(project, '.git/hooks/post-commit', `${note('hook')}; ${waitFor('go')}`);
  const landing = project.json(0, 'land', 'flow', '--squash');
  await project.noted('hook');
  await project.json(0, 'stop', 'flow');

  expect((await landing).state).toBe('landed');
});

test('a merge that was left staged is named, with the way out', async () => {
  const project = useProject(two, files);
  project.git('merge', '--squash', (await project.run()).integration.branch!);

  expect((await project.refusal(1, 'land', 'flow')).remedy).toContain('git reset --merge');
  project.git('reset', '--merge');
  await project.json(0, 'land', 'flow');
});
