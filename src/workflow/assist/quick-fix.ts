import { planEdit } from '../edits/plan-edit';
import { inline } from '../edits/render';
import type { Splice } from '../edits/splices';
import type { Diagnostic } from '../model';
import { quote } from '../spelling';
import type { TextSpan } from '../syntax/tree';

export interface QuickFix {
  title: string;
  splices: Splice[];
}

/** `span` is what the diagnostic marks. */
export function quickFixFor(
  text: string,
  { fix, task }: Diagnostic,
  span: TextSpan,
  json: boolean,
): QuickFix | null {
  if (!fix) return null;
  if ('dependOn' in fix) {
    if (task === undefined) return null;
    const plan = planEdit(
      text,
      { kind: 'connect', from: fix.dependOn, to: task },
      json ? 'json' : 'yaml',
    );
    const title = `Make ${quote(task)} depend on ${quote(fix.dependOn)}`;
    return 'splices' in plan ? { title, splices: plan.splices } : null;
  }
  const first = text.charAt(span.start);
  const style = first === '"' ? 'double' : first === "'" ? 'single' : 'plain';
  // In JSON, what is marked without its quotes is a number, or one id of "a, b".
  const fileStyle = { json: json && /^\d/.test(first), step: '' };
  const word = inline(fix.replaceWith, fileStyle, { inBrackets: true, style });
  return {
    title: `Change to ${quote(fix.replaceWith)}`,
    splices: [{ start: span.start, end: span.end, text: word }],
  };
}
