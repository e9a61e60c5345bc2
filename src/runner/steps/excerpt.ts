import { shorten } from '../../common/words';

const HEAD_LINES = 10;
const TAIL_LINES = 60;
const EARLIER_LINES = 40;
const LINES_AFTER_A_SIGN = 2;
const LONGEST_LINE = 300;
const SIGN_OF_FAILURE = /error|fail|panic|exception|assert|not ok|✗|✘|×/i;
/** The name of a test that passed may well speak of errors. */
const SIGN_OF_SUCCESS = /^\s*(✓|✔|√|ok\b|PASS\b)|(\bPASSED|\.\.\. ok)\b/;

/** The useful part of a command's output: its start, its end, and the first signs of failure. */
export function excerptOf(output: string): string {
  const lines = output.trimEnd().split('\n');
  const tailStart = Math.max(0, lines.length - TAIL_LINES);
  const kept = new Set<number>();
  for (let i = 0; i < tailStart && kept.size < EARLIER_LINES; i++) {
    const line = lines[i] ?? '';
    if (!SIGN_OF_FAILURE.test(line) || SIGN_OF_SUCCESS.test(line)) continue;
    for (let after = 0; after <= LINES_AFTER_A_SIGN; after++) kept.add(i + after);
  }
  const isKept = (i: number): boolean => i < HEAD_LINES || i >= tailStart || kept.has(i);
  return lines
    .flatMap((line, i) => {
      if (isKept(i)) return shorten(line, LONGEST_LINE);
      return isKept(i - 1) ? '[…]' : [];
    })
    .join('\n');
}
