import { copyFile, mkdir, realpath, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { NATIVE_AGENTS } from '../../agents/catalogue';
import type { NativeDescriptor } from '../../agents/descriptor';
import { remove, statOf } from '../../git/files';
import { git, gitList } from '../../git/run-git';
import { foldersOf } from '../../git/trees';
import type { WorktreeLocation } from './location';

// A person's own instructions and settings for their agents, which each worktree gets a copy of.

/** The files in which people keep instructions for their agents that they do not commit. */
const NAMES = ['CLAUDE.local.md', 'AGENTS.override.md'];
/** Finding them walks the checkout, which is too much for each of many short tasks. */
const REMEMBERED_MS = 10_000;

const found = new Map<string, { paths: string[]; at: number }>();

/** Makes the next worktree look at the checkout again. */
export function forgetInstructions(checkout: string): void {
  found.delete(checkout);
}

/** Copies the checkout's personal instructions into the folders that `tree` has. Returns their paths. */
export async function copyInstructions(
  checkout: string,
  location: WorktreeLocation,
  tree: string,
): Promise<string[]> {
  const hasFolder = async (path: string): Promise<boolean> => {
    const folder = dirname(join(location.folder, path));
    return (await realpath(folder).catch(() => null)) === folder;
  };
  return copyUncommitted(checkout, location, tree, await instructionsIn(checkout), hasFolder);
}

async function instructionsIn(checkout: string): Promise<string[]> {
  const known = found.get(checkout);
  if (known && performance.now() - known.at < REMEMBERED_MS) return known.paths;
  if (!(await statOf(checkout))) return [];
  // Git lists these names even if they are ignored, and still enters no ignored folder.
  const rules = ['node_modules/', ...NAMES.map((name) => `!${name}`)];
  const options = ['--others', '--exclude-standard', ...rules.map((rule) => `--exclude=${rule}`)];
  const paths = await gitList(
    checkout,
    ['ls-files', '-z', ...options, '--', ...NAMES.map((name) => `:(glob)**/${name}`)],
    { env: { GIT_LITERAL_PATHSPECS: '0' } },
  );
  found.set(checkout, { paths, at: performance.now() });
  return paths;
}

/** The files of personal settings that the agents look for in the worktree itself. */
export function localSettings(platform: NodeJS.Platform): string[] {
  return NATIVE_AGENTS.flatMap((agent: NativeDescriptor) => agent.localSettings?.(platform) ?? []);
}

/** Copies those that the checkout has and `tree` lacks. Returns their paths. */
export function copyLocalSettings(
  checkout: string,
  location: WorktreeLocation,
  tree: string,
): Promise<string[]> {
  const canHaveFolder = async (path: string): Promise<boolean> => {
    const parents = [...foldersOf([path])].map((folder) => statOf(join(location.folder, folder)));
    return (await Promise.all(parents)).every((it) => !it || it.isDirectory());
  };
  return copyUncommitted(checkout, location, tree, localSettings(process.platform), canHaveFolder);
}

/** `hasPlace` must refuse a path that leads through a link. */
async function copyUncommitted(
  checkout: string,
  location: WorktreeLocation,
  tree: string,
  paths: string[],
  hasPlace: (path: string) => Promise<boolean>,
): Promise<string[]> {
  const copied: string[] = [];
  for (const path of paths) {
    const [from, to] = [join(checkout, path), join(location.folder, path)];
    if (!(await stat(from).catch(() => null))?.isFile() || !(await hasPlace(path))) continue;
    if (await git(location, ['ls-tree', tree, '--', path])) continue;
    await mkdir(dirname(to), { recursive: true });
    await remove(to);
    // Of a link, the text: what it points to may not be in the worktree.
    await copyFile(from, to);
    copied.push(path);
  }
  return copied;
}
