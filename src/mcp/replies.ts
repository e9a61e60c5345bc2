import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import * as z from 'zod';
import { explain, Problem } from '../common/problem';
import { cutAt, shorten } from '../common/words';

/** Characters of content in one reply. Agents cut off what is much longer, or refuse it. */
export const PAGE_LENGTH = 8000;

/** Text goes out as it is and anything else as JSON. A failure is a tool error with its remedy. */
export async function reply(act: () => Promise<object | string> | string): Promise<CallToolResult> {
  try {
    const answer = await act();
    const text = typeof answer === 'string' ? answer : JSON.stringify(answer);
    return { content: [{ type: 'text', text }] };
  } catch (error) {
    return { content: [{ type: 'text', text: shorten(explain(error), 2000) }], isError: true };
  }
}

/** As many of the first items as fit one reply, and at least one. */
export function firstPage<T, Shown>(items: readonly T[], show: (item: T) => Shown): Shown[] {
  const page: Shown[] = [];
  let length = 0;
  for (const item of items) {
    const shown = show(item);
    length += JSON.stringify(shown).length;
    if (length > PAGE_LENGTH && page.length > 0) break;
    page.push(shown);
  }
  return page;
}

export function pageOfItems<T, Shown>(
  items: readonly T[],
  cursor: string | undefined,
  show: (item: T) => Shown,
): { page: Shown[]; next?: string } {
  const start = offsetOf(cursor, items.length);
  const page = firstPage(items.slice(start), show);
  const end = start + page.length;
  return end < items.length ? { page, next: String(end) } : { page };
}

export function pageOfText(
  text: string,
  cursor: string | undefined,
): { page: string; next?: string } {
  const start = offsetOf(cursor, text.length);
  if (text.length - start <= PAGE_LENGTH) return { page: text.slice(start) };
  const limit = start + PAGE_LENGTH;
  const lineEnd = text.lastIndexOf('\n', limit) + 1;
  const end = lineEnd > start + PAGE_LENGTH / 2 ? lineEnd : cutAt(text, limit);
  return { page: text.slice(start, end), next: String(end) };
}

export function offsetOf(cursor: string | undefined, length: number): number {
  if (!cursor) return 0;
  if (/^\d+$/.test(cursor) && Number(cursor) <= length) return Number(cursor);
  throw new Problem(
    'usage',
    'That cursor is not valid.',
    'Call again without a cursor.',
    'invalid',
  );
}

export const cursor = z.string().optional().describe('The next_cursor of the previous reply.');

export const READS = { readOnlyHint: true, openWorldHint: false };
export const WRITES = { readOnlyHint: false, destructiveHint: false, openWorldHint: false };
