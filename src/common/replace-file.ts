import { randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { renameFile, renameFileSync } from './rename';

// A reader sees the old content or all of the new. Not the package write-file-atomic: on a full
// disk it takes a short write for a whole one, and puts half a file in place.

interface ReplaceOptions {
  mode?: number;
  /** Syncs the content to disk first. */
  flush?: boolean;
}

export async function replaceFile(
  file: string,
  content: string | Buffer,
  options: ReplaceOptions = {},
): Promise<void> {
  const draft = `${file}.${randomUUID()}`;
  try {
    await writeFile(draft, content, options);
    await renameFile(draft, file);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}

export function replaceFileSync(file: string, content: Buffer, options: ReplaceOptions): void {
  const draft = `${file}.${randomUUID()}`;
  try {
    writeFileSync(draft, content, options);
    renameFileSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}
