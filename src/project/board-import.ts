import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { parse } from 'jsonc-parser';
import { glob } from 'tinyglobby';
import * as z from 'zod';
import type { Board } from '../board/board';
import { applyTaskList } from '../board/import/apply';
import { readTaskList } from '../board/import/read';
import type { ImportReport } from '../board/import/report';
import { tagsIn } from '../board/import/task-master';
import { BoardStore } from '../board/store';
import { Problem } from '../common/problem';
import { loadBoardRules } from './board-settings';
import { pathInside, readText, realPathOf } from './files';
import { boardSettingsFile } from './workflow-files';

interface ImportRequest {
  /** Absolute, like the two folders. */
  file: string;
  checkout: string;
  boardFolder: string;
  tag?: string;
  dryRun: boolean;
}

const LIMIT = { bytes: 32 * 2 ** 20, message: 'A task list may have at most 32 MiB. Split it.' };

/** Puts another tool's task list on the board. If it throws, nothing has changed. */
export async function importTaskList(request: ImportRequest): Promise<ImportReport> {
  const { tag, dryRun } = request;
  const [file, checkout] = [realPathOf(request.file), realPathOf(request.checkout)];
  const nameOf = (path: string): string =>
    (pathInside(checkout, path) ?? path).replaceAll(sep, '/');
  const path = nameOf(file);
  const read = await readText(file, path, LIMIT);
  if (!('text' in read))
    throw new Problem(read.code, read.message, 'Nothing was imported.', 'invalid');

  const neighbours = (await specFilesBeside(file)).map(nameOf);
  const list = readTaskList({
    path,
    text: read.text,
    neighbours,
    tag,
    currentTag: await currentTagOf(file),
  });
  const { ids } = await loadBoardRules(boardSettingsFile(checkout));
  const isGone = (earlier: string): boolean => !existsSync(resolve(checkout, earlier));
  const apply = (board: Board): ReturnType<typeof applyTaskList> =>
    applyTaskList(board, list, { path, ids, isGone });
  const store = new BoardStore(request.boardFolder);
  const { tasks, notes } = await (dryRun ? store.simulate(apply) : store.change(apply));
  return {
    format: list.format,
    tag: list.tag,
    file: path,
    dryRun,
    tasks,
    notes: [...list.notes, ...notes],
  };
}

/** Those of a Task Master file, its current one first. Any other file has none. */
export async function tagsOf(file: string): Promise<string[]> {
  const [read, current] = [await readText(file, file, LIMIT), await currentTagOf(file)];
  const tags =
    'text' in read && /^\s*\{/.test(read.text) ? [...tagsIn(parse(read.text)).keys()] : [];
  return tags.sort((a, b) => Number(b === current) - Number(a === current));
}

/** The names that Spec Kit and Kiro give them. The folder may hold much else. */
const SPEC_FILES = [
  '{spec,plan,research,data-model,quickstart,requirements,bugfix,design}.md',
  'contracts/*',
];

async function specFilesBeside(file: string): Promise<string[]> {
  const cwd = dirname(file);
  // In a spec's own folder, every document belongs to it.
  const patterns = basename(dirname(cwd)) === 'specs' ? [...SPEC_FILES, '*.md'] : SPEC_FILES;
  const names = await glob(patterns, { cwd, expandDirectories: false });
  return names.sort().flatMap((name) => (name === basename(file) ? [] : join(cwd, name)));
}

const taskMasterState = z.object({ currentTag: z.string() }).transform((it) => it.currentTag);
const taskMasterConfig = z
  .object({ global: z.object({ defaultTag: z.string() }) })
  .transform((it) => it.global.defaultTag);

/** Task Master keeps it in the folder above its list. */
async function currentTagOf(file: string): Promise<string | undefined> {
  const tagIn = async (name: string, schema: z.ZodType<string>): Promise<string | undefined> => {
    const read = await readText(join(dirname(file), '..', name), name, LIMIT);
    return 'text' in read ? schema.safeParse(parse(read.text)).data : undefined;
  };
  return (
    (await tagIn('state.json', taskMasterState)) ?? (await tagIn('config.json', taskMasterConfig))
  );
}
