import { copyFile, mkdir, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { NATIVE_AGENTS } from '../../agents/catalogue';
import type { NativeDescriptor } from '../../agents/descriptor';
import { remove, statOf } from '../../git/files';
import { git } from '../../git/run-git';
import { foldersOf } from '../../git/trees';
import type { WorktreeLocation } from './location';

/** The files of personal settings that the agents look for in the worktree itself. */
export function localSettings(platform: NodeJS.Platform): string[] {
  return NATIVE_AGENTS.flatMap((agent: NativeDescriptor) => agent.localSettings?.(platform) ?? []);
}

/** Copies those that the checkout has and `tree` lacks. Returns their paths. */
export async function copyLocalSettings(
  checkout: string,
  location: WorktreeLocation,
  tree: string,
): Promise<string[]> {
  const copied: string[] = [];
  for (const path of localSettings(process.platform)) {
    const [from, to] = [join(checkout, path), join(location.folder, path)];
    if (!(await stat(from).catch(() => null))?.isFile()) continue;
    if (await git(location, ['ls-tree', tree, '--', path])) continue;
    // Nothing is written through a link.
    const parents = [...foldersOf([path])].map((folder) => statOf(join(location.folder, folder)));
    if ((await Promise.all(parents)).some((it) => it && !it.isDirectory())) continue;
    await mkdir(dirname(to), { recursive: true });
    await remove(to);
    await copyFile(from, to);
    copied.push(path);
  }
  return copied;
}
