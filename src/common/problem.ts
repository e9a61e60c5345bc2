/** An expected failure. It is shown to the person as it is, never with a stack trace. */
export class Problem extends Error {
  constructor(
    /** A stable kebab-case name for the kind of failure. */
    readonly code: string,
    /** The cause, as a sentence. */
    message: string,
    /** What the person can do about it, as a sentence. */
    readonly remedy: string,
    /** `invalid` is bad input or usage; `refused` is a valid request that cannot be met now. */
    readonly kind: 'invalid' | 'refused' = 'refused',
  ) {
    super(message);
  }
}

/** The text to show for anything that was thrown. */
export function explain(error: unknown): string {
  if (error instanceof Problem) return `${error.message} ${error.remedy}`;
  return error instanceof Error ? error.message : String(error);
}

/** A refusal by the system, such as a full disk, is no fault of Plait's. Null for anything else. */
export function asExpected(error: unknown): Problem | null {
  if (error instanceof Problem) return error;
  if (!(error instanceof Error && 'syscall' in error && 'code' in error)) return null;
  const isFull = ['ENOSPC', 'EDQUOT', 'EFBIG'].includes(String(error.code));
  const remedy = `${isFull ? 'Free some disk space' : 'Fix that'}, then try again.`;
  return new Problem('system', `The system refused: ${error.message}.`, remedy);
}

/** The system's name for a failure, such as `ENOENT`. Empty for any other error. */
export function errorCode(error: unknown): string {
  return (error as { code?: string }).code ?? '';
}

/** Of the command line, and of the editor's tasks. */
export const EXIT = { success: 0, failure: 1, invalid: 2, waiting: 3, interrupted: 130 } as const;

export function exitCodeOfError(error: unknown): number {
  return error instanceof Problem && error.kind === 'invalid' ? EXIT.invalid : EXIT.failure;
}
