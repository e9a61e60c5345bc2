import type { BigIntStats } from 'node:fs';
import { lstat, readFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { dirname } from 'node:path';
import { errorCode, Problem } from '../common/problem';
import { addressFile, type Address } from './address';
import { openSocket } from './wire';

/** Null when there is no usable address: the next runner writes a new one. */
export async function readAddress(folder: string): Promise<Address | null> {
  try {
    const text = await readFile(addressFile(folder), 'utf8');
    const { pid, socket, commonDir } = JSON.parse(text) as Partial<Address>;
    const isWhole =
      typeof pid === 'number' && typeof socket === 'string' && typeof commonDir === 'string';
    return isWhole ? { pid, socket, commonDir } : null;
  } catch (error) {
    if (errorCode(error) !== 'EACCES') return null;
    throw new Problem(
      'runner-foreign',
      "This repository's runner was started by another user.",
      `Have them run \`plait shutdown\`. If it is no longer alive, delete ${addressFile(folder)}.`,
    );
  }
}

/** A repository that was copied or moved has the address of a runner that serves the old place. */
export async function isFor(address: Address, commonDir: string): Promise<boolean> {
  if (address.commonDir === commonDir) return true;
  const [theirs, ours] = await statAll([address.commonDir, commonDir]);
  return theirs !== undefined && theirs.dev === ours?.dev && theirs.ino === ours.ino;
}

/** A connection to this repository's runner, or null if it has none. */
export async function reachRunner(commonDir: string): Promise<Socket | null> {
  const address = await readAddress(commonDir);
  const isOurs = address && (await isFor(address, commonDir)) && (await isGenuine(address));
  return isOurs ? openSocket(address.socket) : null;
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Once a runner is gone anyone may take its socket's name, and would be sent the user's environment. */
async function isGenuine({ pid, socket, commonDir }: Address): Promise<boolean> {
  if (process.platform === 'win32') return isAlive(pid);
  const [folder, file] = await statAll([dirname(socket), addressFile(commonDir)]);
  if (!folder?.isDirectory() || (folder.mode & 0o077n) !== 0n) return false;
  return Number(folder.uid) === process.getuid?.() || folder.uid === file?.uid;
}

/** Empty if one of them is out of reach. */
function statAll(paths: string[]): Promise<BigIntStats[]> {
  return Promise.all(paths.map((path) => lstat(path, { bigint: true }))).catch(() => []);
}
