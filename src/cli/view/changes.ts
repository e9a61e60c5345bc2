import type { ChangedFile } from '../../common/changed-file';
import { count, listed } from '../../common/words';
import type { AcceptedSoFar } from '../../protocol/replies';
import { alignColumns } from './columns';
import { oneLine, type Paint } from './text';

const WIDEST_BAR = 40;

/** In the form of `git diff --stat`. */
export function statLines(files: ChangedFile[], paint: Paint): string[] {
  const total = (of: (file: ChangedFile) => number): number =>
    files.reduce((sum, file) => sum + of(file), 0);
  const most = files.reduce((max, it) => Math.max(max, it.insertions + it.deletions), WIDEST_BAR);
  const bar = (sign: string, lines: number): string =>
    sign.repeat(Math.ceil((lines * WIDEST_BAR) / most));
  const rows = files.map(({ path, oldPath, binary, insertions, deletions }) => [
    ` ${oneLine(oldPath === null ? path : `${oldPath} => ${path}`)}`,
    `| ${binary ? 'Bin' : insertions + deletions}`,
    paint('green', bar('+', insertions)) + paint('red', bar('-', deletions)),
  ]);
  const sums = [
    `${count(files.length, 'file')} changed`,
    `${count(
      total((it) => it.insertions),
      'insertion',
    )}(+)`,
    `${count(
      total((it) => it.deletions),
      'deletion',
    )}(-)`,
  ];
  return [...alignColumns(rows), ` ${sums.join(', ')}`];
}

/** As comments, which `git apply` passes over. */
export function soFarLines({ tasks, conflicts }: AcceptedSoFar): string[] {
  if (tasks.length === 0) return ['# No task is accepted yet.'];
  const clash = `# They conflict in ${oneLine(listed(conflicts))}. Conflict markers show where.`;
  return [
    `# The tasks that are accepted so far: ${oneLine(listed(tasks, 10))}.`,
    ...(conflicts.length > 0 ? [clash] : []),
    '',
  ];
}
