import { readdirSync, type Dirent } from 'node:fs';

/** For a look at the system that may fail, where a failure just means "nothing there". */
export function orElse<T>(read: () => T, otherwise: T): T {
  try {
    return read();
  } catch {
    return otherwise;
  }
}

/** None if the folder cannot be read. */
export function entriesIn(folder: string): Dirent[] {
  return orElse(() => readdirSync(folder, { withFileTypes: true }), []);
}
