// Files and git objects on their way to and from a worker. Each chunk is answered before much more
// is sent: `kubectl exec` can drop output, and keys must not wait behind a pack.
import { createReadStream } from 'node:fs';
import { lstat, mkdir, mkdtemp, open, readlink, writeFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import pLimit from 'p-limit';
import { Problem } from '../../common/problem';
import { remove } from '../../git/files';
import type { Repository } from '../../git/repository';
import { git, gitList } from '../../git/run-git';
import { isBlob, objectOf } from '../../git/trees';
import { CHUNK_BYTES } from './messages';
import type { Worker } from './worker';

const MAX_RETURNED_BYTES = 2 * 2 ** 30;
/** A pack of a whole history takes a core, and its size on disk. */
const packing = pLimit(4);

/** With its mode and its time. A link goes as a link. */
export async function upload(
  worker: Worker,
  file: string,
  path: string,
  signal?: AbortSignal,
): Promise<void> {
  const stat = await lstat(file);
  if (stat.isSymbolicLink()) {
    await worker.call('link', { path, target: await readlink(file) });
    return;
  }
  const { mode, mtimeMs } = stat;
  let offset = 0;
  for await (const chunk of createReadStream(file, {
    highWaterMark: CHUNK_BYTES,
    signal,
  }) as AsyncIterable<Buffer>) {
    await worker.call('write', { path, offset, data: chunk.toString('base64') });
    offset += chunk.length;
  }
  await worker.call('write', { path, offset, data: '', mode: mode & 0o777, mtimeMs });
}

export async function download(worker: Worker, path: string, file: string): Promise<void> {
  const target = await open(file, 'w', 0o600);
  try {
    for (let offset = 0, length = CHUNK_BYTES; length === CHUNK_BYTES; offset += length) {
      if (offset > MAX_RETURNED_BYTES) throw tooLarge();
      const chunk = Buffer.from(await worker.call('read', { path, offset }), 'base64');
      await writeFile(target, chunk);
      length = chunk.length;
    }
  } finally {
    await target.close();
  }
}

interface PackOrder {
  /** The repository that has the objects, or one of its submodules. */
  source: string;
  /** The git directory in the worker. */
  gitDir: string;
  /** `base` is history that the worker keeps for later tasks. */
  name: 'base' | 'pack';
  wanted: string[];
  /** Commits that it has, with all their history. */
  known: string[];
}

export function sendPack(
  worker: Worker,
  repository: Repository,
  order: PackOrder,
  signal: AbortSignal,
): Promise<void> {
  const input = [...order.wanted, ...order.known.map((commit) => `^${commit}`), ''].join('\n');
  return packing(() =>
    withFolder(repository, async (folder) => {
      signal.throwIfAborted();
      // A partial clone must not fetch what it has left out.
      const args = [
        'pack-objects',
        '--revs',
        '--quiet',
        '--non-empty',
        '--delta-base-offset',
        '--missing=allow-promisor',
      ];
      for (const hash of await gitList(order.source, [...args, join(folder, order.name)], {
        input,
      })) {
        // The index comes last, since git takes it for the sign that a pack is whole.
        for (const file of ['pack', 'idx'].map((kind) => `${order.name}-${hash}.${kind}`)) {
          await upload(
            worker,
            join(folder, file),
            posix.join(order.gitDir, 'objects', 'pack', file),
            signal,
          );
        }
      }
    }),
  );
}

/** Stores the content of these tree entries. The pack must have all of it, and no commit or tree. */
export async function receiveContent(
  worker: Worker,
  repository: Repository,
  pack: string | null,
  entries: string[],
): Promise<void> {
  const ids = entries.filter(isBlob).map(objectOf);
  if (ids.length === 0) return;
  if (pack === null) throw unfitWork('it lacks the content of a file');
  await withFolder(repository, async (folder) => {
    const file = join(folder, 'work.pack');
    await download(worker, pack, file);
    await git(repository.checkout, ['index-pack', '--strict', file]);
    const listing = await git(repository.checkout, ['verify-pack', '--verbose', file]);
    const objects = listing.match(/^[0-9a-f]{40,64} .*/gm)?.map((line) => line.split(/ +/)) ?? [];
    // A delta has two more columns.
    if (objects.some((columns) => columns[1] !== 'blob' || columns.length > 5))
      throw unfitWork('it holds more than files');
    const sizes = new Map(objects.map(([id = '', , size]) => [id, Number(size)]));
    // It must not name what only this repository has, such as a file of another branch.
    if (ids.some((id) => !sizes.has(id))) throw unfitWork('it lacks the content of a file');
    const totalOf = (some: string[]): number =>
      some.reduce((sum, id) => sum + (sizes.get(id) ?? 0), 0);
    if (Math.max(totalOf(ids), totalOf([...sizes.keys()])) > MAX_RETURNED_BYTES) throw tooLarge();
    await git(repository.checkout, ['unpack-objects', '-q'], { input: { file } });
  });
}

export function unfitWork(why: string): Problem {
  return new Problem(
    'unfit-work',
    `Plait refused the work that came back: ${why}.`,
    'Look at it in the container.',
  );
}

function tooLarge(): Problem {
  return new Problem(
    'too-much-work',
    `The task has written more than ${MAX_RETURNED_BYTES / 2 ** 30} GiB of files, which is more than Plait brings back. In the container, remove the generated ones, or add them to its .gitignore.`,
    'Then try again.',
  );
}

export function transfersFolder({ commonDir }: Repository): string {
  return join(commonDir, 'plait', 'transfers');
}

/** Not in the system's temporary folder: git moves a new pack there, which fails between disks. */
async function withFolder<T>(
  repository: Repository,
  work: (folder: string) => Promise<T>,
): Promise<T> {
  await mkdir(transfersFolder(repository), { recursive: true });
  const folder = await mkdtemp(join(transfersFolder(repository), 'pack-'));
  try {
    return await work(folder);
  } finally {
    await remove(folder);
  }
}
