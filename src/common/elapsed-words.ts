/** Drops seconds after ten minutes, so that a long task's row rarely has to be drawn again. */
export function durationWords(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds}s`;
  if (minutes < 10) return `${minutes}m ${seconds % 60}s`;
  return minutes < 60 ? `${minutes}m` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** A task's time at work until now; null while that is under a second. */
export function elapsedWords(task: {
  workedMs: number;
  workingSince: string | null;
}): string | null {
  const ms = task.workedMs + (task.workingSince ? Date.now() - Date.parse(task.workingSince) : 0);
  return ms >= 1000 ? durationWords(ms) : null;
}
