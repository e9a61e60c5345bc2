import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { asExpected, explain } from '../common/problem';

const MAX_LOG_BYTES = 1024 * 1024;
const KEPT_LOG_BYTES = 256 * 1024;

let logFile: string | undefined;
let lastMessage = '';

/** Names the file that standard error is appended to, so that it can be kept small. */
export function capLog(file: string): void {
  logFile = file;
}

/** The runner's standard error is its log file. A retry that fails the same way is said once. */
export function log(message: string): void {
  if (message === lastMessage) return;
  lastMessage = message;
  if (logFile) dropOldLines(logFile);
  process.stderr.write(`${new Date().toISOString()} [${process.pid}] ${message}\n`);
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
