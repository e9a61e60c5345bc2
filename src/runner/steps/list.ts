import picomatch from 'picomatch';
import { explain, Problem } from '../../common/problem';
import type { Rev } from '../../common/revisions';
import type { Outcome, StepInput } from '../../engine/steps';
import { foldersOf } from '../../git/trees';
import type { ItemSource } from '../../workflow/model';
import type { ResultStore } from '../results';
import type { StepContext } from './context';

/** Reads the items of a `forEach` from the task's baseline. */
export async function list(
  { source, baseline, task: { listing } }: StepInput & { step: 'list' },
  { results }: StepContext,
): Promise<Outcome> {
  try {
    const items = await itemsOf(source, baseline, results);
    const changed = listing?.tree
      ? await results.changedFiles({ from: listing.tree, to: baseline.tree })
      : null;
    const isOnlyChange = source.kind === 'lines' && changed?.join('\0') === source.path;
    return { kind: 'listed', tree: baseline.tree, items, isOnlyChange };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return { kind: 'failed', reason: 'list', message: explain(error) };
  }
}

async function itemsOf(source: ItemSource, baseline: Rev, results: ResultStore): Promise<string[]> {
  if (source.kind === 'list') return source.items;
  if (source.kind === 'lines')
    return linesOf(source.path, await results.read(baseline, source.path));
  const files = await results.filesOf(baseline);
  const paths = source.glob.endsWith('/') ? [...foldersOf(files)].sort() : files;
  const isMatch = picomatch(source.glob.replace(/^\.?\/|\/$/g, '') || '*', { dot: true });
  return paths.filter((path) => isMatch(path));
}

function linesOf(path: string, bytes: Uint8Array | null): string[] {
  if (!bytes) {
    const remedy =
      'Commit it, or depend on the task that writes it. A file that git ignores does not count.';
    throw new Problem(
      'unreadable-file',
      `Its baseline has no file ${path} to read the items from.`,
      remedy,
    );
  }
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).split(/[\r\n]+/);
  } catch {
    throw new Problem('not-utf8', `${path} is not UTF-8 text.`, 'Save it again as UTF-8.');
  }
}
