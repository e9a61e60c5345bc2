import * as z from 'zod';

export const cursor = z.string().optional().describe('The next_cursor of the previous reply.');

export const READS = { readOnlyHint: true, openWorldHint: false };
export const WRITES = { readOnlyHint: false, destructiveHint: false, openWorldHint: false };
