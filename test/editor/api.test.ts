import { spawnSync } from 'node:child_process';
import { mkdtemp, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runTests } from '@vscode/test-electron';
import * as esbuild from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { commitAsNewRepository, writeFiles } from '../../scripts/tools/new-repository';
import { distFolder, projectRoot } from '../../scripts/tools/paths';

const WORKFLOWS = {
  'chain.yaml': `tasks:
  - { id: a, run: echo made a | tee a.txt }
  - { id: b, dependencies: [a], run: cp a.txt b.txt }
`,
  'ask.yaml': 'tasks: [{ id: listen, run: read word; echo heard $word }]',
  'failing.yaml': 'tasks: [{ id: a, run: exit 7 }]',
  'broken.yaml': 'tasks: [{ id: a, dependencies: [nobody], run: echo }]',
  'gated.yaml': 'tasks: [{ id: a, run: echo a > a.txt, review: true }]',
};

test('the API suite passes in the extension host', async () => {
  const scratch = await realpath(await mkdtemp(join(tmpdir(), 'plait-')));
  const folder = join(scratch, 'project');
  const env = { HOME: scratch, PLAIT_HOME: join(scratch, 'data'), PATH: process.env.PATH! };
  onTestFinished(async () => {
    spawnSync(process.execPath, [join(distFolder, 'cli.js'), 'shutdown'], { cwd: folder, env });
    await rm(scratch, { recursive: true, force: true, maxRetries: 10 });
  });
  await writeFiles(join(folder, '.plait', 'workflows'), WORKFLOWS);
  commitAsNewRepository(folder, env);

  const suite = join(scratch, 'suite.js');
  await esbuild.build({
    entryPoints: [join(__dirname, 'api', 'suite.ts')],
    outfile: suite,
    bundle: true,
    platform: 'node',
    external: ['vscode'],
  });
  const launcher = join(scratch, 'code.js');
  const tsx = JSON.stringify(join(projectRoot, 'node_modules', 'tsx', 'dist', 'cjs', 'index.cjs'));
  const source = JSON.stringify(join(__dirname, 'api', 'launcher.ts'));
  await writeFile(launcher, `#!/usr/bin/env node\nrequire(${tsx});\nrequire(${source});\n`, {
    mode: 0o755,
  });

  await runTests({
    vscodeExecutablePath: launcher,
    extensionDevelopmentPath: projectRoot,
    extensionTestsPath: suite,
    extensionTestsEnv: { PLAIT_TEST_ENVIRONMENT: JSON.stringify(env) },
    launchArgs: [folder],
  });

  const results = Object.entries(JSON.parse(await readFile(join(scratch, 'results.json'), 'utf8')));
  expect(results.length).toBeGreaterThan(0);
  expect(results.filter(([, result]) => result !== 'passed')).toEqual([]);
});
