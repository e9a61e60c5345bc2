import parseDuration from 'parse-duration';

const AMOUNT = /\d+(?:\.\d+)? ?(?:ms|s|sec|second|m|min|minute|h|hr|hour|d|day)s?(?![a-z]) ?/gi;
const LONGEST_TEXT = 60;
/** Timers overflow just short of 25 days. */
const LONGEST_MS = 24 * 24 * 60 * 60 * 1000;

/** Milliseconds for text such as `90s` or `1h 30m`. A number without a unit is not a duration. */
export function durationMs(text: string): number | null {
  if (text.length > LONGEST_TEXT || text.replace(AMOUNT, '') !== '') return null;
  const ms = Math.round(parseDuration(text) ?? 0);
  return ms > 0 && ms <= LONGEST_MS ? ms : null;
}
