import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, mkdtempSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inject } from 'vitest';
import type * as scenes from './inside/scenes';

export const wine = inject('wine');

export const toWindows = (path: string) => path.replace(wine.drive, 'C:').replaceAll('/', '\\');

/** A new folder on `C:`, by its path on this machine. */
export function newFolder(name = '') {
  const folder = join(mkdtempSync(join(wine.drive, 'test-')), name);
  mkdirSync(folder, { recursive: true });
  return folder;
}

/** Runs `node.exe`. Its streams are files, because it cannot use a pipe of Linux. */
export async function windowsNode(args: string[], { cwd = wine.drive, env = {} } = {}) {
  const file = join(newFolder(), 'output');
  const output = openSync(file, 'a');
  const child = spawn('wine', ['C:\\nodejs\\node.exe', ...args], {
    cwd,
    env: { ...wine.env, ...env },
    stdio: ['ignore', output, output],
  });
  closeSync(output);
  const [code] = await once(child, 'exit');
  return { code, output: readFileSync(file, 'utf8') };
}

type Scenes = typeof scenes;

/** Calls a function of `inside/scenes.ts` in `node.exe`. */
export async function onWindows<Name extends keyof Scenes>(
  name: Name,
  ...args: Parameters<Scenes[Name]>
): Promise<Awaited<ReturnType<Scenes[Name]>>> {
  const file = join(newFolder(), 'call.json');
  writeFileSync(file, JSON.stringify({ name, args }));
  const { code, output } = await windowsNode(['C:\\plait\\main.js', toWindows(file)]);
  if (code !== 0) throw new Error(`${name} ended with ${code}:\n${output}`);
  return JSON.parse(readFileSync(file, 'utf8'));
}
