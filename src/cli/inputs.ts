import { resolve } from 'node:path';
import { Problem } from '../common/problem';
import { readText } from '../project/files';
import { LIMIT_MESSAGES, MAX_ARGUMENT_BYTES } from '../workflow/limits';

/** Each `name=value` or `name=@file` of `--set`. A later one wins. */
export async function readInputs(settings: string[], cwd: string): Promise<Record<string, string>> {
  const inputs = new Map<string, string>();
  for (const setting of settings) {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(setting) ?? [];
    if (name === undefined || value === undefined) {
      const remedy = 'Write it as `--set name=value`, or `--set name=@file`.';
      throw new Problem(
        'usage',
        `${JSON.stringify(setting)} gives no input a value.`,
        remedy,
        'invalid',
      );
    }
    inputs.set(name.trim(), await valueOf(value, cwd));
  }
  return Object.fromEntries(inputs);
}

async function valueOf(typed: string, cwd: string): Promise<string> {
  if (!typed.startsWith('@')) return typed;
  const path = typed.slice(1);
  if (path.startsWith('@')) return path;
  const read = await readText(resolve(cwd, path), path, {
    bytes: MAX_ARGUMENT_BYTES,
    message: LIMIT_MESSAGES.input,
  });
  // As with a shell's $(cat file), the line break that ends a file is no part of the value.
  if ('text' in read) return read.text.replace(/\r\n?/g, '\n').replace(/\n+$/, '');
  const remedy = read.code === 'unreadable-file' ? 'For a value that starts with @, write @@.' : '';
  throw new Problem(read.code, read.message, remedy, 'invalid');
}
