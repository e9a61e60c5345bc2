// Git passes over some paths with a mere warning, or with none, and still reports success.
import { lstat, open, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { errorCode, Problem } from '../../common/problem';
import { listed } from '../../common/words';
import { statOf } from '../../git/files';
import { ignoredAmong } from '../../git/ignored';
import { foldersOf } from '../../git/trees';
import { changedWhileBorrowed, type Lease } from './lease';
import type { WorktreeLocation } from './location';
import { privatePaths } from './private-paths';

/** A file, or with a slash at its end a folder, that no commit can hold as it is. */
export interface Unsavable {
  path: string;
  why: 'name' | 'unreadable';
  isTracked: boolean;
}

const DENIED = new Set(['EACCES', 'EPERM', 'EIO']);
/** These stand for whatever a folder holds. Some rules ignore only names without an extension. */
const ANY_NAMES = ['any-name', 'any.name'];

/** From the complaints of `git update-index`. */
export function refusedNames(complaints: string): string[] {
  return Array.from(complaints.matchAll(/^Ignoring path (.*)$/gm), ([, path = '']) => path);
}

/** From the complaints of `git ls-files --others`. */
export async function unlistedFolders(
  location: WorktreeLocation,
  lease: Lease,
  complaints: string,
): Promise<Unsavable[]> {
  const folders = Array.from(complaints.matchAll(/could not open directory '(.+?)': ([^\n]*)/gs))
    .filter(([, , reason = '']) => !/^(No such file|Not a directory)/.test(reason))
    .map(([, folder = '']) => folder.replace(/\/?$/, '/'));
  return (await mayHoldWork(location, lease, folders)).map((path) => ({
    path,
    why: 'unreadable',
    isTracked: false,
  }));
}

/** From the complaints of `git diff-files`, among which may be anything that a filter printed. */
export async function unseenFiles(
  { folder }: WorktreeLocation,
  complaints: string,
): Promise<Unsavable[]> {
  const unseen: Unsavable[] = [];
  for (const [, path = ''] of complaints.matchAll(/^(.+): [^:\n]+$/gm)) {
    const code = await lstat(join(folder, path)).then(() => '', errorCode);
    if (DENIED.has(code)) unseen.push({ path, why: 'unreadable', isTracked: true });
  }
  return unseen;
}

/** A socket, pipe or device is `special`: it has no content, so it is no work. */
export async function kindOnDisk(path: Buffer): Promise<'ordinary' | 'special' | 'unreadable'> {
  try {
    const stat = await lstat(path);
    if (stat.isFile()) await (await open(path)).close();
    return stat.isFile() || stat.isDirectory() || stat.isSymbolicLink() ? 'ordinary' : 'special';
  } catch (error) {
    return DENIED.has(errorCode(error)) ? 'unreadable' : 'ordinary';
  }
}

/** Git never lists the name `.git`, so it takes a folder that holds nothing else for empty. */
export async function overlookedGitNames(
  location: WorktreeLocation,
  lease: Lease,
  untracked: string[],
): Promise<Unsavable[]> {
  const found: Unsavable[] = [];
  for (let folders = untracked.filter((path) => path.endsWith('/')); folders.length > 0;) {
    const below: string[] = [];
    for (const folder of await mayHoldWork(location, lease, folders)) {
      if (Object.hasOwn(lease.setupRepositories, folder.slice(0, -1))) continue;
      const path = join(location.folder, folder);
      for (const entry of await readdir(path, { withFileTypes: true }).catch(() => [])) {
        if (entry.name === '.git')
          found.push({ path: `${folder}.git`, why: 'name', isTracked: false });
        else if (entry.isDirectory()) below.push(`${folder}${entry.name}/`);
      }
    }
    folders = below;
  }
  return found;
}

/** Refuses unless all of it is something new that setup or a check has left. */
export async function refuseUnsavable(
  { folder }: WorktreeLocation,
  lease: Lease,
  unsavable: Unsavable[],
): Promise<void> {
  const own = new Map<string, Unsavable['why']>();
  const all = new Set(unsavable.map(({ path }) => path));
  for (const { path, why, isTracked } of unsavable) {
    const stat = await statOf(join(folder, path)).catch(() => null);
    if (!isTracked && stat && changedWhileBorrowed(lease, stat)) continue;
    const closedFolder = [...foldersOf([path])].findLast((above) => all.has(`${above}/`));
    own.set(closedFolder === undefined ? path : `${closedFolder}/`, why);
  }
  if (own.size === 0) return;
  const parts = REFUSALS.flatMap(({ why, cause, remedy }) => {
    const paths = [...own.keys()].filter((path) => own.get(path) === why).sort();
    return paths.length > 0 ? [{ cause: `${cause} ${listed(paths, 10)}.`, remedy }] : [];
  });
  throw new Problem(
    'unsavable-files',
    `Not all files in the worktree ${folder} can be committed. ${parts.map(({ cause }) => cause).join(' ')}`,
    `${parts.map(({ remedy }) => remedy).join(' ')} If you do not need them, delete them or add them to .gitignore there. Then run again.`,
  );
}

const REFUSALS = [
  { why: 'name', cause: 'Git does not allow', remedy: 'Rename what git does not allow.' },
  {
    why: 'unreadable',
    cause: 'Git cannot read',
    remedy: 'Give yourself access to what it cannot read (`chmod -R u+rX`).',
  },
] as const;

/** The folders in which not everything is ignored or private. */
async function mayHoldWork(
  location: WorktreeLocation,
  lease: Lease,
  folders: string[],
): Promise<string[]> {
  const probesOf = (folder: string): string[] => ANY_NAMES.map((name) => `${folder}${name}`);
  const ignored = await ignoredAmong(location, folders.flatMap(probesOf));
  const rest = folders.filter((folder) => !probesOf(folder).every((it) => ignored.has(it)));
  const hidden = await privatePaths(location.repository, lease, rest.flatMap(probesOf));
  return rest.filter((folder) => !probesOf(folder).every((it) => hidden.has(it)));
}
