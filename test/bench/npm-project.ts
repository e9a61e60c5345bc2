import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { dirname, join } from 'node:path';
import type { Project } from '../support/project';

const FILES_PER_PACKAGE = 30;
const LINES_PER_FILE = 100;

const source = () =>
  Array.from(
    { length: LINES_PER_FILE },
    (_, i) => `exports.value${i} = () => '${randomBytes(8).toString('hex')}';\n`,
  ).join('');

/** Makes packages, and commits a lock file for them. npm is then offline, and its cache has them all. */
export function commitNpmProject(project: Project, packages: number) {
  Object.assign(project.env, {
    PATH: `${dirname(process.execPath)}:${project.env.PATH}`,
    npm_config_offline: 'true',
    npm_config_audit: 'false',
    npm_config_fund: 'false',
    npm_config_update_notifier: 'false',
  });
  const dependencies: Record<string, string> = {};
  for (let i = 0; i < packages; i++) {
    const name = `package-${i}`;
    const files = Array.from({ length: FILES_PER_PACKAGE - 2 }, (_, file) => [
      `${name}/package/lib/${file % 3}/${file}.js`,
      source(),
    ]);
    project.at(project.root).write({
      [`${name}/package/package.json`]: JSON.stringify({ name, version: '1.0.0' }),
      [`${name}/package/index.js`]: source(),
      ...Object.fromEntries(files),
    });
    const tarball = join(project.root, `${name}.tgz`);
    execFileSync('tar', ['-czf', tarball, '-C', join(project.root, name), 'package']);
    dependencies[name] = `file:${tarball}`;
  }
  project.write({
    'package.json': JSON.stringify({ name: 'app', dependencies }),
    '.gitignore': 'node_modules/\n',
  });
  execFileSync('npm', ['install'], { cwd: project.path, env: project.env });
  project.commit();
}
