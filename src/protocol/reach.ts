import { execFile } from 'node:child_process';
import type { BigIntStats } from 'node:fs';
import { lstat, readFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { dirname } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { errorCode, Problem } from '../common/problem';
import { addressFile, type Address } from './address';
import { openSocket } from './wire';

/** A runner counts as suspended when two checks in a row, this far apart, find it so. */
const SUSPENDED_CHECK_MS = 1000;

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
export async function reachRunner(
  commonDir: string,
): Promise<{ socket: Socket; pid: number } | null> {
  const address = await readAddress(commonDir);
  if (!address || !(await isFor(address, commonDir)) || !(await isGenuine(address))) return null;
  const socket = await openSocket(address.socket);
  return socket && { socket, pid: address.pid };
}

/** A suspended runner still owns the records, even if its socket cannot be reached. */
export async function refuseSuspendedRunner(commonDir: string): Promise<void> {
  const address = await readAddress(commonDir);
  if (!address || !(await isFor(address, commonDir)) || !(await isSuspended(address.pid))) return;
  await delay(SUSPENDED_CHECK_MS);
  if (await isSuspended(address.pid)) throw runnerSuspended(address.pid);
}

/** Waits for something that the runner does, however long it takes. Fails if it is suspended. */
export function unlessSuspended<T>(pid: number, awaited: Promise<T>): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const suspended = new Promise<never>((_, reject) => {
    let before = false;
    timer = setInterval(() => {
      void isSuspended(pid).then((now) => {
        if (before && now) reject(runnerSuspended(pid));
        before = now;
      });
    }, SUSPENDED_CHECK_MS).unref();
  });
  return Promise.race([awaited, suspended]).finally(() => clearInterval(timer));
}

/**
 * Asks the system, because a busy runner is just as silent as one that got SIGSTOP.
 * The command line is checked too, since the pid may be another program's by now.
 */
async function isSuspended(pid: number): Promise<boolean> {
  if (process.platform === 'win32') return false;
  try {
    if (process.platform === 'linux') {
      const read = (name: string): Promise<string> => readFile(`/proc/${pid}/${name}`, 'utf8');
      return (
        /^State:\s+T/m.test(await read('status')) && (await read('cmdline')).includes('runner.js')
      );
    }
    const { stdout } = await promisify(execFile)('ps', [
      '-ww',
      '-o',
      'state=,args=',
      '-p',
      `${pid}`,
    ]);
    return /^\s*T.*runner\.js/.test(stdout);
  } catch {
    return false;
  }
}

function runnerSuspended(pid: number): Problem {
  return new Problem(
    'runner-suspended',
    `Plait's runner (pid ${pid}) is suspended, so it cannot answer.`,
    `Resume it with \`kill -CONT ${pid}\`. Or end it with \`kill -KILL ${pid}\`: the next command starts a new runner, and no work is lost.`,
  );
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
