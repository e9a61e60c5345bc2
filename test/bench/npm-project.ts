import { execFile, execFileSync } from 'node:child_process';
import { randomBytes, createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import type { Project } from '../support/project';

const FILES_PER_PACKAGE = 30;
const LINES_PER_FILE = 100;
const VERSION = '1.0.0';

const source = () =>
  Array.from(
    { length: LINES_PER_FILE },
    (_, i) => `exports.value${i} = () => '${randomBytes(8).toString('hex')}';\n`,
  ).join('');

function tarballOf(project: Project, name: string) {
  const files = Array.from({ length: FILES_PER_PACKAGE - 2 }, (_, i) => [
    `lib/${i % 3}/${i}.js`,
    source(),
  ]);
  project.at(join(project.root, 'package')).write({
    'package.json': JSON.stringify({ name, version: VERSION }),
    'index.js': source(),
    ...Object.fromEntries(files),
  });
  return execFileSync('tar', ['-czf', '-', '-C', project.root, 'package']);
}

/**
 * Installs made-up packages from a registry in this process, and commits the lock file. From then
 * on npm is offline, and its cache has them all.
 */
export async function commitNpmProject(project: Project, packages: number) {
  const answers = new Map<string | undefined, string | Buffer>();
  const server = createServer(({ url }, response) => response.end(answers.get(url)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const registry = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const names = Array.from({ length: packages }, (_, i) => `package-${i}`);
  for (const name of names) {
    const tarball = tarballOf(project, name);
    const integrity = `sha512-${createHash('sha512').update(tarball).digest('base64')}`;
    const dist = { tarball: `${registry}/${name}.tgz`, integrity };
    const versions = { [VERSION]: { name, version: VERSION, dist } };
    answers.set(`/${name}`, JSON.stringify({ name, versions })).set(`/${name}.tgz`, tarball);
  }
  const dependencies = Object.fromEntries(names.map((name) => [name, VERSION]));
  project.write({
    'package.json': JSON.stringify({ name: 'app', dependencies }),
    '.gitignore': 'node_modules/\n',
  });
  Object.assign(project.env, {
    PATH: `${dirname(process.execPath)}:${project.env.PATH}`,
    npm_config_registry: registry,
    npm_config_audit: 'false',
    npm_config_fund: 'false',
    npm_config_update_notifier: 'false',
  });
  try {
    await promisify(execFile)('npm', ['install'], { cwd: project.path, env: project.env });
  } finally {
    server.close();
  }
  Object.assign(project.env, { npm_config_offline: 'true' });
  project.commit();
}
