import { win32 } from 'node:path';
import type { Environment } from './environment';

const ASCII = /^[ -~]*$/;
/** By its whole path: cmd.exe looks in the working folder first, where a task may write. */
const CHCP = String.raw`%SystemRoot%\System32\chcp.com`;

export function cmdProgram(env: Environment): string {
  return env.ComSpec ?? env.COMSPEC ?? 'cmd.exe';
}

/**
 * The text of a batch file in `folder` that sets a variable to each of `paths`, and then runs
 * `commands`. cmd.exe reads it in the console's code page, which may have only ASCII in common
 * with UTF-8.
 */
export function batchFile(folder: string, paths: Environment, commands: string[]): string {
  const settings = Object.entries(paths).map(
    ([name, path]) => `set "${name}=${spelled(path, folder)}"`,
  );
  const lines = [
    'setlocal DisableDelayedExpansion',
    ...(ASCII.test(settings.join('')) ? settings : inUtf8(settings)),
    ...commands,
  ];
  return lines.map((line) => `@${line}\r\n`).join('');
}

/** The way from the file's own folder leaves out what both have, such as the user's name. */
function spelled(path: string, folder: string): string {
  const way = ASCII.test(path) ? path : win32.relative(folder, path);
  return `${win32.isAbsolute(way) ? '' : '%~dp0'}${way.replaceAll('%', '%%')}`;
}

/** The code page belongs to the whole console, so it is put back. */
function inUtf8(lines: string[]): string[] {
  return [
    `for /f "tokens=2 delims=:." %%p in ('${CHCP} ^<nul') do @set "PLAIT_CODE_PAGE=%%p"`,
    `${CHCP} 65001 >nul <nul`,
    ...lines,
    `${CHCP} %PLAIT_CODE_PAGE% >nul <nul`,
  ];
}

/**
 * How another program starts a batch file, with no shell of its own. That program puts quotes
 * around a path only if it has a space, so any other gets carets. cmd.exe would take the quotes off
 * if its command began with one, hence the `@`.
 */
export function batchCommand(script: string, env: Environment): { file: string; args: string[] } {
  const word = script.includes(' ') ? script : script.replace(/[()%!^&;,=]/g, '^$&');
  return { file: cmdProgram(env), args: ['/d', '/c', '@', word] };
}
