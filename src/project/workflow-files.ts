import { stat } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { glob } from 'tinyglobby';
import { Problem } from '../common/problem';
import { BOARD_WORKFLOW } from '../workflow/model';
import { nearest } from '../workflow/nearest';
import { quote } from '../workflow/spelling';
import { pathInside, realOrSame } from './files';

export interface WorkflowFile {
  name: string;
  /** Absolute. */
  file: string;
}

export const WORKFLOW_FOLDER = '.plait/workflows';
const FOLDERS = [WORKFLOW_FOLDER, '.codedag/dags'];
const EXTENSION = /\.(ya?ml|json)$/i;
const NAMES_SHOWN = 10;

export function boardSettingsFile(checkout: string): string {
  return join(checkout, '.plait', 'board.yaml');
}

/** Where git cannot be asked, the folder above the workflow folder counts as the checkout. */
export function projectFolderOf(file: string): string | null {
  const place = /\/(\.plait\/(workflows\/|board\.yaml$)|\.codedag\/dags\/)/;
  const at = file.replaceAll(sep, '/').search(place);
  return at < 0 ? null : file.slice(0, at + 1);
}

/**
 * The workflows of a checkout, by name. Two files may have one name; `findWorkflow` says so. Those of
 * the folders on the way to `places` count too, unless the checkout's top has one of the same name.
 */
export async function listWorkflows(
  checkout: string,
  ...places: string[]
): Promise<WorkflowFile[]> {
  const all = await workflowsIn(checkout);
  for (const folder of new Set(places.flatMap((place) => foldersBelow(checkout, place)))) {
    const own = (await workflowsIn(folder)).map(({ file }) => workflowAt(checkout, file));
    all.push(...own.filter(({ name }) => !all.some((other) => other.name === name)));
  }
  return all.sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
}

/** From `place` up to the top, without that. */
function foldersBelow(checkout: string, place: string): string[] {
  return pathInside(checkout, place) ? [place, ...foldersBelow(checkout, dirname(place))] : [];
}

async function workflowsIn(folder: string): Promise<WorkflowFile[]> {
  const lists = await Promise.all(
    FOLDERS.map(async (home) => {
      const cwd = resolve(folder, home);
      const paths = await glob('**/*.{yaml,yml,json}', {
        cwd,
        caseSensitiveMatch: false,
      });
      return paths.sort().map((path) => ({ name: nameOf(path), file: join(cwd, path) }));
    }),
  );
  return lists.flat();
}

/** A file in a workflow folder is named by its path there, and any other by its base name. */
export function workflowAt(checkout: string, file: string): WorkflowFile {
  const absolute = resolve(checkout, file);
  for (const folder of FOLDERS) {
    const home = join(checkout, folder);
    // The editor may know the checkout by a path through a link, and git by its real one.
    const path =
      pathInside(home, absolute) ??
      pathInside(realOrSame(home), join(realOrSame(dirname(absolute)), basename(absolute)));
    if (path !== null) return { name: nameOf(path), file: join(home, path) };
  }
  return { name: nameOf(basename(absolute)), file: absolute };
}

/** Takes a name, or the path of a file from `cwd`. With `@` and an alias after it, so has the answer's name. */
export async function findWorkflow(
  checkout: string,
  nameOrPath: string,
  cwd: string,
): Promise<WorkflowFile> {
  const workflows = await listWorkflows(checkout, cwd);
  const path = resolve(cwd, nameOrPath);
  const named = workflows.find(({ name }) => name === nameOf(nameOrPath));
  // A workflow wins over a file of the same name, such as a script called `build`.
  const isPath = (!named || EXTENSION.test(nameOrPath)) && (await isFile(path));
  const found = isPath ? workflowAt(checkout, path) : named;
  const [, plain, alias] = /^(.+)@([^@/\\]*)$/.exec(nameOrPath) ?? [];
  if (!found && plain && alias !== undefined)
    return withAlias(await findWorkflow(checkout, plain, cwd), alias);
  if (!found) throw unknownWorkflow(nameOrPath, workflows);

  if (found.name.toLowerCase() === BOARD_WORKFLOW) {
    const message = `The name "${BOARD_WORKFLOW}" is reserved for the task board.`;
    throw new Problem('reserved-name', message, `Rename ${found.file}.`, 'invalid');
  }
  // Runs are kept by name, so two files of one name would take over each other's run.
  const other = workflows.find(({ name, file }) => name === found.name && file !== found.file);
  if (other) {
    const message = `Two workflows are named ${quote(found.name)}: ${found.file} and ${other.file}.`;
    throw new Problem('ambiguous-workflow', message, 'Rename one of them.', 'invalid');
  }
  return found;
}

/** Runs are kept by name, so under another name the same file has a run of its own. */
export function withAlias({ name, file }: WorkflowFile, alias: string | undefined): WorkflowFile {
  if (alias === undefined) return { name, file };
  const problem = aliasProblem(alias);
  if (problem === null) return { name: `${name}@${alias}`, file };
  throw new Problem('invalid-alias', `A run cannot be called ${quote(alias)}.`, problem, 'invalid');
}

export function aliasProblem(alias: string): string | null {
  const isValid = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]{0,59}$/u.test(alias) && !EXTENSION.test(alias);
  return isValid
    ? null
    : 'Use up to 60 letters, digits, ".", "-" and "_", starting with a letter or a digit.';
}

/** Why a new workflow cannot have this name; null if it can. */
export function newNameProblem(name: string, existing: WorkflowFile[]): string | null {
  if (!/^[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]{0,59}$/u.test(name)) {
    return 'Use up to 60 letters, digits, "-" and "_", starting with a letter or a digit.';
  }
  // On macOS and Windows, names that differ only in case are one file.
  const folded = name.toLowerCase();
  if (folded === BOARD_WORKFLOW) return 'That name is reserved for the task board.';
  const isTaken = existing.some((other) => other.name.toLowerCase() === folded);
  return isTaken ? 'A workflow has that name already.' : null;
}

function unknownWorkflow(asked: string, workflows: WorkflowFile[]): Problem {
  const names = [...new Set(workflows.map(({ name }) => name))];
  const near = nearest(nameOf(asked), names) ?? names.find((name) => name.endsWith(`/${asked}`));
  const more = names.length > NAMES_SHOWN ? ', …' : '';
  let remedy = `The workflows here are: ${names.slice(0, NAMES_SHOWN).join(', ')}${more}.`;
  if (near !== undefined) remedy = `Did you mean ${quote(near)}?`;
  if (names.length === 0) remedy = `Run \`plait init\` to create one in ${WORKFLOW_FOLDER}.`;
  const message = `There is no workflow or file named ${quote(asked)}.`;
  return new Problem('unknown-workflow', message, remedy, 'invalid');
}

function nameOf(path: string): string {
  return path.replaceAll('\\', '/').replace(EXTENSION, '');
}

async function isFile(path: string): Promise<boolean> {
  return (await stat(path).catch(() => null))?.isFile() ?? false;
}

/** A run keeps its name when its file is gone, or was never under the workflows folder. */
export async function findRunName(
  { checkout, cwd }: { checkout: string; cwd: string },
  nameOrPath: string,
  hasRun: (name: string) => boolean,
): Promise<string> {
  if (nameOrPath === BOARD_WORKFLOW) return nameOrPath;
  try {
    return (await findWorkflow(checkout, nameOrPath, cwd)).name;
  } catch (error) {
    if (hasRun(nameOrPath)) return nameOrPath;
    throw error;
  }
}
