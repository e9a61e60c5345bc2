import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { lock } from 'proper-lockfile';
import writeFileAtomically from 'write-file-atomic';
import { addressFile, readAddress, type Address } from '../../protocol/address';
import { openSocket } from '../../protocol/wire';
import { logError } from '../log';

/** The right to be a repository's one runner. Whoever answers at the recorded address has it. */
export interface Seat {
  leave(): void;
}

const ON_WINDOWS = process.platform === 'win32';
/** How often a runner checks that a cleaner of temporary files has not taken its socket. */
const SOCKET_CHECK_MS = 1000;
const LONGEST_SOCKET_FOLDER = 70;

/** Null if another runner has it. */
export async function takeSeat(
  commonDir: string,
  onClient: (socket: Socket) => void,
): Promise<Seat | null> {
  const unlock = await lock(addressFile(commonDir), {
    realpath: false,
    stale: 5000,
    retries: { retries: 600, factor: 1, minTimeout: 50, maxTimeout: 50 },
    onCompromised: logError,
  });
  try {
    return (await isTaken(commonDir)) ? null : await sitDown(commonDir, onClient);
  } finally {
    await unlock();
  }
}

async function isTaken(commonDir: string): Promise<boolean> {
  for (let waited = 0; waited < 4 * SOCKET_CHECK_MS; waited += 100) {
    const address = await readAddress(commonDir);
    if (!address) return false;
    const socket = await openSocket(address.socket);
    socket?.destroy();
    if (socket) return true;
    if (!mayHaveLostItsSocket(address)) {
      removeSocket(address.socket);
      return false;
    }
    await delay(100);
  }
  return false;
}

function mayHaveLostItsSocket({ pid, socket }: Address): boolean {
  try {
    return !ON_WINDOWS && !existsSync(socket) && process.kill(pid, 0);
  } catch {
    return false;
  }
}

async function sitDown(commonDir: string, onClient: (socket: Socket) => void): Promise<Seat> {
  const listen = async (): Promise<string> => {
    const socket = newSocketPath();
    await once(createServer(onClient).listen(socket), 'listening');
    const address: Address = { pid: process.pid, socket };
    await writeFileAtomically(addressFile(commonDir), JSON.stringify(address), { mode: 0o600 });
    return socket;
  };
  let socket = await listen();
  const keepSocket = async (): Promise<void> => {
    for (;;) {
      await delay(SOCKET_CHECK_MS);
      if (!existsSync(socket)) socket = await listen();
    }
  };
  if (!ON_WINDOWS) keepSocket().catch(logError);
  return {
    leave() {
      rmSync(addressFile(commonDir), { force: true });
      removeSocket(socket);
    },
  };
}

/** Only the user can enter a folder that `mkdtemp` made. A socket's path may have about 100 bytes. */
function newSocketPath(): string {
  if (ON_WINDOWS) return `\\\\.\\pipe\\plait-${randomUUID()}`;
  const parent = Buffer.byteLength(tmpdir()) <= LONGEST_SOCKET_FOLDER ? tmpdir() : '/tmp';
  return join(mkdtempSync(join(parent, 'plait-')), 'runner.sock');
}

function removeSocket(socket: string): void {
  if (ON_WINDOWS || !/plait-\w{6}\/runner\.sock$/.test(socket)) return;
  rmSync(dirname(socket), { recursive: true, force: true });
}
