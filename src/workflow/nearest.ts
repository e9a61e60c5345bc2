import { distance } from 'fastest-levenshtein';

/** Longer words are not names that somebody mistyped, and comparing them is slow. */
const LONGEST_WORD = 200;

/** The candidate that `word` is most likely a typo of, or null if none is close. */
export function nearest(word: string, candidates: Iterable<string>): string | null {
  if (word.length > LONGEST_WORD) return null;
  const typed = plain(word);
  let best: string | null = null;
  let bestDistance = Math.min(typed.length, Math.max(3, Math.floor(typed.length / 2.5) + 1));
  for (const candidate of candidates) {
    const known = plain(candidate);
    if (Math.abs(known.length - typed.length) >= bestDistance) continue;
    const apart = distance(typed, known);
    if (apart < bestDistance) [best, bestDistance] = [candidate, apart];
  }
  return best;
}

/** Without what is hard to see: letter case, wide letters, outer space, how accents are encoded. */
function plain(word: string): string {
  return word.normalize('NFKC').trim().toLowerCase();
}
