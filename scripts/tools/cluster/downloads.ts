import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { installFromConda } from '../conda';
import { outputOf } from '../containers/output-of';
import { cachedFolder } from '../tool-cache';

const VERSION = '1.34';
const FROM_CONDA = [
  'etcd',
  ...['server', 'client', 'node'].map((it) => `kubernetes-${it}=${VERSION}`),
];
const FROM_DEBIAN = ['containerd', 'runc', 'containernetworking-plugins'];
const KERNEL = 'linux-image-cloud-amd64';

/** Returns the folder of `kubectl`, `etcd`, `kubelet` and the rest. */
export async function downloadKubernetes(): Promise<string> {
  return join(await installFromConda(FROM_CONDA), 'bin');
}

/**
 * Returns a folder with the guest's kernel and container runtime. They are only unpacked,
 * because installing them would start containerd on this machine.
 */
export function downloadGuestPackages(): Promise<string> {
  return cachedFolder('guest-packages', [KERNEL, ...FROM_DEBIAN], async (folder) => {
    await outputOf('apt-get', ['update']);
    // That package is empty, and depends on the current kernel.
    const dependencies = await outputOf('apt-cache', ['depends', KERNEL]);
    const kernel = /Depends: (linux-image-\S+)/.exec(dependencies)?.[1] ?? KERNEL;
    await outputOf('apt-get', ['download', kernel, ...FROM_DEBIAN], folder);
    for (const file of await readdir(folder)) {
      await outputOf('dpkg-deb', ['--extract', file, '.'], folder);
      await rm(join(folder, file));
    }
  });
}
