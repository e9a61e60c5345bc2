import { distance } from 'fastest-levenshtein';

/** Longer words are not names that somebody mistyped, and comparing them is slow. */
const LONGEST_WORD = 200;
const LETTERS_PER_TYPO = 7;
const MOST_TYPOS = 3;

/** The candidate that `word` is most likely a typo of, or null if none is close. */
export function nearest(word: string, candidates: Iterable<string>): string | null {
  return allNearest(word, candidates)[0] ?? null;
}

/** The closest of the candidates that `word` may be a typo of. There are several if they tie. */
export function allNearest(word: string, candidates: Iterable<string>): string[] {
  if (word.length > LONGEST_WORD) return [];
  const typed = plain(word);
  let best: string[] = [];
  let fewest = MOST_TYPOS;
  for (const candidate of candidates) {
    const typos = typosBetween(typed, plain(candidate));
    if (typos < fewest) [best, fewest] = [[], typos];
    if (typos === fewest) best.push(candidate);
  }
  return best;
}

/** Infinity where the two are more likely different words. */
function typosBetween(typed: string, known: string): number {
  if (typed === known) return 0;
  const length = Math.max(typed.length, known.length);
  const allowed = Math.min(MOST_TYPOS, 1 + Math.floor(length / LETTERS_PER_TYPO));
  if (length < 3 || Math.abs(typed.length - known.length) > allowed) return Infinity;
  const apart = distance(typed, known);
  const typos = apart === 2 && hasSwappedLetters(typed, known) ? 1 : apart;
  return typos > allowed || isAnotherName(typed, known) ? Infinity : typos;
}

function hasSwappedLetters(typed: string, known: string): boolean {
  let at = 0;
  while (typed[at] === known[at]) at++;
  return (
    typed.slice(0, at) + typed.charAt(at + 1) + typed.charAt(at) + typed.slice(at + 2) === known
  );
}

/** Close in spelling, yet no typo: `node` for `mode`, `step2` for `step1`, `build x` for `build`. */
function isAnotherName(typed: string, known: string): boolean {
  if (typed.length < LETTERS_PER_TYPO && typed.slice(1) === known.slice(1)) return true;
  const [ours, theirs] = [typed, known].map((word) => word.replace(/\D/g, ''));
  if (ours && theirs && Number(ours) !== Number(theirs)) return true;
  const words = wordsOf(typed);
  return words.length > 1 && words.includes(known);
}

/** The runs of letters and digits. */
export function wordsOf(text: string): string[] {
  return text.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
}

/** Without what is hard to see: letter case, wide letters, outer space, how accents are encoded. */
function plain(word: string): string {
  return word.normalize('NFKC').trim().toLowerCase();
}
