import { execFile } from 'node:child_process';
import * as fs from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { glob } from 'tinyglobby';
import which from 'which';
import { pathVariable, type Environment } from '../../common/environment';
import { entriesIn, orElse } from '../../common/or-else';
import { pathInside } from '../../project/files';
import type { Place, Sources } from './sources';

/** An entry of a Python environment that makes it import the repository's code from one checkout. */
export interface EditableInstall {
  file: string;
  target: string;
  place: Place;
  /** The project's folder that, on PYTHONPATH, takes its place. Null if none would. */
  importRoot: string | null;
}

/** The variables that choose a Python environment. */
export const PYTHON_CHOICE =
  /^(PATH|HOME|VIRTUAL_ENV|CONDA_PREFIX|PYENV_VERSION|PYTHON(HOME|USERBASE|NOUSERSITE))$/i;
export const SITE_FOLDER = /^.*[\\/](site|dist)-packages(?=[\\/]|$)/;

/** Only `sys`, since any other module could be one of the checkout's. */
const PRINT_PATH = 'import sys; sys.stdout.write("\\0" + "\\0".join(sys.path))';
const ANSWER_MS = 10_000;
const QUOTED_PATH = /(['"])((?:\/|[A-Za-z]:\\).*?)\1/g;

/** The package folders of the Python environments that a process with these variables would use. */
export async function sitesOf(env: Environment, checkout: string): Promise<string[]> {
  const path = env[pathVariable(env)] ?? '';
  const folders = path.split(delimiter).filter((folder) => isAbsolute(folder));
  const onPath = folders.map(dirname).filter((it) => fs.existsSync(join(it, 'pyvenv.cfg')));
  const prefixes = [env.VIRTUAL_ENV ?? '', env.CONDA_PREFIX ?? '', ...onPath];
  const patterns = ['lib/{python,pypy}*/site-packages', 'Lib/site-packages'];
  const options = { absolute: true, onlyDirectories: true, expandDirectories: false };
  const programs = ['python3', 'python'].flatMap(
    (name) => firstOf(folders.map((folder) => join(folder, name))) ?? [],
  );
  const lists = await Promise.all([
    ...prefixes.filter((it) => isAbsolute(it)).map((cwd) => glob(patterns, { ...options, cwd })),
    // Only Python knows what a version manager's shim starts, and whether the user's site counts.
    ...programs
      .filter((it, at) => at === 0 || dirname(it) !== dirname(programs[0] ?? ''))
      .map((program) => askForSites(program, env, checkout)),
  ]);
  return [...new Set(lists.flat().map((site) => resolve(site)))];
}

function firstOf(programs: string[]): string | undefined {
  return programs.find((program) => which.sync(program, { nothrow: true }));
}

function askForSites(program: string, env: Environment, cwd: string): Promise<string[]> {
  const options = { env, cwd, timeout: ANSWER_MS, killSignal: 'SIGKILL' as const };
  return new Promise((answer) => {
    execFile(program, ['-B', '-c', PRINT_PATH], { ...options, windowsHide: true }, (_, text) =>
      answer(text.split('\0').filter((it) => isAbsolute(it) && SITE_FOLDER.exec(it)?.[0] === it)),
    ).stdin?.end();
  });
}

/** Reads an environment's packages, and again only after something was installed or removed. */
export class EditableInstalls {
  readonly #sources: Sources;
  readonly #known = new Map<string, { changedAt: number; installs: EditableInstall[] }>();

  constructor(sources: Sources) {
    this.#sources = sources;
  }

  in(site: string): EditableInstall[] {
    const changedAt = orElse(() => fs.statSync(site).mtimeMs, 0);
    const known = this.#known.get(site);
    if (known?.changedAt === changedAt) return known.installs;
    const found = entriesIn(site).flatMap((entry) =>
      this.#installsOf(join(site, entry.name), entry),
    );
    // A package's record says only that it is editable. Another file usually tells how.
    const isExplained = ({ file, target }: EditableInstall): boolean =>
      file.endsWith('.dist-info') &&
      found.some((it) => it.importRoot !== null && pathInside(target, it.target) !== null);
    const installs = found.filter((install) => !isExplained(install));
    this.#known.set(site, { changedAt, installs });
    return installs;
  }

  #installsOf(file: string, entry: fs.Dirent): EditableInstall[] {
    // What Python could not read either leads nowhere.
    return orElse(() => leadsOf(file, entry), []).flatMap(({ target, root }) => {
      const place = fs.existsSync(target) ? this.#sources.placeOf(target) : null;
      // A task's worktree has sources that the checkout does not have yet.
      if (place?.kind !== 'source' && !(place?.isPooled && place.kind === 'untracked')) return [];
      const importRoot = root === null ? null : (this.#sources.placeOf(root)?.path ?? null);
      return [{ file, target, place, importRoot }];
    });
  }
}

/** The paths to which an entry of a package folder leads, each with the folder to import it from. */
function leadsOf(file: string, entry: fs.Dirent): { target: string; root: string | null }[] {
  const read = (path = file): string => fs.readFileSync(path, 'utf8');
  const asModule = (name: string, target: string): { target: string; root: string | null } => {
    const isNamedAlike = basename(target, '.py') === basename(name, '.py');
    return { target, root: isNamedAlike ? dirname(target) : null };
  };
  const unescaped = (text = ''): string => text.replaceAll('\\\\', '\\');

  if (/\.(pth|egg-link)$/.test(file)) {
    const lines = read().split(/\r?\n/, file.endsWith('.pth') ? undefined : 1);
    return lines.flatMap((line): ReturnType<typeof leadsOf> => {
      if (/^(#|\s*$)/.test(line)) return [];
      const target = resolve(dirname(file), line.trimEnd());
      if (!/^import\s/.test(line)) return [{ target, root: target }];
      return Array.from(line.matchAll(QUOTED_PATH), (it) => ({
        target: unescaped(it[2]),
        root: null,
      }));
    });
  }
  if (/^_.*editable.*\.py$/.test(entry.name)) {
    const pairs = read().matchAll(/(['"])([\w.]+)\1[:,] *(['"])((?:\/|[A-Za-z]:\\).*?)\3/g);
    return Array.from(pairs, ([, , name = '', , path]) => {
      // A finder names a single module without its ending.
      const target = unescaped(path);
      return asModule(name, fs.existsSync(target) ? target : `${target}.py`);
    });
  }
  if (file.endsWith('.dist-info')) {
    const record = join(file, 'direct_url.json');
    if (!fs.existsSync(record)) return [];
    const origin = JSON.parse(read(record)) as { url: string; dir_info?: { editable?: boolean } };
    return origin.dir_info?.editable ? [{ target: fileURLToPath(origin.url), root: null }] : [];
  }
  return entry.isSymbolicLink() ? [asModule(entry.name, fs.realpathSync(file))] : [];
}
