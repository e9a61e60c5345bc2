interface Pausable {
  pause(): unknown;
  resume(): unknown;
}

/** A read this long suggests that more is waiting; an echoed key is far shorter. */
const BUSY_READ = 512;

const waiting = new Set<Pausable>();

/**
 * Makes busy terminals take turns, one for each round of the event loop. However many of them
 * flood, all other work then waits for about one read at a time.
 */
export function takeTurns(source: Pausable, lengthRead: number): void {
  if (lengthRead < BUSY_READ) return;
  source.pause();
  if (waiting.size === 0) setImmediate(resumeNext);
  waiting.add(source);
}

function resumeNext(): void {
  const [next] = waiting;
  if (!next) return;
  waiting.delete(next);
  if (waiting.size > 0) setImmediate(resumeNext);
  next.resume();
}
