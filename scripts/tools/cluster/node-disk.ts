import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import { cachedFolder } from '../tool-cache';
import { FileTree } from '../containers/file-tree';
import { writeImageArchive } from '../containers/image-archive';
import { Namespaces } from '../containers/namespaces';
import { outputOf } from '../containers/output-of';
import { drive, guestCommand } from './guest';

/** What holds a pod's namespaces open. The usual one comes from a registry. */
const PAUSE_IMAGE = 'localhost/plait-pause:1';

const CONTAINERD_CONFIG = `version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${PAUSE_IMAGE}"
cni.bin_dir = "/usr/bin"
`;

const DONE = 'The images are imported.';

const IMPORT = `
for archive in /dev/vdb /dev/vdc; do ctr --namespace k8s.io images import - <$archive; done
kill $!
wait
sync
echo '${DONE}'
reboot -f
`;

/**
 * Returns the node's disk, with its programs and the images of the archive.
 * Importing those takes minutes in an emulator, so one boot does it for all later ones.
 */
export async function buildNodeDisk(
  bin: string,
  packages: string,
  images: string,
): Promise<string> {
  const inputs = [readFileSync(__filename), bin, packages, images];
  const folder = await cachedFolder('node-disk', inputs, (target) =>
    Namespaces.use(async (inside) => {
      const { scratch } = inside;
      const disk = join(target, 'disk');
      const pause = join(scratch, 'pause.tar');
      const tree = new FileTree(join(scratch, 'root'));
      await addNodePrograms(tree, bin, packages);
      await outputOf('mke2fs', ['-t', 'ext4', '-d', tree.root, disk, '16G']);
      await writePauseImage(pause);
      const printed = await inside.run(
        ...(await guestCommand({ packages, scratch, files: {}, script: IMPORT })),
        ...drive(disk, 'kept'),
        ...drive(pause, 'temporary'),
        ...drive(images, 'temporary'),
      );
      if (!printed.includes(DONE)) throw new Error(`${printed}\nThe images were not imported.`);
    }),
  );
  return join(folder, 'disk');
}

async function addNodePrograms(tree: FileTree, bin: string, packages: string): Promise<void> {
  await tree.addBusybox();
  await tree.addFolders('/var/log');
  await tree.write('/etc/passwd', 'root:x:0:0::/root:/bin/sh\n');
  await tree.write('/etc/containerd/config.toml', CONTAINERD_CONFIG);
  const unpacked = [
    ...['bin/containerd', 'bin/containerd-shim-runc-v2', 'bin/ctr', 'sbin/runc'],
    ...['lib/cni/loopback', 'lib/cni/ptp', 'lib/cni/host-local'],
  ].map((path) => join(packages, 'usr', path));
  // The kubelet is written for util-linux's commands, not busybox's.
  const mounting = [await which('mount'), await which('umount')];
  for (const program of [join(bin, 'kubelet'), ...unpacked, ...mounting]) {
    await tree.addProgram(program);
  }
}

function writePauseImage(archive: string): Promise<void> {
  const config = { Cmd: ['sleep', '365d'], Env: ['PATH=/usr/bin'] };
  const layer = (tree: FileTree): Promise<void> => tree.addBusybox();
  return writeImageArchive([{ name: PAUSE_IMAGE, layers: [layer], config }], archive);
}
