import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readBlob } from '../../git/inspect';
import type { TreeMerge } from '../../git/merge-tree';
import type { Repository } from '../../git/repository';
import { runGit } from '../../git/run-git';
import { withScratch } from '../../git/scratch';
import { isGitlink, objectOf } from '../../git/trees';

/** Longer than any marker that a file holds by itself. */
const MARKER_SIZE = 61;
const MARKER = new RegExp(`^([<|=>])\\1{${MARKER_SIZE - 1}}.*\\n`, 'm');
/** `git merge-file` exits with the number of conflicts, or with 255 for a binary file. */
const EXIT_CODES = Array.from({ length: 255 }, (_, i) => i + 1);
const CONTEXT_LINES = 3;

/**
 * Whether a resolution has neither side's change where they conflict. A merge editor starts from
 * the common ancestor's lines, so that is what one saves that was only opened.
 */
export async function dropsBothSides(
  repository: Repository,
  stages: TreeMerge['stages'],
  resolution: Buffer | null,
): Promise<boolean> {
  if (stages.length < 2 || stages.some(({ entry }) => isGitlink(entry))) return false;
  const [base, ours, theirs] = await Promise.all(
    [1, 2, 3].map(async (number) => {
      const entry = stages.find(({ stage }) => stage === number)?.entry;
      return entry ? readBlob(repository, objectOf(entry)) : null;
    }),
  );
  if (!resolution) return Boolean(ours && theirs);
  if ([ours, theirs].some((side) => side?.equals(resolution))) return false;
  if (base?.equals(resolution)) return true;
  if (!ours || !theirs) return false;

  const ancestor = base ?? Buffer.alloc(0);
  const resolved = framed(resolution);
  const [linesBefore, linesNow] = [new Set(linesOf(framed(ancestor))), new Set(linesOf(resolved))];
  return (await conflictsIn(repository, [ours, ancestor, theirs])).some((hunk) => {
    const added = linesOf(hunk.ours + hunk.theirs).filter((line) => !linesBefore.has(line));
    if (added.some((line) => line.trim() !== '' && linesNow.has(line))) return false;
    const has = (text: string): boolean =>
      resolved.includes(`\n${hunk.before}${text}${hunk.after}`);
    // To leave no lines is to choose a side, if that side deleted them.
    return has(hunk.base) || (hunk.ours !== '' && hunk.theirs !== '' && has(''));
  });
}

type Hunk = Record<'before' | 'ours' | 'base' | 'theirs' | 'after', string>;

function conflictsIn(repository: Repository, versions: Buffer[]): Promise<Hunk[]> {
  return withScratch(repository, async (scratch) => {
    const names = versions.map((_, at) => String(at));
    for (const [at, bytes] of versions.entries())
      await writeFile(join(scratch.folder, String(at)), bytes);
    const args = ['merge-file', '--stdout', '--diff3', `--marker-size=${MARKER_SIZE}`, ...names];
    const { stdout } = await runGit(scratch, args, { answers: EXIT_CODES });
    const parts = framed(stdout)
      .slice(1)
      .split(MARKER)
      .filter((_, at) => at % 2 === 0);
    const hunks: Hunk[] = [];
    for (let at = 0; at + 4 < parts.length; at += 4) {
      const [before = '', ours = '', base = '', theirs = '', after = ''] = parts.slice(at, at + 5);
      hunks.push({
        ...{ ours, base, theirs },
        before: linesOf(before).slice(-CONTEXT_LINES).join(''),
        after: linesOf(after).slice(0, CONTEXT_LINES).join(''),
      });
    }
    return hunks;
  });
}

/** With a line of its own at each end, so that a conflict there has lines around it too. */
function framed(bytes: Buffer): string {
  const text = bytes
    .toString('latin1')
    .replaceAll('\r\n', '\n')
    .replace(/[^\n]$/, '$&\n');
  return `\n\0\n${text}\0\n`;
}

function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n/g) ?? [];
}
