import { basename, join } from 'node:path';
import { glob } from 'tinyglobby';
import { FileTree } from '../containers/file-tree';
import { outputOf } from '../containers/output-of';

/** In the order of loading: `insmod` does not look for what a module depends on. */
const MODULES = [
  ...['virtio_ring', 'virtio', 'virtio_pci_modern_dev', 'virtio_pci_legacy_dev', 'virtio_pci'],
  ...['virtio_blk', 'failover', 'net_failover', 'virtio_net', 'veth', 'overlay'],
];

/** A container runtime cannot work on the initial RAM disk, so this moves to the real one. */
const FIRST_STAGE = `#!/bin/sh -e
mount -t devtmpfs devtmpfs /dev
for name in ${MODULES.join(' ')}; do insmod /modules/$name.ko; done
mount -t ext4 -o noinit_itable /dev/vda /disk
cp -R /files/. /disk
exec switch_root /disk /init
`;

const SECOND_STAGE = `#!/bin/sh -e
export PATH=/usr/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t tmpfs tmpfs /run
mount -t devtmpfs devtmpfs /dev
mkdir /dev/pts /dev/shm
mount -t devpts devpts /dev/pts
mount --make-rshared /
ip link set lo up
containerd &
until ctr version >/dev/null 2>&1; do sleep 1; done
`;

interface Guest {
  /** The unpacked Debian packages, with the kernel. */
  packages: string;
  /** For the boot files. */
  scratch: string;
  /** Put on the disk at each start, by path. */
  files: Record<string, string>;
  /** Shell that runs once containerd is up. The machine stops when it ends or fails. */
  script: string;
}

/** Returns the command that boots the guest, without its drives and network. It prints the console. */
export async function guestCommand(guest: Guest): Promise<[string, ...string[]]> {
  const find = async (pattern: string): Promise<string> => {
    const [file] = await glob(pattern, { cwd: guest.packages, absolute: true });
    if (!file) throw new Error(`There is no ${pattern} in ${guest.packages}.`);
    return file;
  };
  const tree = new FileTree(join(guest.scratch, 'initrd'));
  await tree.addBusybox();
  await tree.addFolders('/disk');
  for (const name of MODULES) {
    const module = await find(`lib/modules/*/kernel/{drivers,fs,net}/**/${name}.ko`);
    await tree.addFile(module, join('/modules', basename(module)));
  }
  await tree.write('/init', FIRST_STAGE, 0o755);
  await tree.write('/files/init', SECOND_STAGE + guest.script, 0o755);
  for (const [path, text] of Object.entries(guest.files)) await tree.write(`/files${path}`, text);
  await outputOf('sh', ['-c', 'find . | busybox cpio -o -H newc >../initrd.cpio'], tree.root);

  return [
    'qemu-system-x86_64',
    // Emulated, as build machines rarely have KVM. Claude Code needs more than the default processor.
    ...['-accel', 'tcg', '-cpu', 'max', '-smp', '2', '-m', '4G'],
    ...['-nodefaults', '-display', 'none', '-serial', 'stdio', '-no-reboot'],
    ...['-kernel', await find('boot/vmlinuz-*'), '-initrd', `${tree.root}.cpio`],
    ...['-append', 'console=ttyS0 quiet panic=-1 mitigations=off'],
  ];
}

/** The first drive is /dev/vda. What the guest writes to a `temporary` one is thrown away. */
export function drive(file: string, writes: 'kept' | 'temporary'): string[] {
  const snapshot = writes === 'temporary' ? 'on' : 'off';
  return ['-drive', `file=${file},format=raw,if=virtio,cache=unsafe,snapshot=${snapshot}`];
}
