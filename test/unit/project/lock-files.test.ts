import { expect, test } from 'vitest';
import { findRepository } from '../../../src/git/repository';
import { createWorkflow, initProject } from '../../../src/project/init';
import { loadWorkflow } from '../../../src/project/load';
import { proposeSetup } from '../../../src/project/lock-files';
import { TEMPLATES } from '../../../src/workflow/templates';
import { useGitRepository } from '../../support/git-repository';

const empty = (...names: string[]) => Object.fromEntries(names.map((name) => [name, '']));

async function workspaceIn(file: string, checkout: string) {
  const { workflow, diagnostics } = await loadWorkflow(file, await findRepository(checkout));
  expect(diagnostics).toEqual([]);
  return workflow?.workspace;
}

test.each([
  [empty('README.md'), null, [], []],
  [empty('package-lock.json'), 'npm ci', ['package-lock.json'], ['node_modules']],
  [
    empty('pnpm-lock.yaml', 'package-lock.json', 'package.json', 'db/a.prisma', '.husky/pre-push'),
    'pnpm install --frozen-lockfile',
    ['pnpm-lock.yaml', 'package.json', '*.prisma'],
    ['node_modules', '.husky/_'],
  ],
  [empty('yarn.lock'), 'yarn install --frozen-lockfile', ['yarn.lock'], ['node_modules']],
  [
    { 'yarn.lock': '# Generated.\n\n__metadata:\n  version: 8\n' },
    'yarn install --immutable',
    ['yarn.lock'],
    ['node_modules', '.yarn', '.pnp.*'],
  ],
  [empty('go.sum', 'go.mod', 'tool/go.sum'), 'go mod download', ['go.sum', 'go.mod'], []],
  [
    empty('uv.lock', 'Cargo.lock', 'web/package-lock.json', 'examples/go.sum', '$(odd)/go.sum'),
    'npm ci --prefix web && uv sync --locked && cargo fetch --locked',
    ['package-lock.json', 'uv.lock', 'Cargo.lock'],
    ['node_modules', '.venv', 'target'],
  ],
  [{ 'package-lock.json': '', '.gitignore': 'package-lock.json\n' }, null, [], []],
])('among %j, init proposes %s', async (files, setup, setupInputs, keep) => {
  const { path } = useGitRepository(files);
  const { file } = await initProject(path, 'claude');
  expect(await workspaceIn(file, path)).toEqual({ setup, setupInputs, keep, copy: [] });
});

test('every template takes the proposal', async () => {
  const { path } = useGitRepository(empty('uv.lock'));
  const proposed = await proposeSetup(path);
  for (const [i, template] of TEMPLATES.entries()) {
    const file = await createWorkflow(path, `flow-${i}`, template.write('Go', 'docs', proposed));
    expect(await workspaceIn(file, path)).toMatchObject({ setup: 'uv sync --locked' });
  }
});
