import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findRepository } from '../../../src/git/repository';
import { loadBoardSettings } from '../../../src/project/board-settings';
import { boardSettingsFile } from '../../../src/project/workflow-files';
import { loadWorkflow } from '../../../src/project/load';
import { useGitRepository, type GitRepository } from '../../support/git-repository';

/** Each problem as its code and the text that it marks. */
async function problemsOf(repository: GitRepository, workflow: object) {
  const text = JSON.stringify(workflow);
  const file = join(repository.path, '.plait/workflows/w.json');
  const { diagnostics } = await loadWorkflow(file, await findRepository(repository.path), { text });
  return diagnostics.map((it) => `${it.code} ${text.slice(it.column - 1, it.endColumn - 1)}`);
}

const SHARED = { executionMode: 'shared-workspace' };

function ignoringRepository() {
  const repository = useGitRepository({ 'tmp/tracked.md': '' });
  repository.commit({ '.gitignore': 'tmp/\ndist/\n*.log\n.env\nlogs/*\n!logs/*.md\n' });
  repository.write({ '.git/info/exclude': 'private.md\n', '.gitignore': 'uncommitted.md\n' });
  return repository;
}

test('ignored-output is for a path that no result could hold', async () => {
  const repository = ignoringRepository();
  const ignored = ['tmp/plan.md', 'dist', './a.log', 'private.md'];
  const outputs = [...ignored, 'tmp/tracked.md', 'tmp', 'logs', 'logs/a.md', 'uncommitted.md'];
  const tasks = [{ id: 'a', run: 'true', outputs }];

  expect(await problemsOf(repository, { tasks })).toEqual(
    ignored.map((path) => `ignored-output "${path}"`),
  );
  expect(await problemsOf(repository, { ...SHARED, tasks })).toEqual([]);
});

test('ignored-hand-off is for an ignored path that one task writes and a later one names', async () => {
  const repository = ignoringRepository();
  const pairs = [
    ['Read the code and write a plan to `tmp/1.json`.', 'Write the code described in tmp/1.json.'],
    ['計画をtmp/2.mdに書く', 'tmp/2.mdを読む'],
    ['Save the output as ./3.log', 'Fix what 3.log shows.'],
    // None of these is handed over, or else it arrives.
    ['Write docs/plan.md and tmp/tracked.md', 'Read docs/plan.md and tmp/tracked.md'],
    ['Write tests, then run dist/cli.js', 'Run dist/cli.js'],
    ['Do not write to dist/a.js', 'Look at dist/a.js'],
    ['Write to tmp/own.md', 'Write to tmp/own.md'],
    ['Add a key to .env', 'Read .env'],
    ['Write /tmp/a.md and https://a.test/tmp/a.md', 'Read /tmp/a.md and https://a.test/tmp/a.md'],
  ];
  const tasks = [
    ...pairs.flatMap(([first, second], n) => [
      { id: `w${n}`, prompt: first },
      { id: `r${n}`, prompt: second, needs: `w${n}` },
    ]),
    { id: 'command', run: 'make > 4.log' },
    { id: 'after', prompt: 'Read 4.log', needs: 'command' },
    { id: 'apart', prompt: 'Read tmp/own.md' },
  ];
  const workflow = { workspace: { copy: ['.env'] }, tasks };

  expect(await problemsOf(repository, workflow)).toEqual(
    ['tmp/1.json', 'tmp/2.md', './3.log', '4.log'].map((path) => `ignored-hand-off ${path}`),
  );
  expect(await problemsOf(repository, { ...SHARED, ...workflow })).toEqual([]);
});

test('checkout-path is for every text that leads into the checkout, however it is spelled', async () => {
  const repository = useGitRepository(undefined, 'my (app)');
  const { path, root } = repository;
  process.env.HOME = root;
  symlinkSync(path, join(root, 'link'));
  repository.write({ '.plait/workflows/p.md': `Edit ${path}/a.` });
  const spellings = [path, '~/my (app)', '$HOME/my (app)', `${root}/link`, '~/link'];
  const others = [`${path}-other`, `${path}.git`, `/mnt${path}`, root, '$PLAIT_REPO/a', '~/app'];
  const workflow = {
    defaults: { env: { A: `/usr/lib:${path}/src` } },
    workspace: { setup: `cp '${path}/a' .` },
    finalCheck: `cd ${path}`,
    tasks: [
      { id: 'command', run: `cc -I${path}`, check: [`ls ${path}`], env: { B: `file://${path}` } },
      ...[...spellings, ...others].map((it, id) => ({ id, prompt: `Work in ${it}.` })),
      { id: 'file', promptFile: 'p.md' },
    ],
  };

  expect(await problemsOf(repository, workflow)).toEqual(
    [...Array<string>(6).fill(path), ...spellings, '"p.md"'].map((it) => `checkout-path ${it}`),
  );
  expect(await problemsOf(repository, { ...SHARED, ...workflow })).toEqual([]);

  repository.write({ '.plait/board.yaml': `defaults: { check: ls ${path} }` });
  const { diagnostics } = await loadBoardSettings(boardSettingsFile(path));
  expect(diagnostics).toMatchObject([{ code: 'checkout-path', severity: 'warning' }]);
});

test('unmatched-setup-input is for a pattern that matches nothing a worktree would hold', async () => {
  const repository = useGitRepository({ 'package-lock.json': '', 'web/uv.lock': '' });
  repository.write({ 'yarn.lock': '' });
  const unmatched = ['package-lok.json', 'yarn.lock', '/uv.lock', '*.toml'];
  const matched = ['./package-lock.json', 'uv.lock', 'web/', '**/*.lock', '!x', '.npmrc', 'go.sum'];
  const workspace = { setup: 'true', setupInputs: [...unmatched, ...matched], copy: ['.npmrc'] };
  const tasks = [{ id: 'a', run: 'true', outputs: ['go.sum'] }];

  expect(await problemsOf(repository, { workspace, tasks })).toEqual(
    unmatched.map((pattern) => `unmatched-setup-input "${pattern}"`),
  );
});
