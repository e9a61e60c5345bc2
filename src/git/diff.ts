import { FILE_MODES, type ChangedFile, type FileVersion } from '../common/changed-file';
import type { Repository } from './repository';
import { git, gitList, runGit } from './run-git';
import { isAbsent } from './trees';

const STATUSES: Record<string, ChangedFile['status']> = { A: 'added', D: 'deleted', R: 'renamed' };

// Unlike `git diff`, `diff-tree` ignores the settings for colours, prefixes and external tools.
export const DIFF = ['diff-tree', '-r', '--find-renames', '--ignore-submodules=none'];

/** The editor compares nothing larger, and git would take seconds to count its lines. */
export const LARGEST_TEXT_MIB = 50;

export async function changedFiles(
  repository: Repository,
  from: string,
  to: string,
): Promise<ChangedFile[]> {
  const args = [...DIFF, '--raw', '--numstat', '-z', '--end-of-options', from, to, '--'];
  const threshold = ['-c', `core.bigFileThreshold=${LARGEST_TEXT_MIB}m`];
  const records = await gitList(repository.checkout, [...threshold, ...args]);
  let at = 0;
  const next = (): string => records[at++] ?? '';

  const files: ChangedFile[] = [];
  while (records[at]?.startsWith(':')) {
    const [oldMode = '', mode = '', oldId = '', id = '', letter = ''] = next().slice(1).split(' ');
    const status = STATUSES[letter.charAt(0)] ?? 'modified';
    const oldPath = status === 'renamed' ? next() : null;
    const [before, after] = [versionOf(oldMode, oldId), versionOf(mode, id)];
    const lines = { binary: false, insertions: 0, deletions: 0 };
    files.push({ status, path: next(), oldPath, ...lines, before, after });
  }
  // Then come the counts of lines, in the same order. A rename's is followed by both its paths.
  for (const file of files) {
    const [insertions, deletions] = next().split('\t', 2);
    file.binary = insertions === '-';
    file.insertions = Number(insertions) || 0;
    file.deletions = Number(deletions) || 0;
    if (file.status === 'renamed') at += 2;
  }
  await addSizes(
    repository,
    files.flatMap(({ before, after }) => [before ?? [], after ?? []].flat()),
  );
  return files;
}

function versionOf(mode: string, object: string): FileVersion | null {
  return isAbsent(mode) ? null : { mode, object, size: null };
}

async function addSizes({ checkout }: Repository, versions: FileVersion[]): Promise<void> {
  const stored = versions.filter(({ mode }) => mode !== FILE_MODES.submodule);
  if (stored.length === 0) return;
  const input = stored.map(({ object }) => `${object}\n`).join('');
  const sizes = await git(checkout, ['cat-file', '--batch-check=%(objectsize)'], { input });
  const lines = sizes.split('\n');
  for (const [index, version] of stored.entries()) version.size = Number(lines[index]);
}

/** In bytes; 0 if the commit has no file there. */
export async function sizeAt(
  repository: Repository,
  commit: string,
  path: string,
): Promise<number> {
  const args = ['cat-file', '--batch-check=%(objectsize)', '-z'];
  const options = { input: `${commit}:${path}\0`, answers: [128] };
  return Number(await git(repository.checkout, args, options)) || 0;
}

/** The stored content of a file, or null if the commit has no file there. */
export async function fileAt(
  repository: Repository,
  commit: string,
  path: string,
): Promise<Buffer | null> {
  const { stdout } = await runGit(
    repository.checkout,
    ['cat-file', '--batch=%(objecttype)', '-z'],
    {
      input: `${commit}:${path}\0`,
      answers: [128],
    },
  );
  const header = 'blob\n';
  const isFile = stdout.toString('utf8', 0, header.length) === header;
  return isFile ? stdout.subarray(header.length, -1) : null;
}

/** The patch between two trees, or only its summary if it changes more than `mostLines`. */
export async function patchOrSummary(
  { checkout }: Repository,
  { from, to }: { from: string; to: string },
  mostLines: number,
): Promise<string> {
  const diff = (...format: string[]): Promise<string> =>
    git(checkout, ['-c', 'core.quotePath=false', ...DIFF, ...format, from, to, '--']);
  const counts = (await diff('--shortstat')).match(/\d+/g) ?? [];
  const isSmall = counts.reduce((sum, count) => sum + Number(count), 0) <= mostLines;
  return diff('--stat=200', '--stat-count=100', ...(isSmall ? ['--patch'] : []));
}
