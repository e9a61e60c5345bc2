import { FILE_MODES, type ChangedFile, type FileVersion } from '../../common/changed-file';
import { count } from '../../common/words';
import { dotted } from '../wording';

// Words for the changes that a comparison of lines does not show.

/** Beyond this, a list names only the files that have a note. */
const MAX_LISTED = 30;

const KINDS = {
  [FILE_MODES.file]: 'file',
  [FILE_MODES.executable]: 'executable file',
  [FILE_MODES.link]: 'symbolic link',
  [FILE_MODES.submodule]: 'submodule',
};

/** Such as "modified · now executable". */
export function changeText(file: ChangedFile): string {
  const status = file.oldPath === null ? file.status : `renamed from ${pathText(file.oldPath)}`;
  return dotted(status, ...notesOn(file));
}

/** A section of a report. */
export function fileList(files: readonly ChangedFile[]): string {
  const shown = files.filter((file, index) => index < MAX_LISTED || notesOn(file).length > 0);
  const lines = shown.map((file) => `- ${pathText(file.path)}: ${changeText(file)}`);
  if (shown.length < files.length) lines.push(`- and ${files.length - shown.length} more`);
  return [`## ${count(files.length, 'changed file')}`, ...lines].join('\n');
}

/** Whether the editor would leave the file out of a diff, or show it as unchanged. */
export function hasNoLinesToCompare({ binary, before, after }: ChangedFile): boolean {
  const isModeChange = before?.object === after?.object && before?.mode !== after?.mode;
  return binary || isModeChange || isSubmodule(before) || isSubmodule(after);
}

/** What a diff shows in place of one side of such a file. */
export function versionText({ mode, object, size }: FileVersion, binary: boolean): string {
  if (size === null) return `Submodule at commit ${object}`;
  const kind = `${binary ? 'binary ' : ''}${KINDS[mode]}`;
  return dotted(kind, `mode ${mode}`, sizeText(size), `content ${object.slice(0, 7)}`);
}

export function isSubmodule(version: FileVersion | null): boolean {
  return version?.mode === FILE_MODES.submodule;
}

function notesOn({ binary, before, after }: ChangedFile): string[] {
  const sides = [before, after].filter((side) => side !== null);
  const isSame = before?.object === after?.object;
  const sizes = sides.flatMap(({ size }) => (size === null ? [] : sizeText(size)));
  const commits = sides.filter(isSubmodule).map(({ object }) => object.slice(0, 7));
  const notes = [
    modeNote(before?.mode, after?.mode),
    binary && `binary, ${(isSame ? sizes.slice(1) : sizes).join(' → ')}`,
    !isSame && commits.join(' → '),
    isSame && 'same content',
  ];
  return notes.flatMap((note) => note || []);
}

function modeNote(before: string | undefined, after: string | undefined): string | undefined {
  const { file, executable } = FILE_MODES;
  if (before === file && after === executable) return 'now executable';
  if (before === executable && after === file) return 'no longer executable';
  if (before && after && before !== after) return `${KINDS[before]} → ${KINDS[after]}`;
  const mode = after ?? before ?? file;
  return mode === file || (mode === executable && before) ? undefined : KINDS[mode];
}

function sizeText(bytes: number): string {
  if (bytes < 1024) return count(bytes, 'byte');
  const [amount, unit] = bytes < 2 ** 20 ? [bytes / 1024, 'KiB'] : [bytes / 2 ** 20, 'MiB'];
  return `${amount.toFixed(1)} ${unit}`;
}

/** A line break in a name must not start another entry. */
function pathText(path: string): string {
  return /\p{Cc}/u.test(path) ? JSON.stringify(path) : path;
}
