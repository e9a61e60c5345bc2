import * as fs from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { entriesIn, orElse } from '../../common/or-else';
import { renameFileSync } from '../../common/rename';
import { sha256 } from '../../common/sha256';
import { forSh } from '../../common/shell-quoting';
import { BUILT_IN_NAMES } from '../../workflow/model';
import type { Redirect } from './mentions';
import type { Sources } from './sources';

/** Gives an entry's replacement. `scratch` is a private folder that goes with the worktree. */
type Entry = (worktree: string, scratch: string) => string;

/** The lists of folders in which programs look for code. */
export const SEARCH_PATH =
  /^((PYTHON|MYPY|NODE_|CLASS|(DY)?LD_LIBRARY_|LIBRARY_|C)?PATH|PERL5?LIB|RUBYLIB)$/i;

/** These run the task, and are not what it works on. */
const OWN_PROGRAMS: readonly string[] = [...BUILT_IN_NAMES, 'plait'];
/** Windows drives under WSL, which are slow to list. */
const SLOW_FOLDER = /^\/mnt\/[a-z]\//;
/** These hold hundreds of the system's own links, which are not worth following. */
const SYSTEM_FOLDER = /^(\/usr)?\/s?bin$/;
const SYSTEM_LINK = /^([^/]+$|\/etc\/alternatives\/)/;

/** Makes a search path find the task's code, and still the tools that only the checkout has. */
export function redirectSearchPath(
  value: string,
  sources: Sources,
  { ofPrograms }: { ofPrograms: boolean },
): Entry | null {
  const entries = value.split(delimiter).flatMap((it) => entriesFor(it, sources, ofPrograms));
  if (entries.every((it) => typeof it === 'string')) return null;
  return (...place) =>
    entries.map((it) => (typeof it === 'string' ? it : it(...place))).join(delimiter);
}

function entriesFor(folder: string, sources: Sources, ofPrograms: boolean): (string | Entry)[] {
  if (!isAbsolute(folder) || SLOW_FOLDER.test(folder)) return [folder];
  const place = sources.placeOf(folder);
  const own: Redirect = (worktree) => join(worktree, place?.path ?? '');
  const links = linksIntoSources(folder, sources, ofPrograms);
  if (place?.kind === 'source') {
    const tools = ofPrograms ? toolsIn(folder, sources) : [];
    return [own, ...standIn([...tools, ...links], ofPrograms)];
  }
  // What setup has installed or built in the worktree comes first.
  const mayHaveOwn = place?.kind === 'untracked' || place?.path.includes('node_modules');
  return [...(mayHaveOwn ? [own] : []), ...standIn(links, ofPrograms), folder];
}

/** What `npm link` and workspaces make. The checkout itself may also be a package in the folder. */
function linksIntoSources(
  folder: string,
  sources: Sources,
  ofPrograms: boolean,
): [string, Redirect][] {
  const isSystem = SYSTEM_FOLDER.test(folder);
  return entriesIn(folder).flatMap((entry): [string, Redirect][] => {
    if (isSystem && !(entry.isSymbolicLink() && isUsersLink(`${folder}/${entry.name}`))) return [];
    const [name, path] = [entry.name, join(folder, entry.name)];
    if (!ofPrograms && name.startsWith('@') && entry.isDirectory()) {
      return linksIntoSources(path, sources, false).map(([it, to]) => [join(name, it), to]);
    }
    if (ofPrograms && OWN_PROGRAMS.includes(name)) return [];
    if (!entry.isSymbolicLink() && (ofPrograms || !sources.isTop(path))) return [];
    const place = sources.placeOf(path);
    if (place?.kind !== 'source' || !fs.existsSync(path)) return [];
    return [[name, (worktree) => join(worktree, place.path)]];
  });
}

/** Programs that were put beside tracked ones. */
function toolsIn(folder: string, sources: Sources): [string, Redirect][] {
  return entriesIn(folder).flatMap((entry): [string, Redirect][] => {
    const path = join(folder, entry.name);
    const isTool = OWN_PROGRAMS.includes(entry.name) || sources.placeOf(path)?.kind !== 'source';
    return isTool && isProgram(path) ? [[entry.name, () => path]] : [];
  });
}

/** A folder that has just these names, each leading where it should. */
function standIn(targets: [string, Redirect][], ofPrograms: boolean): Entry[] {
  if (targets.length === 0 || process.platform === 'win32') return [];
  const entry: Entry = (worktree, scratch) => {
    const links = new Map(targets.map(([name, to]) => [name, to(worktree)]));
    const digest = sha256(JSON.stringify([ofPrograms, ...links]));
    const folder = join(scratch, digest.slice(0, 16));
    if (fs.existsSync(folder)) return folder;
    fs.mkdirSync(scratch, { recursive: true });
    const draft = fs.mkdtempSync(join(scratch, `${basename(folder)}-`));
    for (const [name, target] of links) {
      const file = join(draft, name);
      fs.mkdirSync(dirname(file), { recursive: true });
      // A shell would pass over a link to a program that the task lacks, and find the checkout's.
      const script = `#!/bin/sh\nexec ${forSh(target)} "$@"\n`;
      if (ofPrograms) fs.writeFileSync(file, script, { mode: 0o755 });
      else fs.symlinkSync(target, file);
    }
    renameFileSync(draft, folder);
    return folder;
  };
  return [entry];
}

function isProgram(path: string): boolean {
  return orElse(() => {
    fs.accessSync(path, fs.constants.X_OK);
    return fs.statSync(path).isFile();
  }, false);
}

function isUsersLink(path: string): boolean {
  return orElse(() => !SYSTEM_LINK.test(fs.readlinkSync(path)), false);
}
