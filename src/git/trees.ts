import { git, gitList, type GitDirectory } from './run-git';

/** Entries are written `<mode> <object id>`, as `git update-index --index-info` reads them. */
export interface TreeChange {
  path: string;
  before: string;
  after: string;
}

export const isAbsent = (entry: string): boolean => entry.startsWith('000000');
export const isGitlink = (entry: string): boolean => entry.startsWith('160000');
export const isRegularFile = (entry: string): boolean => entry.startsWith('100');
export const objectOf = (entry: string): string => entry.slice('100644 '.length);

/** Whether it has content in this repository: it is there, and no submodule. */
export const isBlob = (entry: string): boolean => !isAbsent(entry) && !isGitlink(entry);

/** Every file, link and submodule of a tree, by path. */
export async function treeEntries(place: GitDirectory, tree: string): Promise<Map<string, string>> {
  const records = await gitList(place, ['ls-tree', '-r', '-z', '--full-tree', tree]);
  return new Map(
    records.map((record) => {
      const tab = record.indexOf('\t');
      return [record.slice(tab + 1), record.slice(0, tab).replace(/ \w+ /, ' ')];
    }),
  );
}

export async function treeChanges(
  place: GitDirectory,
  from: string,
  to: string,
  encoding?: BufferEncoding,
): Promise<TreeChange[]> {
  if (from === to) return [];
  const options = ['-r', '-z', '--no-renames', '--ignore-submodules=none'];
  return changesIn(await gitList(place, ['diff-tree', ...options, from, to, '--'], { encoding }));
}

/** Reads the records of git's raw diff format. */
export function changesIn(records: string[]): TreeChange[] {
  const changes: TreeChange[] = [];
  for (let at = 0; at < records.length; at += 2) {
    const [header = '', path = ''] = records.slice(at, at + 2);
    const [oldMode = '', newMode = '', oldId = '', newId = ''] = header.slice(1).split(' ');
    changes.push({ path, before: `${oldMode} ${oldId}`, after: `${newMode} ${newId}` });
  }
  return changes;
}

/** In how many files each of `others` differs from `tree`. One that git has lost is left out. */
export async function distancesTo(
  place: GitDirectory,
  tree: string,
  others: string[],
): Promise<Map<string, number>> {
  const input = [...new Set(others)].map((other) => `${other} ${tree}\n`).join('');
  const args = ['diff-tree', '--stdin', '-r', '--no-renames'];
  const output = await git(place, args, { input, answers: [128] });
  // Git repeats each pair, and then gives a line that starts with a colon for each file.
  const pairs = output.split(/\n(?!:)/).map((answer) => answer.split('\n'));
  return new Map(pairs.map(([pair = '', ...files]) => [pair.slice(0, tree.length), files.length]));
}

/** The folders that hold these paths, at every level. */
export function foldersOf(paths: Iterable<string>): Set<string> {
  const folders = new Set<string>();
  for (const path of paths) {
    for (let end = path.lastIndexOf('/'); end > 0; end = path.lastIndexOf('/', end - 1)) {
      const folder = path.slice(0, end);
      if (folders.has(folder)) break;
      folders.add(folder);
    }
  }
  return folders;
}

/** The entries of one side, for `setEntries` and `editTree`. */
export function entriesOf(changes: TreeChange[], side: 'before' | 'after'): [string, string][] {
  return changes.map((change) => [change.path, change[side]]);
}
