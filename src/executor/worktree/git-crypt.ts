import { existsSync } from 'node:fs';
import { copyFile, mkdir, symlink, writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import type { Environment } from '../../common/environment';
import { gitDirOf } from '../../git/checkouts';
import { namesIn, remove, textOf } from '../../git/files';

interface Place {
  repository: { commonDir: string };
  folder: string;
  gitDir: string;
}

const keysIn = (gitDir: string): string => join(gitDir, 'git-crypt', 'keys');
const settingsFile = (gitDir: string): string => join(gitDir, 'plait-git-crypt');

/** Without a key, git would store a changed file as plain text. This lets only stored content pass. */
const ONLY_UNCHANGED =
  'git cat-file blob $(git hash-object --no-filters --stdin) 2>/dev/null || ' +
  '{ echo git-crypt is locked, so %f cannot be encrypted. Undo the change to it in $PWD. >&2; exit 1; }';

/**
 * git-crypt looks for its keys in each worktree's own git directory. Each key gets a link of its
 * own, because through a link to their folder a task's `git-crypt lock` would delete the user's.
 */
export async function linkKeys(place: Place, checkout: string, isNew: boolean): Promise<void> {
  const { folder: source, names } = await findKeys(place, checkout);
  const target = keysIn(place.gitDir);
  if (!isNew && (await namesIn(target)).sort().join('/') !== names.join('/')) {
    throw new Error('The repository has been locked or unlocked since these files were written.');
  }
  if (names.length === 0) return;
  await remove(target);
  await mkdir(target, { recursive: true, mode: 0o700 });
  for (const name of names) {
    const [key, link] = [join(source, name), join(target, name)];
    // Windows lets few users make links.
    await symlink(relative(target, key), link).catch(() => copyFile(key, link));
  }
}

/** Keeps plain text out of commits while the repository is locked, also if that happens later. */
export async function requireEncryption({ folder, gitDir }: Place): Promise<void> {
  const [keys, rules] = await Promise.all([
    namesIn(keysIn(gitDir)),
    textOf(join(folder, '.gitattributes')),
  ]);
  const unlocked = keys.map((key) => (key === 'default' ? 'git-crypt' : `git-crypt-${key}`));
  const filters = new Set([...unlocked, ...(rules?.match(/(?<=\sfilter=)git-crypt[\w-]*/g) ?? [])]);
  if (filters.size === 0) return;
  const sections = [...filters].map((filter) => {
    const commands = unlocked.includes(filter) ? '' : `smudge = cat\nclean = "${ONLY_UNCHANGED}"\n`;
    return `[filter "${filter}"]\nrequired = true\n${commands}`;
  });
  await writeFile(settingsFile(gitDir), sections.join(''));
}

/** The variables that give those settings to Plait's own git calls. */
export function encryptionSettings(gitDir: string): Environment {
  if (!existsSync(settingsFile(gitDir))) return {};
  const next = Number(process.env.GIT_CONFIG_COUNT) || 0;
  return {
    GIT_CONFIG_COUNT: String(next + 1),
    [`GIT_CONFIG_KEY_${next}`]: 'include.path',
    [`GIT_CONFIG_VALUE_${next}`]: settingsFile(gitDir),
  };
}

async function findKeys(
  { repository: { commonDir } }: Place,
  checkout: string,
): Promise<{ folder: string; names: string[] }> {
  for (const gitDir of new Set([(await gitDirOf(checkout)) ?? commonDir, commonDir])) {
    const names = await namesIn(keysIn(gitDir));
    if (names.length > 0) return { folder: keysIn(gitDir), names: names.sort() };
  }
  return { folder: '', names: [] };
}
