import { spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { spawn as spawnPty } from 'node-pty';
import { expect, test } from 'vitest';
import { projectRoot } from '../../scripts/tools/paths';
import { note, useBuiltProject } from '../support/project';

const INSTALL = 'apt-get install --yes --no-install-recommends thing';

/** A program that installs `thing` as this user. Its `sudo` and `apt-get` only note their arguments. */
function setUp(uid: number) {
  const project = useBuiltProject();
  const bin = project.at(join(project.root, 'bin'));
  for (const name of ['sudo', 'apt-get']) {
    bin.write({ [name]: `#!/bin/sh\n${note(`${name} $*`)}\n` });
    chmodSync(join(bin.path, name), 0o755);
  }
  const program = join(project.root, 'install.cjs');
  const contents = `import { installFromDebian } from './scripts/tools/debian';
    process.getuid = () => ${uid};
    installFromDebian('thing', 'The tests need a thing.');`;
  buildSync({
    stdin: { contents, resolveDir: projectRoot },
    bundle: true,
    platform: 'node',
    outfile: program,
  });
  return { project, program, env: { PATH: bin.path, NOTES: project.notesFolder } };
}

test.each([
  ['y', 0, ['sudo apt-get update', `sudo ${INSTALL}`]],
  ['', 1, []],
])('sudo is explained and asked for first: answer "%s"', async (answer, code, calls) => {
  const { project, program, env } = setUp(1000);
  const pty = spawnPty(process.execPath, [program], { env });
  let screen = '';
  pty.onData((data) => (screen += data));
  const exited = new Promise((resolve) => pty.onExit(({ exitCode }) => resolve(exitCode)));
  await expect.poll(() => screen).toMatch(/need a thing[^]*sudo apt-get install[^]*\[y\/N\]/);
  expect(project.notes()).toEqual([]);

  pty.write(`${answer}\r`);

  expect(await exited).toBe(code);
  expect(project.notes()).toEqual(calls);
});

test('with no terminal to ask on, it gives the command and runs nothing', () => {
  const { project, program, env } = setUp(1000);
  const options = { env, detached: true, encoding: 'utf8' } as const;
  expect(spawnSync(process.execPath, [program], options)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`sudo ${INSTALL}`),
  });
  expect(project.notes()).toEqual([]);
});

test('root needs no sudo and is not asked', () => {
  const { project, program, env } = setUp(0);
  expect(spawnSync(process.execPath, [program], { env }).status).toBe(0);
  expect(project.notes()).toEqual(['apt-get update', INSTALL]);
});
