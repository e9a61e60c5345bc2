import {
  closeSync,
  copyFileSync,
  existsSync,
  fdatasyncSync,
  fsyncSync,
  ftruncateSync,
  openSync,
  readFileSync,
  readSync,
  writeSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { crc32 } from 'node:zlib';
import { ZodError } from 'zod';
import { errorCode, explain, Problem } from '../common/problem';
import { replaceFileSync } from '../common/replace-file';
import type { RunEvent } from '../engine/events';
import type { Run } from '../engine/model';
import { createRun, reduce } from '../engine/reduce';
import type { RunHeader } from '../plan/spec';
import { decodeEntry, encodeEntry, FORMAT, type JournalEntry } from './format-2';
import { V1Translator } from './v1/translate';

const NEWLINE = 0x0a;
const CHECKSUM = /,"crc":(\d+)\}$/;
/** Every format begins with this, however it goes on. */
const STATED_FORMAT = /^\s*\{\s*"format"\s*:\s*(\d+)/;

/** Whole lines. Each checksum goes on from the last, so a missing or moved line shows too. */
class Lines {
  readonly #read: Buffer;
  /** Text, since each small buffer would keep a whole block of Node's pool alive. */
  readonly #added: string[] = [];
  length: number;
  #checksum: number;

  constructor(bytes: Buffer = Buffer.alloc(0), checksum = 0) {
    this.#read = bytes;
    this.length = bytes.length;
    this.#checksum = checksum;
  }

  /** The line counts only if `store` returns. */
  add(entry: JournalEntry, store?: (line: Buffer) => void): void {
    const unclosed = JSON.stringify(encodeEntry(entry)).slice(0, -1);
    const checksum = crc32(unclosed, this.#checksum);
    const line = `${unclosed},"crc":${checksum}}\n`;
    store?.(Buffer.from(line));
    this.#added.push(line);
    this.length += Buffer.byteLength(line);
    this.#checksum = checksum;
  }

  all(): Buffer {
    return Buffer.concat([this.#read, Buffer.from(this.#added.join(''))]);
  }

  /** Holds the last checksum, which stands for everything before it. */
  end(): Buffer {
    const last = this.#added.at(-1);
    return (last === undefined ? this.#read : Buffer.from(last)).subarray(-32);
  }
}

/** A run's events, one JSON line for each group. Lines are only ever added. */
export class Journal {
  readonly #file: string;
  /** What the file must hold. It is kept in memory, so that a file that was cut can be repaired. */
  #lines: Lines;
  /** While the file has an earlier format: its entries, as they are in the current one. */
  #converted: JournalEntry[] | null;

  private constructor(file: string, lines: Lines, converted: JournalEntry[] | null) {
    this.#file = file;
    this.#lines = lines;
    this.#converted = converted;
  }

  static create(file: string, header: RunHeader, events: RunEvent[]): void {
    const first = { header, at: header.startedAt, events };
    writing(file, () => new Lines().add(first, (line) => replace(file, line)));
  }

  /** Reads up to the last whole line, and changes nothing. Null if there is not even one. */
  static open(file: string): { journal: Journal; run: Run; lastEntryAt: number } | null {
    const bytes = read(file);
    const format = Number(STATED_FORMAT.exec(bytes.toString('latin1', 0, 100))?.[1]);
    if (format > FORMAT) throw tooNew(`format ${format}; this one reads up to ${FORMAT}`);
    const translator = format === 1 ? new V1Translator() : null;
    const converted: JournalEntry[] = [];
    let run: Run | undefined;
    let [start, checksum, lastEntryAt] = [0, 0, 0];
    for (let line = 1, end; (end = bytes.indexOf(NEWLINE, start)) !== -1; line++) {
      try {
        const text = bytes.toString('utf8', start, end);
        checksum = verify(text, checksum);
        const json: unknown = JSON.parse(text);
        const entry = translator ? translator.translate(json) : decodeEntry(json);
        if (translator) converted.push(entry);
        run = replay(run, entry);
        lastEntryAt = entry.at;
      } catch (error) {
        // Its checksum is right, so some Plait wrote it just so.
        if (error instanceof ZodError) throw tooNew(`this one cannot read line ${line} of ${file}`);
        throw damagedJournal(`at line ${line} of ${file}`);
      }
      start = end + 1;
    }
    if (!run) return null;
    const lines = new Lines(bytes.subarray(0, start), checksum);
    return { journal: new Journal(file, lines, translator && converted), run, lastEntryAt };
  }

  /** Returns once the events are on disk. If it throws, they did not happen. */
  append(events: RunEvent[], at: number): void {
    this.repair();
    writing(this.#file, () => {
      if (this.#converted) this.#migrate(this.#converted);
      this.#lines.add({ at, events }, (line) => writeAt(this.#file, this.#lines.length, line));
    });
  }

  /** Writes the file again if someone has cut, replaced or deleted it. What they left is kept. */
  repair(): void {
    writing(this.#file, () => {
      const exists = existsSync(this.#file);
      if (exists && holdsAt(this.#file, this.#lines.length, this.#lines.end())) return;
      if (exists) copyFileSync(this.#file, this.#beside('damaged'));
      replace(this.#file, this.#lines.all());
    });
  }

  /** A crash at any moment leaves the journal whole, in one format or the other. */
  #migrate(entries: JournalEntry[]): void {
    const lines = new Lines();
    for (const entry of entries) lines.add(entry);
    replace(this.#beside('v1'), this.#lines.all());
    replace(this.#file, lines.all());
    [this.#lines, this.#converted] = [lines, null];
  }

  #beside(label: string): string {
    return this.#file.replace(/(\.jsonl)?$/, `.${label}.jsonl`);
  }
}

/** Returns the line's checksum. */
function verify(line: string, previous: number): number {
  const stated = CHECKSUM.exec(line);
  const checksum = crc32(line.slice(0, stated?.index), previous);
  if (checksum !== Number(stated?.[1])) throw new Error('The checksum does not match.');
  return checksum;
}

function replay(earlier: Run | undefined, { header, at, events }: JournalEntry): Run {
  const run = earlier ?? (header && createRun(header));
  if (!run) throw new Error('The first line has no header.');
  for (const event of events) reduce(run, event, at);
  return run;
}

function read(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw new Problem(
      'journal-unreadable',
      `Plait cannot read ${file} (${explain(error)}).`,
      'Fix its permissions, then run `plait shutdown`.',
    );
  }
}

function holdsAt(file: string, end: number, expected: Buffer): boolean {
  const found = Buffer.alloc(expected.length);
  withFile(file, 'r', (fd) => readSync(fd, found, 0, found.length, end - found.length));
  return found.equals(expected);
}

function writeAt(file: string, position: number, bytes: Buffer): void {
  withFile(file, 'r+', (fd) => {
    // Drops what a crash or a full disk left of a line.
    ftruncateSync(fd, position);
    for (let written = 0; written < bytes.length;) {
      written += writeSync(fd, bytes, written, undefined, position + written);
    }
    fdatasyncSync(fd);
  });
}

function replace(file: string, bytes: Buffer): void {
  replaceFileSync(file, bytes, { flush: true });
  try {
    // Later lines go to the new file, so a power cut must not bring the old one back.
    withFile(dirname(file), 'r', fsyncSync);
  } catch (error) {
    // Windows and some network file systems cannot sync a folder.
    if (!['EPERM', 'EISDIR', 'EINVAL', 'ENOTSUP'].includes(errorCode(error))) throw error;
  }
}

function withFile(file: string, flags: string, use: (fd: number) => unknown): void {
  const fd = openSync(file, flags);
  try {
    use(fd);
  } finally {
    closeSync(fd);
  }
}

function writing(file: string, write: () => void): void {
  try {
    write();
  } catch (error) {
    throw new Problem(
      'journal-unwritable',
      `Plait cannot write to ${file} (${explain(error)}).`,
      'Free some disk space, or fix its permissions. If its folder was deleted, run `plait shutdown`.',
    );
  }
}

function tooNew(detail: string): Problem {
  return new Problem(
    'journal-version',
    `This run was recorded by a newer Plait (${detail}).`,
    'Update Plait. The record has not been touched.',
  );
}

export function damagedJournal(where: string): Problem {
  return new Problem(
    'journal-damaged',
    `The record of this run is damaged ${where}.`,
    'It has not been touched, and the results are still on their branches. Restore the file and run `plait shutdown`.',
  );
}
