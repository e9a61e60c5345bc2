import { readFile } from 'node:fs/promises';
import type * as z from 'zod';

/** Null if there is no such file, or none that can be read. */
export async function readJson<T>(file: string, schema: z.ZodType<T>): Promise<T | null> {
  try {
    return schema.parse(JSON.parse(await readFile(file, 'utf8')));
  } catch {
    return null;
  }
}
