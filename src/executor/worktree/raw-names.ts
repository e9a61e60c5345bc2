import { sep } from 'node:path';
import { nulTerminated, runGit, type GitDirectory } from '../../git/run-git';
import { treeChanges, type TreeChange } from '../../git/trees';
import type { WorktreeLocation } from './location';

// A file's name need not be valid UTF-8, so names that go back to git are kept raw: as one character
// for each byte.

export const decode = (name: string): string => Buffer.from(name, 'latin1').toString();

export function onDisk(location: WorktreeLocation, name: string): Buffer {
  return Buffer.concat([Buffer.from(location.folder + sep), Buffer.from(name, 'latin1')]);
}

export async function rawOutput(place: GitDirectory, args: string[]): Promise<string> {
  return (await runGit(place, args)).stdout.toString('latin1');
}

/** Gives a command these names on its standard input. Returns git's complaints. */
export async function gitWithNames(
  place: GitDirectory,
  args: string[],
  names: string[],
): Promise<string> {
  if (names.length === 0) return '';
  const input = Buffer.from(nulTerminated(names), 'latin1');
  return (await runGit(place, [...args, '-z', '--stdin'], { input })).stderr;
}

export function rawChanges(place: GitDirectory, from: string, to: string): Promise<TreeChange[]> {
  return treeChanges(place, from, to, 'latin1');
}
