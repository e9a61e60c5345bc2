import { readFile } from 'node:fs/promises';
import { errorCode, explain, Problem } from '../common/problem';

/** A task's output as plain text; empty if it has none. */
export async function readLogText(logFile: string): Promise<string> {
  try {
    return await readFile(logFile, 'utf8');
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return '';
    throw new Problem(
      'log-unreadable',
      `The log could not be read: ${explain(error)}.`,
      'Check the permissions of the file.',
    );
  }
}
