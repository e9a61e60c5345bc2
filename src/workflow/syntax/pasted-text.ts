/** What copying from a page or a chat leaves behind, and a parser's own message would not name. */
import { lineStart } from './lines';
import type { SyntaxFault } from './tree';

export const ODD_SPACE = /^[\u00A0\u3000]/;
export const ODD_SPACE_ADVICE =
  'This line has a no-break or wide space, as in text copied from a page. Type plain spaces.';
const FENCE_ADVICE = 'This is a Markdown fence. Remove the ``` lines around the workflow.';

const SIGNS: [RegExp, string][] = [
  [/^```/, FENCE_ADVICE],
  [/^[ -]*(\w+:)?[\u00A0\u3000]/, ODD_SPACE_ADVICE],
  [/^[ -]*\w+：/, 'This key has a wide colon. Type ":" and a space.'],
];

export function withPastingAdvice(text: string, faults: SyntaxFault[]): SyntaxFault[] {
  if (text.startsWith('```')) return [{ code: 'syntax', message: FENCE_ADVICE, start: 0, end: 3 }];
  return faults.map((fault) => {
    const start = lineStart(text, fault.start);
    const sign = SIGNS.find(([pattern]) => pattern.test(text.slice(start)));
    return sign && fault.code === 'syntax' ? { ...fault, message: sign[1] } : fault;
  });
}
