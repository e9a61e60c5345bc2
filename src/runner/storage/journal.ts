import {
  closeSync,
  fdatasyncSync,
  ftruncateSync,
  openSync,
  readFileSync,
  writeSync,
} from 'node:fs';
import { crc32 } from 'node:zlib';
import { sync as writeFileAtomically } from 'write-file-atomic';
import * as z from 'zod';
import { explain, Problem } from '../../common/problem';
import { eventSchema, originSchema, type Origin, type RunEvent } from '../../engine/events';
import { evolve } from '../../engine/evolve';
import { createRun, type Run } from '../../engine/run';

/** Raised when an older Plait could misread a journal. Every earlier format must still open. */
const JOURNAL_FORMAT = 1;

/** One line. Its events became true together, so a crash never leaves half a decision. */
const entrySchema = z.object({ at: z.number(), events: z.array(eventSchema) });
const firstEntrySchema = entrySchema.extend({ origin: originSchema });

const NEWLINE = 0x0a;
const CHECKSUM = /,"crc":(\d+)\}$/;

/** A run's events, one JSON line for each group. Lines are only ever added. */
export class Journal {
  readonly #file: string;
  /** The bytes up to the end of the last whole line. */
  #length: number;
  /** Each line's checksum goes on from the last, so a line that is missing or moved shows too. */
  #checksum: number;

  private constructor(file: string, length: number, checksum: number) {
    this.#file = file;
    this.#length = length;
    this.#checksum = checksum;
  }

  static create(file: string, origin: Origin, events: RunEvent[]): void {
    const first = { format: JOURNAL_FORMAT, origin, at: origin.startedAt, events };
    try {
      writeFileAtomically(file, encode(first, 0).bytes);
    } catch (error) {
      throw unwritable(file, error);
    }
  }

  /** Reads up to the last whole line, and changes nothing. Null if there is not even one. */
  static open(file: string): { journal: Journal; run: Run } | null {
    const bytes = read(file);
    let run: Run | undefined;
    let start = 0;
    let checksum = 0;
    for (let line = 1, end; (end = bytes.indexOf(NEWLINE, start)) !== -1; line++) {
      try {
        ({ run, checksum } = replay(run, bytes.toString('utf8', start, end), checksum));
      } catch (error) {
        throw error instanceof Problem ? error : damaged(file, line);
      }
      start = end + 1;
    }
    return run ? { journal: new Journal(file, start, checksum), run } : null;
  }

  /** Returns once the events are on disk. If it throws, they did not happen. */
  append(events: RunEvent[], at: number): void {
    const { bytes, checksum } = encode({ at, events }, this.#checksum);
    try {
      const descriptor = openSync(this.#file, 'r+');
      try {
        // Drops what a crash or a full disk left of a line.
        ftruncateSync(descriptor, this.#length);
        for (let written = 0; written < bytes.length;) {
          written += writeSync(descriptor, bytes, written, undefined, this.#length + written);
        }
        fdatasyncSync(descriptor);
      } finally {
        closeSync(descriptor);
      }
    } catch (error) {
      throw unwritable(this.#file, error);
    }
    this.#length += bytes.length;
    this.#checksum = checksum;
  }
}

function read(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    const cause = `Plait cannot read ${file} (${explain(error)}).`;
    throw new Problem(
      'journal-unreadable',
      cause,
      'Mend its permissions, then run `plait shutdown`.',
    );
  }
}

function encode(entry: object, previous: number): { bytes: Buffer; checksum: number } {
  const unclosed = JSON.stringify(entry).slice(0, -1);
  const checksum = crc32(unclosed, previous);
  return { bytes: Buffer.from(`${unclosed},"crc":${checksum}}\n`), checksum };
}

function replay(
  earlier: Run | undefined,
  line: string,
  previous: number,
): { run: Run; checksum: number } {
  const json: unknown = JSON.parse(line);
  if (!earlier) requireKnownFormat(json);
  const stated = CHECKSUM.exec(line);
  const checksum = crc32(line.slice(0, stated?.index), previous);
  if (checksum !== Number(stated?.[1])) throw new Error('The checksum does not match.');
  const run = earlier ?? createRun(firstEntrySchema.parse(json).origin);
  const { at, events } = entrySchema.parse(json);
  for (const event of events) evolve(run, event, at);
  return { run, checksum };
}

function requireKnownFormat(firstEntry: unknown): void {
  const { format } = z.object({ format: z.number() }).parse(firstEntry);
  if (format <= JOURNAL_FORMAT) return;
  throw new Problem(
    'journal-version',
    `This run was recorded by a newer Plait (format ${format}; this one reads up to ${JOURNAL_FORMAT}).`,
    'Update Plait. The record has not been touched.',
  );
}

function damaged(file: string, line: number): Problem {
  return new Problem(
    'journal-damaged',
    `The record of this run is damaged at line ${line} of ${file}.`,
    'It has not been touched, and the results are still on their branches. Restore the file and run `plait shutdown`, or start again with `plait run --fresh`.',
  );
}

function unwritable(file: string, cause: unknown): Problem {
  return new Problem(
    'journal-unwritable',
    `Plait cannot write to ${file} (${explain(cause)}).`,
    'Free some disk space, or mend its permissions. If it was deleted, run `plait shutdown`.',
  );
}
