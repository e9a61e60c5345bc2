import * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { explain } from '../../common/problem';
import { badList } from './task-list';

/** Tools mix numbers and text. */
export const id = z
  .union([z.number(), z.string().trim().min(1)], 'must be a number or text')
  .transform(String);
/** A model that writes such a file sometimes gives a list of lines. */
export const text = z
  .union(
    [z.string(), z.array(z.string()).transform((lines) => lines.map((it) => `- ${it}`).join('\n'))],
    'must be text',
  )
  .nullish();
export const title = z.string('must be text').trim().min(1, 'is empty');
export const word = z.string('must be text').trim().toLowerCase().nullish();

/** `where` names the file, or a line of it. */
export function parseJson(json: string, where: string): unknown {
  try {
    return JSON.parse(json);
  } catch (error) {
    throw badList(`${where} is not valid JSON: ${explain(error)}.`);
  }
}

export function checked<T>(schema: z.ZodType<T>, value: unknown, where: string): T {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const [issue] = error.issues;
  throw badList(
    `In ${where}, ${toDotPath(issue?.path ?? []) || 'the content'} ${issue?.message ?? ''}.`,
  );
}
