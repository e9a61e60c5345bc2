// The form in which a run is kept in test/fixtures/runs, so that it can go on in another folder.
import { crc32 } from 'node:zlib';

/** Stands for the folder that held `project`, `home` and `data` when the run was recorded. */
export const FIXTURE_ROOT = '/fixture';

/** A fixture's `files.json`: what a run needs besides its journal and its commits. */
export interface FixtureFiles {
  /** Text by path, relative to the root. */
  files: Record<string, string>;
  /** Each worktree's index, as `git ls-files --stage` prints it. The file itself is binary. */
  indexes: Record<string, string>;
}

export function replaceRoot(text: string, from: string, to: string): string {
  // Claude Code names a session's folder after the working folder.
  const asName = (root: string): string => `projects/${root.replace(/[^a-z0-9]/gi, '-')}-`;
  return text.replaceAll(`${from}/`, `${to}/`).replaceAll(asName(from), asName(to));
}

/** Makes an edited journal valid again. Each line's checksum goes on from the line before. */
export function withNewChecksums(journal: string): string {
  let checksum = 0;
  return journal.replace(/([^\n]*),"crc":\d+\}\n/g, (_, unclosed: string) => {
    checksum = crc32(unclosed, checksum);
    return `${unclosed},"crc":${checksum}}\n`;
  });
}
