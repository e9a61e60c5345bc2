import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { lock } from 'proper-lockfile';
import writeFileAtomically from 'write-file-atomic';
import { errorCode, Problem } from '../../common/problem';
import { addressFile, processesFolder, type Address } from '../../protocol/address';
import { isAlive, isFor, reachRunner, readAddress } from '../../protocol/reach';
import { logError } from '../log';

const ON_WINDOWS = process.platform === 'win32';
/** How often a runner checks that its records and its socket are still there. */
const CHECK_MS = 1000;
const LONGEST_SOCKET_FOLDER = 70;

/** The right to be a repository's one runner. Whoever answers at the recorded address has it. */
export class Seat {
  readonly #commonDir: string;
  readonly #onClient: (socket: Socket) => void;
  #socket = '';

  private constructor(commonDir: string, onClient: (socket: Socket) => void) {
    this.#commonDir = commonDir;
    this.#onClient = onClient;
  }

  /** Null if another runner has it. */
  static async take(commonDir: string, onClient: (socket: Socket) => void): Promise<Seat | null> {
    const unlock = await lock(addressFile(commonDir), {
      realpath: false,
      stale: 5000,
      retries: { retries: 600, factor: 1, minTimeout: 50, maxTimeout: 50 },
      onCompromised: logError,
    });
    try {
      if (await isTaken(commonDir)) return null;
      const seat = new Seat(commonDir, onClient);
      await seat.#listen();
      return seat;
    } finally {
      await unlock();
    }
  }

  /** Resolves once the seat is lost. Until then, it replaces a socket that a cleaner has taken. */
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

  leave(): void {
    if (this.#isHeld()) rmSync(addressFile(this.#commonDir), { force: true });
    removeSocket(this.#socket);
  }

  #isHeld(): boolean {
    try {
      const text = readFileSync(addressFile(this.#commonDir), 'utf8');
      return (JSON.parse(text) as Address).pid === process.pid;
    } catch (error) {
      // Running out of file descriptors, say, tells nothing of the seat.
      return !['ENOENT', 'ENOTDIR'].includes(errorCode(error));
    }
  }

  async #listen(): Promise<void> {
    const socket = newSocketPath();
    const server = createServer(this.#onClient);
    const address: Address = { pid: process.pid, socket, commonDir: this.#commonDir };
    try {
      await once(server.listen(socket), 'listening');
      await writeFileAtomically(addressFile(this.#commonDir), JSON.stringify(address), {
        mode: 0o600,
      });
    } catch (error) {
      server.close();
      removeSocket(socket);
      throw error;
    }
    this.#socket = socket;
  }
}

async function isTaken(commonDir: string): Promise<boolean> {
  for (let waited = 0; waited < 4 * CHECK_MS; waited += 100) {
    const socket = await reachRunner(commonDir);
    socket?.destroy();
    if (socket) return true;
    const address = await readAddress(commonDir);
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

/** Only the user can enter a folder that `mkdtemp` made. A socket's path may have about 100 bytes. */
function newSocketPath(): string {
  if (ON_WINDOWS) return `\\\\.\\pipe\\plait-${randomUUID()}`;
  // Some shells remove their temporary folder when they end, and the runner outlives them.
  mkdirSync(tmpdir(), { recursive: true, mode: 0o700 });
  const parent = Buffer.byteLength(tmpdir()) <= LONGEST_SOCKET_FOLDER ? tmpdir() : '/tmp';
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
