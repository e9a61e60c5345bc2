import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';

// Apart from lease-record.ts, whose schema library takes longer to load than most commands to run.

export const leaseFile = (gitDir: string): string => join(gitDir, 'plait-lease.json');

export function hasLease(gitDir: string): boolean {
  return existsSync(leaseFile(gitDir));
}

/** The user's checkout that a pooled worktree was leased for. Null for any other worktree. */
export async function leasedFor(gitDir: string): Promise<string | null> {
  try {
    const text = await readFile(leaseFile(gitDir), 'utf8');
    const { checkout } = JSON.parse(text) as { checkout?: unknown };
    return typeof checkout === 'string' ? checkout : null;
  } catch {
    return null;
  }
}
