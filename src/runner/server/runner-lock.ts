import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer, type Server, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { lock } from 'proper-lockfile';
import { errorCode, Problem } from '../../common/problem';
import { replaceFile } from '../../common/replace-file';
import { addressFile, processesFolder, type Address } from '../../protocol/address';
import {
  isAlive,
  isFor,
  reachRunner,
  readAddress,
  refuseSuspendedRunner,
} from '../../protocol/reach';
import { logError } from '../log';

const ON_WINDOWS = process.platform === 'win32';
/** How often a runner checks that its records and its socket are still there. */
const CHECK_MS = 1000;
const LONGEST_SOCKET_FOLDER = 70;

/** The right to be a repository's one runner. Whoever answers at the recorded address has it. */
export class RunnerLock {
  readonly #commonDir: string;
  readonly #onClient: (socket: Socket) => void;
  readonly #servers: Server[] = [];
  #socket = '';
  #released = false;

  private constructor(commonDir: string, onClient: (socket: Socket) => void) {
    this.#commonDir = commonDir;
    this.#onClient = onClient;
  }

  /** Null if another runner has it. */
  static async take(
    commonDir: string,
    onClient: (socket: Socket) => void,
  ): Promise<RunnerLock | null> {
    const unlock = await lock(addressFile(commonDir), {
      realpath: false,
      stale: 5000,
      retries: { retries: 600, factor: 1, minTimeout: 50, maxTimeout: 50 },
      onCompromised: logError,
    });
    try {
      if (await isTaken(commonDir)) return null;
      const taken = new RunnerLock(commonDir, onClient);
      await taken.#listen();
      return taken;
    } finally {
      await unlock();
    }
  }

  /** Resolves once the lock is lost or released. Until then, it replaces a deleted socket. */
  async keep(): Promise<void> {
    while (this.#isHeld()) {
      if (!ON_WINDOWS && !existsSync(this.#socket)) await this.#listen().catch(logError);
      await delay(CHECK_MS);
    }
  }

  /** Call it before writing a record: two runners must never write the same journal. */
  require(): void {
    if (this.#isHeld()) return;
    throw new Problem(
      'runner-lost',
      `This runner no longer serves ${this.#commonDir}: the repository was moved, or its records were deleted.`,
      'Try again: the next command starts a new runner.',
    );
  }

  release(): void {
    try {
      if (this.#isHeld()) rmSync(addressFile(this.#commonDir), { force: true });
    } catch (error) {
      // The next runner replaces an address at which nobody answers.
      logError(error);
    }
    this.#released = true;
    for (const server of this.#servers) server.close();
    removeSocket(this.#socket);
  }

  #isHeld(): boolean {
    if (this.#released) return false;
    try {
      const text = readFileSync(addressFile(this.#commonDir), 'utf8');
      return (JSON.parse(text) as Address).pid === process.pid;
    } catch (error) {
      // Running out of file descriptors, say, says nothing about the lock.
      return !['ENOENT', 'ENOTDIR'].includes(errorCode(error));
    }
  }

  async #listen(): Promise<void> {
    const socket = newSocketPath();
    const server = createServer(this.#onClient);
    const address: Address = { pid: process.pid, socket, commonDir: this.#commonDir };
    try {
      await once(server.listen(socket), 'listening');
      await replaceFile(addressFile(this.#commonDir), JSON.stringify(address), {
        mode: 0o600,
      });
    } catch (error) {
      server.close();
      removeSocket(socket);
      throw error;
    }
    this.#servers.push(server);
    this.#socket = socket;
  }
}

async function isTaken(commonDir: string): Promise<boolean> {
  await refuseSuspendedRunner(commonDir);
  for (let waited = 0; waited < 4 * CHECK_MS; waited += 100) {
    // First: a socket that is made after the try below has not been seen to be dead.
    const address = await readAddress(commonDir);
    const reached = await reachRunner(commonDir);
    reached?.socket.destroy();
    if (reached) return true;
    if (!address) return false;
    if (!(await isFor(address, commonDir))) {
      // The records of a copied repository name the original's processes, which are no leftovers.
      const isCopy = existsSync(addressFile(address.commonDir));
      if (isCopy) rmSync(processesFolder(commonDir), { recursive: true, force: true });
      return false;
    }
    if (ON_WINDOWS || existsSync(address.socket) || !isAlive(address.pid)) {
      removeSocket(address.socket);
      return false;
    }
    // It may be about to replace its socket, or its pid may be another program's by now.
    await delay(100);
  }
  return false;
}

/** A socket's path may have about 100 bytes. Null on Windows, whose pipes are in no folder. */
export function socketFolder(platform: NodeJS.Platform, temporary: string): string | null {
  if (platform === 'win32') return null;
  return Buffer.byteLength(temporary) <= LONGEST_SOCKET_FOLDER ? temporary : '/tmp';
}

/** Only the user can enter a folder that `mkdtemp` made. */
function newSocketPath(): string {
  const parent = socketFolder(process.platform, tmpdir());
  if (parent === null) return `\\\\.\\pipe\\plait-${randomUUID()}`;
  // Some shells remove their temporary folder when they end, and the runner outlives them.
  mkdirSync(tmpdir(), { recursive: true, mode: 0o700 });
  return join(mkdtempSync(join(parent, 'plait-')), 'runner.sock');
}

function removeSocket(socket: string): void {
  if (ON_WINDOWS || !/plait-\w{6}\/runner\.sock$/.test(socket)) return;
  try {
    rmSync(dirname(socket), { recursive: true, force: true });
  } catch {
    // The name may be another user's by now.
  }
}
