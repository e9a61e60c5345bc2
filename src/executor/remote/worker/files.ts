import { chmod, mkdir, open, symlink, utimes } from 'node:fs/promises';
import { dirname } from 'node:path';
import { remove } from '../../../git/files';
import { CHUNK_BYTES, type WorkerParams } from '../messages';

export async function writeChunk({
  path,
  offset,
  data,
  mode,
  mtimeMs,
}: WorkerParams['write']): Promise<void> {
  if (offset === 0) await makeRoom(path);
  const file = await open(path, 'a');
  await file.appendFile(Buffer.from(data, 'base64')).finally(() => file.close());
  if (mode !== undefined) await chmod(path, mode);
  if (mtimeMs !== undefined) await utimes(path, mtimeMs / 1000, mtimeMs / 1000);
}

export async function writeLink({ path, target }: WorkerParams['link']): Promise<void> {
  await makeRoom(path);
  await symlink(target, path);
}

/** It is short at the end of the file. */
export async function readChunk({ path, offset }: WorkerParams['read']): Promise<string> {
  const file = await open(path);
  const { buffer, bytesRead } = await file
    .read(Buffer.allocUnsafe(CHUNK_BYTES), 0, CHUNK_BYTES, offset)
    .finally(() => file.close());
  return buffer.toString('base64', 0, bytesRead);
}

async function makeRoom(path: string): Promise<void> {
  await remove(path);
  await mkdir(dirname(path), { recursive: true });
}
