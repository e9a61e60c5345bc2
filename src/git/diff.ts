import type { Repository } from './repository';
import { git, gitList, runGit } from './run-git';

export interface ChangedFile {
  status: 'added' | 'modified' | 'deleted' | 'renamed';
  path: string;
  oldPath: string | null;
}

const STATUSES: Record<string, ChangedFile['status']> = { A: 'added', D: 'deleted', R: 'renamed' };

// Unlike `git diff`, `diff-tree` ignores the settings for colours, prefixes and external tools.
const DIFF = ['diff-tree', '-r', '--find-renames', '--ignore-submodules=none'];

export async function changedFiles(
  repository: Repository,
  from: string,
  to: string,
): Promise<ChangedFile[]> {
  const args = [...DIFF, '--name-status', '-z', '--end-of-options', from, to, '--'];
  const records = await gitList(repository.checkout, args);
  const files: ChangedFile[] = [];
  for (let at = 0; at < records.length;) {
    const next = (): string => records[at++] ?? '';
    const status = STATUSES[next().charAt(0)] ?? 'modified';
    const oldPath = status === 'renamed' ? next() : null;
    files.push({ status, path: next(), oldPath });
  }
  return files;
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
