import { copyFile, realpath, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { remove, statOf } from '../../git/files';
import { git, gitList } from '../../git/run-git';
import type { WorktreeLocation } from './location';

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
  const copied: string[] = [];
  for (const path of await instructionsIn(checkout)) {
    const [from, to] = [join(checkout, path), join(location.folder, path)];
    if (!(await stat(from).catch(() => null))?.isFile()) continue;
    if ((await realpath(dirname(to)).catch(() => null)) !== dirname(to)) continue;
    if ((await statOf(to)) && (await git(location, ['ls-tree', tree, '--', path]))) continue;
    await remove(to);
    // Of a link, the text: what it points to may not be in the worktree.
    await copyFile(from, to);
    copied.push(path);
  }
  return copied;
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
