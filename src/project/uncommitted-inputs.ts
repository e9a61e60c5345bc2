import { readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import ignore from 'ignore';
import { Problem } from '../common/problem';
import { resolveBase, uncommittedPaths } from '../git/revisions';
import type { HandOffs, Prompt } from '../workflow/hand-offs';
import { MentionFinder, type PathTree } from '../workflow/mentions';
import { cleanPattern } from '../workflow/paths';
import type { Reading } from '../workflow/reading';
import { scalarOf, scalarsOf } from '../workflow/written-tasks';
import type { Repository } from '../git/repository';

/** Warns of files that prompts name, but that would be missing or different in a worktree. */
export async function warnOfUncommittedInputs(
  repository: Repository,
  workflow: { reading: Reading; prompts: Prompt[]; handOffs: HandOffs },
  pinnedBase: string | undefined,
): Promise<void> {
  const { reading, prompts, handOffs } = workflow;
  const { tree, files } = checkoutTree(repository.checkout);
  const finder = new MentionFinder(tree);
  const named = new Set(prompts.flatMap(({ text }) => finder.find(text).map(({ path }) => path)));
  const copied = await copiedPaths(repository.checkout, reading);
  const inputs = [...named].filter((path) => files.has(path) && !copied.ignores(path));
  if (inputs.length === 0) return;
  const base = await baseOf(repository, reading, pinnedBase);
  if (base === null) return;
  const uncommitted = await uncommittedPaths(repository, base, inputs);
  handOffs.warnOfUncommittedInputs(prompts, finder, new Set(uncommitted));
}

/** Null if there is nothing to compare with. Starting a run says why. */
export async function baseOf(
  repository: Repository,
  workflow: Reading,
  pinnedBase: string | undefined,
): Promise<string | null> {
  try {
    const baseRef = scalarOf(workflow, 'baseRef')?.text ?? 'HEAD';
    return pinnedBase ?? (await resolveBase(repository, baseRef)).commit;
  } catch (error) {
    if (error instanceof Problem && error.kind === 'invalid') return null;
    throw error;
  }
}

/** Lists only the folders that a prompt leads into, never through a link. */
function checkoutTree(checkout: string): {
  tree: PathTree;
  files: Set<string>;
} {
  const files = new Set<string>();
  const folders = new Set(['']);
  const namesIn = (folder: string): string[] => {
    if (!folders.has(folder)) return [];
    try {
      const entries = readdirSync(join(checkout, folder), {
        withFileTypes: true,
      });
      for (const entry of entries.filter(({ name }) => name !== '.git')) {
        const path = folder === '' ? entry.name : `${folder}/${entry.name}`;
        (entry.isDirectory() ? folders : files).add(path);
      }
      return entries.map(({ name }) => name);
    } catch {
      return [];
    }
  };
  return { tree: { namesIn }, files };
}

export async function copiedPaths(checkout: string, workflow: Reading): Promise<ignore.Ignore> {
  const patterns = scalarsOf(workflow.fields?.get('workspace'), 'copy');
  return ignore({ allowRelativePaths: true })
    .add(patterns.map(({ text }) => cleanPattern(text)))
    .add(await readFile(join(checkout, '.worktreeinclude'), 'utf8').catch(() => ''));
}
