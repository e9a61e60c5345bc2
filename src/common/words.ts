export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

/** The first few, and how many more there are, so that a sentence stays short. */
export function listed(items: readonly (string | number)[], most = 5, separator = ', '): string {
  const rest = items.length - most;
  return items.slice(0, most).join(separator) + (rest > 0 ? ` and ${rest} more` : '');
}

export function singleSpaced(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

/** Text from files and agents must not steer the terminal, nor reorder a line. Line breaks and tabs stay. */
export function printable(text: string): string {
  return text
    .replace(/\r\n/g, '\n')
    .replace(/[^\P{Cc}\n\t]|[\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, '\uFFFD');
}

/** At most `length` long, and never cut inside a character. */
export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, cutAt(text, length - 1))}…`;
}

/** `offset`, or one less if that is inside a character. */
export function cutAt(text: string, offset: number): number {
  return (text.codePointAt(offset - 1) ?? 0) > 0xffff ? offset - 1 : offset;
}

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
