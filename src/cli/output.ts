import { EXIT, exitCodeOfError } from '../common/exit-codes';
import { asExpected, explain, Problem } from '../common/problem';
import type { RunState } from '../protocol/status';
import { printable } from './view/text';

export interface OutputOptions {
  json?: boolean;
}

export function exitCodeOf(state: RunState): number {
  if (state === 'failed' || state === 'stopped') return EXIT.failure;
  return state === 'needs-input' || state === 'paused' ? EXIT.waiting : EXIT.success;
}

/** A command's one answer: a JSON document, or lines for people. */
export function answer({ json }: OutputOptions, document: unknown, lines: () => string[]): void {
  if (json) process.stdout.write(`${JSON.stringify(document, null, 2)}\n`);
  else writeLines(process.stdout, lines());
}

/** Where anything but the answer goes. */
export function progressStream({ json }: OutputOptions): NodeJS.WriteStream {
  return json ? process.stderr : process.stdout;
}

export function writeLines(stream: NodeJS.WriteStream, lines: string[]): void {
  if (lines.length > 0) stream.write(`${lines.join('\n')}\n`);
}

/** Returns the exit code. */
export function reportFailure(error: unknown, json: boolean): number {
  const problem = asExpected(error) ?? new Problem('internal', explain(error), '');
  const { code, message, remedy } = problem;
  writeLines(process.stderr, [`plait: ${message}`, remedy].filter(Boolean).map(printable));
  if (json) answer({ json }, { ok: false, error: { code, message, remedy } }, () => []);
  return exitCodeOfError(problem);
}
