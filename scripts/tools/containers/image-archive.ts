import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { FileTree } from './file-tree';
import { outputOf } from './output-of';

type Layer = (tree: FileTree) => Promise<void>;

interface Image {
  name: string;
  /** Lowest first. Images that list the same function share the layer. */
  layers: Layer[];
  config: { Cmd: string[]; Env: string[]; User?: string };
}

interface PackedLayer {
  file: string;
  digest: string;
}

/** Writes images in the format of `docker save`, which Podman and containerd both load. */
export async function writeImageArchive(images: Image[], archive: string): Promise<void> {
  const folder = `${archive}.parts`;
  await mkdir(folder);
  const packed = new Map<Layer, PackedLayer>();
  const manifest = [];
  for (const [index, image] of images.entries()) {
    const layers = [];
    for (const layer of image.layers) {
      const done = packed.get(layer) ?? (await pack(layer, folder, `layer-${packed.size}.tar`));
      packed.set(layer, done);
      layers.push(done);
    }
    const description = {
      os: 'linux',
      architecture: process.arch === 'x64' ? 'amd64' : process.arch,
      config: image.config,
      rootfs: { type: 'layers', diff_ids: layers.map(({ digest }) => digest) },
    };
    const name = `image-${index}.json`;
    await writeFile(join(folder, name), JSON.stringify(description));
    manifest.push({ Config: name, RepoTags: [image.name], Layers: layers.map(({ file }) => file) });
  }
  await writeFile(join(folder, 'manifest.json'), JSON.stringify(manifest));
  const files = new Set(manifest.flatMap(({ Config, Layers }) => [Config, ...Layers]));
  await outputOf('tar', ['-cf', archive, 'manifest.json', ...files], folder);
  await rm(folder, { recursive: true });
}

async function pack(layer: Layer, folder: string, file: string): Promise<PackedLayer> {
  const root = join(folder, 'root');
  await layer(new FileTree(root));
  // Readable by every user of the image, whatever the umask here.
  await outputOf('tar', ['-cf', file, '--numeric-owner', '--mode=a+rX', '-C', root, '.'], folder);
  await rm(root, { recursive: true });
  const hash = createHash('sha256');
  await pipeline(createReadStream(join(folder, file)), hash);
  return { file, digest: `sha256:${hash.digest('hex')}` };
}
