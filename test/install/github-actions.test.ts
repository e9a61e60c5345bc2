import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scripts } from '../../package.json';
import { installFromConda } from '../../scripts/tools/conda';
import { projectRoot } from '../../scripts/tools/paths';

const workflow = readFileSync(join(projectRoot, '.github/workflows/test.yml'), 'utf8');

test('actionlint accepts the workflow, and would notice a mistake in it', async () => {
  const actionlint = join(await installFromConda(['actionlint=1.7.12']), 'bin', 'actionlint');
  const lint = (input: string) => spawnSync(actionlint, ['-'], { input, encoding: 'utf8' });

  expect(lint(workflow)).toMatchObject({ status: 0, stdout: '' });
  expect(lint(workflow.replace('matrix.os', 'matrix.system')).status).toBe(1);
});

test('the workflow runs only scripts that exist', () => {
  const used = workflow.match(/(?<=run: npm run )\S+/g)!;
  expect(Object.keys(scripts)).toEqual(expect.arrayContaining(used));
});
