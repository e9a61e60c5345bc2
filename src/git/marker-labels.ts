import { fileAt } from './diff';
import { conflictedPaths, type TreeMerge } from './merge-tree';
import type { Repository } from './repository';
import { git } from './run-git';
import { editTree } from './scratch';
import { isRegularFile, treeEntries } from './trees';

const LABELLED_MARKER = /^([<>]{7,} )([0-9a-f]{40,64})\b/gm;

/** The merge's tree, with labels in place of the commit ids that git writes after its markers. */
export async function labelMarkers(
  repository: Repository,
  merge: TreeMerge,
  labels: ReadonlyMap<string, string>,
): Promise<string> {
  const entries = await treeEntries(repository.checkout, merge.tree);
  const edits: [string, string][] = [];
  for (const path of conflictedPaths(merge)) {
    const entry = entries.get(path);
    if (!entry || !isRegularFile(entry)) continue;
    // Latin-1 keeps every byte, whatever the file's encoding.
    const text = (await fileAt(repository, merge.tree, path))?.toString('latin1') ?? '';
    const labelled = text.replace(
      LABELLED_MARKER,
      (_, marker: string, id: string) =>
        marker + Buffer.from(labels.get(id) ?? id).toString('latin1'),
    );
    if (labelled === text) continue;
    const input = Buffer.from(labelled, 'latin1');
    const blob = await git(repository.checkout, ['hash-object', '-w', '--stdin'], { input });
    edits.push([path, entry.replace(/\w+$/, blob)]);
  }
  return edits.length > 0 ? editTree(repository, merge.tree, edits) : merge.tree;
}
