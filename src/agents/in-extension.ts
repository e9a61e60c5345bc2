/** An agent's own editor extension has a copy of its program, which is on no PATH. */
import { basename, dirname, join } from 'node:path';
import { glob } from 'tinyglobby';
import type { Environment } from '../common/environment';
import type { AgentDescriptor } from './descriptor';

/** Where editors keep the folder `extensions`, below the home folder. */
const EDITOR_FOLDERS = [
  ...['.vscode', '.vscode-insiders', '.vscode-server', '.vscode-server-insiders'],
  ...['.vscode-oss', '.vscodium-server', '.cursor', '.cursor-server'],
  ...['.windsurf', '.windsurf-server', '.openvscode-server', '.local/share/code-server'],
  '.var/app/com.visualstudio.code/data/vscode',
];

const SYSTEMS = { linux: /linux|alpine/, darwin: /darwin|macos/, win32: /win32|windows/ };
const PROCESSORS = { x64: /x64|x86_64/, arm64: /arm64|aarch64/ };

/** The folders that may hold the program, those of the newest extension first. */
export async function foldersInExtension(
  { extension }: AgentDescriptor,
  home: string,
  env: Environment,
): Promise<string[]> {
  if (!extension) return [];
  const roots = [
    ...EDITOR_FOLDERS.map((folder) => join(home, folder, 'extensions')),
    env.VSCODE_EXTENSIONS ?? [],
    // Where Plait itself is, in case the editor was told to keep its extensions elsewhere.
    dirname(dirname(__dirname)),
  ].flat();
  const options = { onlyDirectories: true, expandDirectories: false };
  const found = roots.map(async (cwd) =>
    (await glob(`${extension.id}-[0-9]*/${extension.folder}`, { ...options, cwd })).map(
      (folder) => ({ cwd, folder }),
    ),
  );
  return (await Promise.all(found))
    .flat()
    .filter(({ folder }) => fitsMachine(basename(folder), process))
    .sort((a, b) => b.folder.localeCompare(a.folder, 'en', { numeric: true }))
    .map(({ cwd, folder }) => join(cwd, folder));
}

/** False if the name is that of another system or processor. One extension may have several builds. */
export function fitsMachine(
  name: string,
  { platform, arch }: { platform: NodeJS.Platform; arch: string },
): boolean {
  const namesOther = (words: Record<string, RegExp>, own: string): boolean =>
    Object.entries(words).some(([key, pattern]) => key !== own && pattern.test(name));
  return !namesOther(SYSTEMS, platform) && !namesOther(PROCESSORS, arch);
}
