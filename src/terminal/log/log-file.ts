import { constants } from 'node:fs';
import { mkdir, open, readFile, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import pLimit from 'p-limit';
import { errorCode, explain, Problem } from '../../common/problem';
import { replaceFile } from '../../common/replace-file';
import { Backlog, cutMiddle, LOG_CAP } from './backlog';

/** Output may hold secrets. */
const OWNER_ONLY = 0o600;
const NOTHING = Buffer.alloc(0);

/** All logs are cut in one buffer, in turn, so that many floods take no more memory than one. */
const cutInTurn = pLimit(1);
let cutBuffer: Buffer | undefined;

/**
 * A plain text file: the final text, followed by a draft that each save overwrites. The draft is
 * what the screen shows, so after a crash the file reads to the end with no recovery.
 */
export class LogFile {
  readonly #path: string;
  readonly #inTurn = pLimit(1);
  readonly #unsaved = new Backlog(LOG_CAP);
  /** The length of the final text in the file, once known. What an earlier launch left is final. */
  #finalBytes: number | undefined;
  #isFailing = false;

  constructor(path: string) {
    this.#path = path;
  }

  /** How much a save would take off memory now. */
  get savableBytes(): number {
    return this.#isFailing || this.#inTurn.pendingCount > 0 ? 0 : this.#unsaved.bytes;
  }

  append(text: string): void {
    this.#unsaved.add(text);
  }

  /** Never fails: what the disk does not take stays in memory for the next save. */
  save(draft: () => string): Promise<void> {
    return this.#inTurn(async () => {
      const text = this.#unsaved.take();
      try {
        await this.#write(Buffer.from(text), Buffer.from(draft()));
        this.#isFailing = false;
      } catch {
        this.#unsaved.putBack(text);
        this.#isFailing = true;
      }
    });
  }

  /** Calls `use` with all final text, at a moment when nothing can be appended in between. */
  read<T>(use: (text: string) => T): Promise<T> {
    return this.#inTurn(async () => {
      const saved = await this.#readFinal().catch(() => NOTHING);
      return use(saved.toString() + this.#unsaved.peek());
    });
  }

  async #readFinal(): Promise<Buffer> {
    return (await readFile(this.#path)).subarray(0, this.#finalBytes);
  }

  async #write(text: Buffer, draft: Buffer): Promise<void> {
    const size = (await stat(this.#path).catch(() => null))?.size ?? 0;
    // Only its own folder: making the parents too would bring back a repository that was moved.
    if (size === 0) await mkdir(dirname(this.#path)).catch(() => undefined);
    // The file may have been deleted or cut meanwhile.
    const position = (this.#finalBytes = Math.min(this.#finalBytes ?? size, size));
    if (position + text.length <= LOG_CAP.limit) {
      await this.#writeAt(position, Buffer.concat([text, draft]));
      this.#finalBytes += text.length;
      return;
    }
    await cutInTurn(() => this.#rewriteCut(position, text, draft));
  }

  async #rewriteCut(position: number, text: Buffer, draft: Buffer): Promise<void> {
    const needed = position + text.length + draft.length;
    if (!cutBuffer || cutBuffer.length < needed) cutBuffer = Buffer.allocUnsafe(needed * 2);
    const file = await open(this.#path, constants.O_RDONLY | constants.O_CREAT, OWNER_ONLY);
    const { bytesRead } = await file.read(cutBuffer, 0, position).finally(() => file.close());
    const whole = cutBuffer.subarray(0, bytesRead + text.copy(cutBuffer, bytesRead));
    const { length } = cutMiddle(whole, LOG_CAP);
    const content = cutBuffer.subarray(0, length + draft.copy(cutBuffer, length));
    await replaceFile(this.#path, content);
    this.#finalBytes = length;
  }

  async #writeAt(position: number, data: Buffer): Promise<void> {
    const file = await open(this.#path, constants.O_WRONLY | constants.O_CREAT, OWNER_ONLY);
    try {
      const { bytesWritten } = await file.write(data, 0, data.length, position);
      await file.truncate(position + bytesWritten);
      if (bytesWritten < data.length) throw new Error('The disk is full.');
    } finally {
      await file.close();
    }
  }
}

/** A task's output as plain text; empty if it has none. */
export async function readLogText(logFile: string): Promise<string> {
  try {
    return await readFile(logFile, 'utf8');
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return '';
    throw new Problem(
      'log-unreadable',
      `The log could not be read: ${explain(error)}.`,
      'Check the permissions of the file.',
    );
  }
}
