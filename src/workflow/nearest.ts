import { distance } from 'fastest-levenshtein';

/** Longer words are not names that somebody mistyped, and comparing them is slow. */
const LONGEST_WORD = 200;

/** The candidate that `word` is most likely a slip for, or null if none is close. */
export function nearest(word: string, candidates: Iterable<string>): string | null {
  if (word.length > LONGEST_WORD) return null;
  const typed = word.toLowerCase();
  let best: string | null = null;
  let bestDistance = Math.min(typed.length, Math.max(3, Math.floor(typed.length / 2.5) + 1));
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - typed.length) >= bestDistance) continue;
    const apart = distance(typed, candidate.toLowerCase());
    if (apart < bestDistance) [best, bestDistance] = [candidate, apart];
  }
  return best;
}
