import { mkdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { ignoredAmong } from '../git/ignored';
import type { Repository } from '../git/repository';
import { missingPaths } from '../git/revisions';
import { checkOutRules, withScratch } from '../git/scratch';
import { commandsOf } from '../workflow/commands';
import { located, type HandOffs, type Prompt } from '../workflow/hand-offs';
import type { WrittenWorkflow } from '../workflow/parse';
import { passedPaths } from '../workflow/passed-paths';
import { repositoryPath } from '../workflow/paths';
import type { Report } from '../workflow/report';
import { quote } from '../workflow/spelling';
import { scalarOf, scalarsOf } from '../workflow/written-tasks';
import { baseOf, copiedPaths } from './uncommitted-inputs';

/** Warns of outputs and hand-off files that no result would hold, because git ignores them. */
export async function warnOfIgnoredPaths(
  repository: Repository,
  workflow: { written: WrittenWorkflow; prompts: Prompt[]; handOffs: HandOffs },
  pinnedBase: string | undefined,
  report: Report,
): Promise<void> {
  const { written, prompts, handOffs } = workflow;
  const { reading, tasks, text } = written;
  const outputs = tasks.flatMap((task) =>
    scalarsOf(task.reading, 'outputs').flatMap((node) => {
      const path = repositoryPath(node.text);
      return path === null ? [] : [{ task: task.id, node, path }];
    }),
  );
  const commands = commandsOf(reading, tasks).flatMap(({ kind, node, task }) =>
    kind === 'run' && task !== undefined ? [{ task, ...located(node, text) }] : [],
  );
  const outputPaths = new Set(outputs.map(({ path }) => path));
  const copied = await copiedPaths(repository.checkout, reading);
  const setup = scalarOf(reading.fields?.get('workspace'), 'setup')?.text ?? '';
  const passed = passedPaths([...prompts, ...commands], handOffs).filter(
    ({ path }) =>
      !outputPaths.has(path) &&
      !setup.includes(path) &&
      !copied.ignores(isFolder(path) ? `${path}/` : path),
  );
  const paths = [...outputPaths, ...passed.map(({ path }) => path)];
  const base = paths.length === 0 ? null : await baseOf(repository, reading, pinnedBase);
  if (base === null) return;

  const ignored = await ignoredInWorktree(repository, base, paths);
  for (const { task, node, path } of outputs.filter((it) => ignored.has(it.path))) {
    const message = `Git ignores ${quote(path)}, so it will not be in the result of ${quote(task)}, and that task will fail. Use another path, or commit a .gitignore that allows it.`;
    report.warn(node, 'ignored-output', message, { task });
  }
  for (const { path, writer, mention, reader } of passed.filter((it) => ignored.has(it.path))) {
    const message = `Task ${quote(reader)} will not get ${quote(path)} from ${quote(writer.task)}, because git ignores it. Use another path, or commit a .gitignore that allows it.`;
    report.warn(writer.locate(mention), 'ignored-hand-off', message, { task: writer.task });
  }
}

/** It does not exist yet, so only its name can tell. */
const isFolder = (path: string): boolean => posix.extname(path) === '';

/** By the rules that a task would have: those of the base commit, not those of the checkout. */
async function ignoredInWorktree(
  repository: Repository,
  base: string,
  paths: string[],
): Promise<Set<string>> {
  const ignored = await withScratch(repository, async (scratch) => {
    await checkOutRules(scratch, base, '.gitignore');
    for (const path of paths.filter(isFolder)) {
      // A name that the disk refuses is judged as a file's.
      await mkdir(join(scratch.folder, path), { recursive: true }).catch(() => undefined);
    }
    return ignoredAmong(scratch, paths);
  });
  return new Set(await missingPaths(repository, base, [...ignored]));
}
