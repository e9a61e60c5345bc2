import { Problem } from './problem';

/** Of the command line, and of the editor's tasks. */
export const EXIT = { success: 0, failure: 1, invalid: 2, waiting: 3, interrupted: 130 } as const;

export function exitCodeOfError(error: unknown): number {
  return error instanceof Problem && error.kind === 'invalid' ? EXIT.invalid : EXIT.failure;
}
