import { execFile } from 'node:child_process';
import { cpSync, readdirSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { projectRoot } from '../../scripts/tools/paths';
import { useBuiltProject, writer, type Project } from '../support/project';

const exec = promisify(execFile);
const NOT_SOURCE = /^(\.git|\.vscode-test|node_modules|dist|test|.*\.(vsix|tgz))$/;

/** A repository of Plait's sources as they are now, with nothing installed or built. */
function freshClone(project: Project) {
  const clone = project.at(join(project.root, 'plait'));
  const filter = (path: string) => path === projectRoot || !NOT_SOURCE.test(basename(path));
  cpSync(projectRoot, clone.path, { recursive: true, filter });
  clone.git('init', '--quiet');
  clone.commit();
  return clone.path;
}

async function installAndRun(project: Project, source: string) {
  const prefix = join(project.root, 'global');
  const options = ['--global', '--prefer-offline', `--prefix=${prefix}`];
  await exec('npm', ['install', ...options, source], { cwd: project.root });
  const cli = join(prefix, 'bin', 'plait');
  const { stdout } = await exec(process.execPath, [cli, 'run', 'flow', '--json'], {
    cwd: project.path,
    env: project.env,
  });
  expect(project.integrated(JSON.parse(stdout))).toHaveProperty(['a.txt'], 'a\n');
}

test('the command line installs from a packed tarball, and runs a workflow', async () => {
  const project = useBuiltProject({ tasks: [writer('a')] });
  const clone = freshClone(project);
  symlinkSync(join(projectRoot, 'node_modules'), join(clone, 'node_modules'));
  await exec('npm', ['pack'], { cwd: clone });
  await installAndRun(
    project,
    join(
      clone,
      readdirSync(clone).find((it) => it.endsWith('.tgz'))!,
    ),
  );
});

test('the command line installs from a git URL, and runs a workflow', async () => {
  const project = useBuiltProject({ tasks: [writer('a')] });
  await installAndRun(project, `git+${pathToFileURL(freshClone(project)).href}`);
}, 600_000);
