import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import type { ReadStream, WriteStream } from 'node:tty';
import { styleText } from 'node:util';
import { Problem } from '../common/problem';
import type { Environment } from '../common/environment';
import type { Repository } from '../git/repository';
import type { RunnerClient } from '../protocol/client';
import { inertJson, type Paint } from './view/text';

/** A terminal, a pipe or a file. */
export type OutputStream = Writable &
  Partial<Pick<WriteStream, 'isTTY' | 'columns' | 'rows' | 'hasColors'>>;

/** What one call of the command line gets from its process. */
export interface Invocation {
  readonly cwd: string;
  readonly env: Environment;
  readonly stdin: Readable & Partial<Pick<ReadStream, 'isTTY' | 'setRawMode'>>;
  readonly stdout: OutputStream;
  readonly stderr: OutputStream;
  /** Starts the runner if there is none. */
  connect(repository: Repository): Promise<RunnerClient>;
  /** On Ctrl+C, the listener runs and then the command ends. */
  beforeInterrupt(listener: () => void): void;
}

export interface OutputOptions {
  json?: boolean;
}

/** A command's one answer: a JSON document, or lines for people. */
export function answer(
  cli: Invocation,
  { json }: OutputOptions,
  document: unknown,
  lines: (paint: Paint) => string[],
): void {
  if (json) cli.stdout.write(`${inertJson(JSON.stringify(document, null, 2))}\n`);
  else writeLines(cli.stdout, lines(paintOf(cli)));
}

/** Where anything but the answer goes. */
export function progressStream(cli: Invocation, { json }: OutputOptions): OutputStream {
  return json ? cli.stderr : cli.stdout;
}

export function writeLines(stream: OutputStream, lines: string[]): void {
  if (lines.length > 0) stream.write(`${lines.join('\n')}\n`);
}

/** Waits for a slow reader, so that output does not pile up in memory. */
export async function writeAndDrain(stream: OutputStream, data: string | Buffer): Promise<void> {
  if (!stream.write(data)) await once(stream, 'drain');
}

export function paintOf({ stdout, env }: Invocation): Paint {
  return stdout.isTTY && stdout.hasColors?.(env) ? styleText : (_style, text) => text;
}

/** Without its task, a command would apply to the whole run. */
export function requireTaskFor(candidate: number | undefined, task: string | undefined): void {
  if (candidate === undefined || task !== undefined) return;
  const remedy = "Put the task's id after the name of the workflow.";
  throw new Problem('usage', '`--candidate` applies to one task.', remedy, 'invalid');
}
