import { readFileSync, statSync } from 'node:fs';
import { chown } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import which from 'which';
import { installPinnedAgents } from '../pinned-agents';
import { TEST_IMAGES } from '../test-images';
import { installProgram } from '../test-programs';
import { cachedFolder } from '../tool-cache';
import { librariesOf, type FileTree } from './file-tree';
import { writeImageArchive } from './image-archive';
import { outputOf } from './output-of';

const ARCHIVE = 'images.tar';

const config = {
  Cmd: ['sh'],
  Env: ['PATH=/usr/local/bin:/usr/bin:/bin', 'HOME=/home/dev'],
  User: 'dev',
};

const images = [
  { name: TEST_IMAGES.bare, layers: [addBase], config },
  { name: TEST_IMAGES.noGit, layers: [addBase, addNode], config },
  { name: TEST_IMAGES.standard, layers: [addBase, addNode, addGit], config },
  { name: TEST_IMAGES.agents, layers: [addBase, addNode, addGit, addAgents], config },
];

/** Returns an archive of the test images. They are made of this machine's files, with no registry. */
export async function buildTestImages(): Promise<string> {
  installProgram('busybox', 'busybox', 'busybox-static');
  const recipe = [__filename, join(__dirname, 'file-tree.ts'), join(__dirname, 'image-archive.ts')];
  const agents = join(await installPinnedAgents(), '..', '..', 'package-lock.json');
  const programs = [process.execPath, ...['busybox', 'git', 'bash'].map((it) => which.sync(it))];
  const inputs = [
    JSON.stringify(TEST_IMAGES),
    ...[...recipe, agents].map((file) => readFileSync(file)),
    ...programs.map((program) => String(statSync(program).mtimeMs)),
  ];
  const make = (folder: string): Promise<void> => writeImageArchive(images, join(folder, ARCHIVE));
  return join(await cachedFolder('test-images', inputs, make), ARCHIVE);
}

async function addBase(tree: FileTree): Promise<void> {
  await tree.addBusybox();
  await tree.write(
    '/etc/passwd',
    'root:x:0:0::/root:/bin/sh\ndev:x:1000:1000::/home/dev:/bin/sh\n',
  );
  await tree.write('/etc/group', 'root:x:0:\ndev:x:1000:\n');
  await tree.addFolders('/home/dev');
  await chown(join(tree.root, 'home', 'dev'), 1000, 1000);
}

async function addNode(tree: FileTree): Promise<void> {
  await tree.addProgram(process.execPath);
  // node-pty links these, and Node itself may not.
  const libc = librariesOf(process.execPath).find((path) => path.endsWith('/libc.so.6')) ?? '';
  for (const name of ['libutil.so.1', 'libpthread.so.0']) {
    await tree.addFile(join(dirname(libc), name));
  }
}

async function addGit(tree: FileTree): Promise<void> {
  await tree.addProgram(await which('git'));
  await tree.addTree(await outputOf('git', ['--exec-path']));
  await tree.addTree('/usr/share/git-core/templates');
}

async function addAgents(tree: FileTree): Promise<void> {
  const bin = await installPinnedAgents();
  await tree.addProgram(await which('bash'));
  await tree.addTree(dirname(bin), '/opt/agents/node_modules');
  await tree.addLibrariesOf(join(bin, 'claude'));
  for (const name of ['claude', 'codex']) {
    await tree.link(`/usr/local/bin/${name}`, `/opt/agents/node_modules/.bin/${name}`);
  }
}
