import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { installGitLfs, installProgram } from '../test-programs';
import { cachedFolder } from '../tool-cache';
import { buildTestImages } from './image-recipes';
import { Namespaces } from './namespaces';
import { outputOf } from './output-of';

const STATE = '/var/lib/containers';
const CGROUPS = '/sys/fs/cgroup';

/** No cgroups and no bridge, so nothing of the machine changes. "host" is the private network. */
const CONTAINERS_CONF = `
[containers]
cgroups = "disabled"
netns = "host"
default_sysctls = []

[network]
network_config_dir = "${STATE}/networks"

[engine]
runtime = "crun"
cgroup_manager = "cgroupfs"
events_logger = "file"
`;

/** Runs a command where `podman` has the test images and no containers. Returns its exit code. */
export async function runWithPodman(command: string[]): Promise<number> {
  installProgram('crun');
  installProgram('podman', 'Podman');
  // Inside there is no network to install it from.
  installGitLfs();
  const images = await loadImages(await buildTestImages());
  return Namespaces.use(async (inside) => {
    await setUpPodman(inside, join(inside.scratch, 'storage'), [images]);
    return inside.runInForeground(command);
  });
}

/** Returns a store that runs only read, so that several can go on at once. */
async function loadImages(archive: string): Promise<string> {
  return cachedFolder(
    'podman-images',
    [archive, await outputOf('podman', ['--version'])],
    (store) =>
      Namespaces.use(async (inside) => {
        await setUpPodman(inside, store, []);
        await inside.run('podman', 'load', '--input', archive);
      }),
  );
}

/** Everything is at Podman's default paths, because the tests give it an empty environment. */
async function setUpPodman(inside: Namespaces, store: string, readOnly: string[]): Promise<void> {
  const settings = join(inside.scratch, 'settings');
  const state = join(inside.scratch, 'state');
  for (const folder of [settings, state, STATE]) await mkdir(folder, { recursive: true });
  const files = {
    'containers.conf': CONTAINERS_CONF,
    'storage.conf': storageConf(store, readOnly),
    'registries.conf': '',
    'policy.json': await readFile('/etc/containers/policy.json'),
  };
  for (const [name, text] of Object.entries(files)) await writeFile(join(settings, name), text);
  await inside.run('mount', '--bind', settings, '/etc/containers');
  await inside.run('mount', '--bind', state, STATE);
  for (const folder of ['/run', '/dev/shm'])
    await inside.run('mount', '-t', 'tmpfs', 'tmpfs', folder);
  await protectCgroups(inside);
}

function storageConf(store: string, readOnly: string[]): string {
  return `
[storage]
driver = "overlay"
graphroot = ${JSON.stringify(store)}
runroot = "/run/containers/storage"

[storage.options]
additionalimagestores = ${JSON.stringify(readOnly)}
`;
}

async function protectCgroups(inside: Namespaces): Promise<void> {
  const mounts = await inside.run('findmnt', '--submounts', '--list', '-no', 'TARGET', CGROUPS);
  // With `bind`, only this namespace's view of the mount changes.
  for (const path of mounts.split('\n')) await inside.run('mount', '-o', 'remount,bind,ro', path);
  // Where versions 1 and 2 are mixed, crun refuses to start, even though it is to use neither.
  const version2 = join(CGROUPS, 'unified');
  if (existsSync(version2)) await inside.run('mount', '-o', 'bind,ro', version2, CGROUPS);
}
