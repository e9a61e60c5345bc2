import { mkdir, symlink } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { Problem } from '../../../src/common/problem';
import { buildTestImages } from '../containers/image-recipes';
import { Namespaces } from '../containers/namespaces';
import { installProgram } from '../test-programs';
import { kubectlIn, startControlPlane } from './control-plane';
import { writeCredentials } from './credentials';
import { downloadGuestPackages, downloadKubernetes } from './downloads';
import { NODE_NAME, nodeCommand } from './node';
import { buildNodeDisk } from './node-disk';
import { Services } from './services';

/** Runs a command beside a new cluster of one node, and returns its exit code. */
export async function runWithCluster(command: string[]): Promise<number> {
  if (process.arch !== 'x64') {
    const cause = "The test cluster's node is an x86-64 machine made of this machine's programs.";
    throw new Problem('not-x64', cause, 'Run these tests on x86-64.');
  }
  const bin = await downloadKubernetes();
  installProgram('qemu-system-x86_64', 'QEMU', 'qemu-system-x86');
  installProgram('mke2fs', 'mke2fs', 'e2fsprogs');
  installProgram('openssl', 'OpenSSL');
  const packages = await downloadGuestPackages();
  const disk = await buildNodeDisk(bin, packages, await buildTestImages());

  return Namespaces.use(async (inside) => {
    const { scratch } = inside;
    console.error(`Starting a cluster. While it runs, its logs are in ${scratch}.`);
    const credentials = await writeCredentials(scratch);
    const services = new Services(inside);
    const kubeconfig = credentials.guestKubeconfig;
    services.start(await nodeCommand({ packages, disk, scratch, kubeconfig }));
    await startControlPlane(inside, services, bin, credentials);
    const kubectl = kubectlIn(inside, bin, credentials.kubeconfig);
    await services.waitFor('the node', async () => {
      await kubectl('wait', '--for=condition=Ready', '--timeout=10s', `node/${NODE_NAME}`);
      // The taint of a node that is not ready goes a little later.
      const taints = await kubectl('get', `node/${NODE_NAME}`, '--output=jsonpath={.spec.taints}');
      if (taints) throw new Error(taints);
    });
    console.error('The cluster is ready.');
    return inside.runInForeground(command, {
      ...process.env,
      PATH: [await folderWithKubectl(bin, scratch), process.env.PATH].join(delimiter),
      KUBECONFIG: credentials.kubeconfig,
      KUBECACHEDIR: join(scratch, 'kubectl'),
    });
  });
}

/** The kubelet is in `bin` too, and must not be run outside the guest. */
async function folderWithKubectl(bin: string, scratch: string): Promise<string> {
  const folder = join(scratch, 'bin');
  await mkdir(folder);
  await symlink(join(bin, 'kubectl'), join(folder, 'kubectl'));
  return folder;
}
