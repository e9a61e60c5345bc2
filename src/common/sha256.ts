import { createHash } from 'node:crypto';

/** In hexadecimal. Many of these are stored, in journals, leases and the names of branches. */
export function sha256(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}
