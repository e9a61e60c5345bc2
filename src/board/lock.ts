import { existsSync, mkdirSync, readdirSync, readlinkSync, rmSync, statSync } from 'node:fs';
import { utimes } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { errorCode, Problem } from '../common/problem';

/*
 * A writer puts a folder of its own into `.plait-lock`, and holds the lock if it then finds itself
 * alone there. Lock libraries share one path among all writers, so two that clear a dead writer's
 * lock at the same moment can both end up holding it. Here, clearing removes only the dead one's.
 *
 * The holder prepares each file in its folder and renames it into place. So what a killed writer
 * left goes with its lock, and one that lost the lock while suspended can no longer write.
 */

const HEARTBEAT_MS = 1000;
/** For a holder whose process cannot be asked: on another machine, in a sandbox, or suspended. */
const STALE_AFTER_MS = 15_000;
const ACQUIRE_TIMEOUT_MS = 120_000;
const LONGEST_PAUSE_MS = 100;

/** `use` gets the holder's own folder. */
export async function withLock<T>(folder: string, use: (own: string) => Promise<T>): Promise<T> {
  const own = await acquire(join(folder, '.plait-lock'));
  const heartbeat = setInterval(() => {
    // If the folder is gone, the next write says so.
    utimes(own, new Date(), new Date()).catch(() => undefined);
  }, HEARTBEAT_MS);
  try {
    return await use(own);
  } catch (error) {
    if (existsSync(own)) throw error;
    throw new Problem(
      'board-busy',
      'Another writer took over the lock on the board, because this one was too slow.',
      'Try again.',
    );
  } finally {
    clearInterval(heartbeat);
    remove(own);
  }
}

async function acquire(lock: string): Promise<string> {
  const namespace = pidNamespace();
  const name = `${process.pid}.${namespace}.${Math.random().toString(36).slice(2)}`;
  const own = join(lock, name);
  const hasOtherWriter = (): boolean =>
    readdirSync(lock).some((other) => other !== name && !clearIfDead(lock, other, namespace));

  const deadline = performance.now() + ACQUIRE_TIMEOUT_MS;
  for (let pause = 4; performance.now() < deadline; pause *= 1.5) {
    mkdirSync(lock, { recursive: true });
    if (!hasOtherWriter()) {
      mkdirSync(own);
      if (!hasOtherWriter()) return own;
      remove(own);
    }
    await delay(Math.random() * Math.min(pause, LONGEST_PAUSE_MS));
  }
  throw new Problem(
    'board-busy',
    'Other processes have kept the board locked for two minutes.',
    'Try again when fewer processes are writing to it.',
  );
}

function clearIfDead(lock: string, name: string, ownNamespace: string): boolean {
  const path = join(lock, name);
  const touched = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
  if (touched === undefined) return true;
  const [pid, namespace] = name.split('.');
  const stale = Math.abs(Date.now() - touched) > STALE_AFTER_MS;
  if (!stale && (namespace !== ownNamespace || isAlive(Number(pid)))) return false;
  remove(path);
  return true;
}

function remove(path: string): void {
  rmSync(path, { recursive: true, force: true, maxRetries: 3 });
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) !== 'ESRCH';
  }
}

/** Names the processes whose ids mean the same as ours. A sandbox may have ids of its own. */
function pidNamespace(): string {
  const link = '/proc/self/ns/pid';
  const place = hostname() + (existsSync(link) ? readlinkSync(link) : '');
  return place.replace(/\W/g, '-').slice(-100);
}
