import { constants } from 'node:fs';
import { mkdir, open, readFile, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import pLimit from 'p-limit';
import writeFileAtomic from 'write-file-atomic';
import { Backlog, cutMiddle, MAX_LOG_BYTES } from './cap';

/** Output may hold secrets. */
const OWNER_ONLY = 0o600;
const NOTHING = Buffer.alloc(0);

/**
 * A plain text file: the final text, followed by a draft that each save overwrites. The draft is
 * what the screen shows, so after a crash the file reads to the end with no recovery.
 */
export class LogFile {
  readonly #path: string;
  readonly #inTurn = pLimit(1);
  readonly #unsaved = new Backlog();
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

  append(text: Buffer): void {
    this.#unsaved.add(text);
  }

  /** Never fails: what the disk does not take stays in memory for the next save. */
  save(draft: () => string): Promise<void> {
    return this.#inTurn(async () => {
      const text = this.#unsaved.take();
      try {
        await this.#write(text, Buffer.from(draft()));
        this.#isFailing = false;
      } catch {
        this.#unsaved.putBack(text);
        this.#isFailing = true;
      }
    });
  }

  /** Calls `use` with all final text, at a moment when nothing can be appended in between. */
  read<T>(use: (text: Buffer) => T): Promise<T> {
    return this.#inTurn(async () => {
      const saved = await this.#readFinal().catch(() => NOTHING);
      return use(Buffer.concat([saved, this.#unsaved.peek()]));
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
    if (position + text.length <= MAX_LOG_BYTES) {
      await this.#writeAt(position, Buffer.concat([text, draft]));
      this.#finalBytes += text.length;
      return;
    }
    const kept = cutMiddle(Buffer.concat([await this.#readFinal(), text]));
    await writeFileAtomic(this.#path, Buffer.concat([kept, draft]), { fsync: false });
    this.#finalBytes = kept.length;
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
