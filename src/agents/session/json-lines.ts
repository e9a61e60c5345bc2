import { open } from 'node:fs/promises';
import type * as z from 'zod';

/** Follows a file to which another process appends one JSON value per line. */
export class JsonLines<Row> {
  readonly #schema: z.ZodType<Row>;
  #offset = 0;

  constructor(
    readonly file: string,
    schema: z.ZodType<Row>,
  ) {
    this.#schema = schema;
  }

  /** The rows completed since the last call that fit the schema. None while it cannot be read. */
  async read(): Promise<Row[]> {
    const added = await this.#unread().catch(() => Buffer.alloc(0));
    const whole = added.subarray(0, added.lastIndexOf('\n') + 1);
    this.#offset += whole.length;
    return whole
      .toString()
      .split('\n')
      .filter(Boolean)
      .flatMap((line) => parseJson(line, this.#schema) ?? []);
  }

  async #unread(): Promise<Buffer> {
    const handle = await open(this.file);
    try {
      const buffer = Buffer.alloc(Math.max(0, (await handle.stat()).size - this.#offset));
      const { bytesRead } = await handle.read({ buffer, position: this.#offset });
      return buffer.subarray(0, bytesRead);
    } finally {
      await handle.close();
    }
  }
}

/** Null unless `text` is JSON that fits the schema. */
export function parseJson<Value>(text: string, schema: z.ZodType<Value>): Value | null {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return null;
  }
}
