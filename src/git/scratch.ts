import type { Stats } from 'node:fs';
import { copyFile, mkdir, mkdtemp, rm, utimes } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Repository } from './repository';
import { git, nulTerminated, type GitDirectory } from './run-git';
import { isRegularFile, treeEntries } from './trees';

interface Scratch {
  folder: string;
  env: Record<'GIT_DIR' | 'GIT_WORK_TREE' | 'GIT_INDEX_FILE', string>;
}

/** An empty working folder and index on the repository's objects, gone when `work` ends. */
export async function withScratch<T>(
  repository: Repository,
  work: (scratch: Scratch) => Promise<T>,
): Promise<T> {
  const root = await mkdtemp(join(tmpdir(), 'plait-git-'));
  try {
    const folder = join(root, 'files');
    await mkdir(folder);
    const env = {
      GIT_DIR: repository.commonDir,
      GIT_WORK_TREE: folder,
      GIT_INDEX_FILE: join(root, 'index'),
    };
    return await work({ folder, env });
  } finally {
    await rm(root, { recursive: true, force: true });
  }
}

/** Git rereads files that are as new as the index. A newer copy would hide edits to those. */
export async function copyIndex(from: string, to: string, { mtimeMs }: Stats): Promise<void> {
  await copyFile(from, to);
  const seconds = Math.floor(mtimeMs / 1000);
  await utimes(to, seconds, seconds);
}

/** Sets index entries, given as path and `<mode> <object id>`. Mode 0 removes the path. */
export async function setEntries(
  place: GitDirectory,
  entries: [string, string][],
  encoding: BufferEncoding = 'utf8',
): Promise<void> {
  if (entries.length === 0) return;
  const records = nulTerminated(entries.map(([path, entry]) => `${entry}\t${path}`));
  await git(place, ['update-index', '-z', '--index-info'], {
    input: Buffer.from(records, encoding),
  });
}

/** Git reads its rule files from disk only, so this writes out a tree's. False if it has none. */
export async function checkOutRules(
  scratch: GitDirectory,
  tree: string,
  name: '.gitattributes' | '.gitignore',
): Promise<boolean> {
  const rules = [...(await treeEntries(scratch, tree))].filter(
    ([path, entry]) => `/${path}`.endsWith(`/${name}`) && isRegularFile(entry),
  );
  if (rules.length === 0) return false;
  await setEntries(scratch, rules);
  await git(scratch, ['checkout-index', '--all']);
  return true;
}

/** `tree` with some entries set or removed. */
export function editTree(
  repository: Repository,
  tree: string,
  entries: [string, string][],
  encoding?: BufferEncoding,
): Promise<string> {
  return withScratch(repository, async (scratch) => {
    await git(scratch, ['read-tree', tree]);
    await setEntries(scratch, entries, encoding);
    return git(scratch, ['write-tree']);
  });
}
