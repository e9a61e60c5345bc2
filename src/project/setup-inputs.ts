import { existsSync } from 'node:fs';
import { join } from 'node:path';
import ignore from 'ignore';
import type { Repository } from '../git/repository';
import { treeEntries } from '../git/trees';
import { allNearest } from '../workflow/nearest';
import type { WrittenWorkflow } from '../workflow/parse';
import { cleanPattern, patternStaysInside, repositoryPath } from '../workflow/paths';
import type { Report } from '../workflow/report';
import { quote } from '../workflow/spelling';
import { didYouMean, fixesOf, replacements } from '../workflow/suggestions';
import { scalarsOf } from '../workflow/written-tasks';
import { baseOf, copiedPaths } from './uncommitted-inputs';

/** A misspelt input never changes, so tasks would go on with the packages of an old lock file. */
export async function warnOfUnmatchedSetupInputs(
  repository: Repository,
  { reading, tasks }: WrittenWorkflow,
  pinnedBase: string | undefined,
  report: Report,
): Promise<void> {
  const inputs = scalarsOf(reading.fields?.get('workspace'), 'setupInputs').filter(
    ({ text }) => patternStaysInside(text) && !text.startsWith('!'),
  );
  const base = inputs.length === 0 ? null : await baseOf(repository, reading, pinnedBase);
  if (base === null) return;
  const outputs = tasks
    .flatMap((task) => scalarsOf(task.reading, 'outputs'))
    .flatMap(({ text }) => repositoryPath(text) ?? []);
  const files = [...(await treeEntries(repository.checkout, base)).keys(), ...outputs];
  const copied = await copiedPaths(repository.checkout, reading);

  for (const node of inputs) {
    const pattern = cleanPattern(node.text);
    const matcher = ignore({ allowRelativePaths: true, ignorecase: false }).add(pattern);
    const path = repositoryPath(pattern.replace(/^\//, ''));
    if (path === null || copied.ignores(path)) continue;
    if (files.some((file) => matcher.ignores(file))) continue;
    const exists = existsSync(join(repository.checkout, path));
    const near = exists ? [] : allNearest(path, new Set(files));
    const remedy = exists
      ? 'Commit it, or list it under "copy".'
      : (didYouMean(near) ??
        'Correct the path. If a task creates it, list it under its "outputs".');
    const message = `${quote(node.text)} matches no committed file, so it cannot tell when "setup" has to run again. ${remedy}`;
    report.warn(node, 'unmatched-setup-input', message, fixesOf(replacements(near)));
  }
}
