import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { asExpected, explain } from '../common/problem';

const MAX_LOG_BYTES = 1024 * 1024;
const KEPT_LOG_BYTES = 256 * 1024;

let logFile: string | undefined;
let append = (line: string): unknown => process.stderr.write(line);
let lastMessage = '';

/** From now on, lines go to `appendToFile`, and `file` is kept small. */
export function logTo(file: string, appendToFile: (line: string) => void): void {
  logFile = file;
  append = appendToFile;
  lastMessage = '';
}

/** A retry that fails the same way is logged once. */
export function log(message: string): void {
  if (message === lastMessage) return;
  lastMessage = message;
  if (logFile) dropOldLines(logFile);
  append(`${new Date().toISOString()} [${process.pid}] ${message}\n`);
}

export function logError(error: unknown): void {
  const isFault = error instanceof Error && !asExpected(error);
  log((isFault ? error.stack : null) ?? explain(error));
}

function dropOldLines(file: string): void {
  try {
    if (statSync(file).size <= MAX_LOG_BYTES) return;
    const end = readFileSync(file).subarray(-KEPT_LOG_BYTES);
    writeFileSync(file, end.subarray(end.indexOf('\n') + 1));
  } catch {
    // There is nowhere to report that the log itself is out of reach.
  }
}
