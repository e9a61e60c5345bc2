/** The runner's standard error is its log file. */
export function log(message: string): void {
  process.stderr.write(`${new Date().toISOString()} [${process.pid}] ${message}\n`);
}

export function logError(error: unknown): void {
  log(error instanceof Error ? (error.stack ?? error.message) : String(error));
}
