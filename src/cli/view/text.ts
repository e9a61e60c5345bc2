import { relative } from 'node:path';
import type { styleText } from 'node:util';
import { printable, singleSpaced } from '../../common/words';
import type { Diagnostic } from '../../workflow/model';

export type TextStyle = Parameters<typeof styleText>[0];

/** Adds a colour or style, where the output can show it. */
export type Paint = (style: TextStyle, text: string) => string;

/** The same JSON, with escapes for what `JSON.stringify` leaves of such characters. */
export function inertJson(json: string): string {
  return json.replace(
    /[\x7f-\x9f\p{Bidi_Control}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function oneLine(text: string): string {
  return singleSpaced(printable(text));
}

const SEVERITY_STYLES = { error: 'red', warning: 'yellow', hint: 'dim' } as const;

/** In the form that editors and terminals turn into links. */
export function diagnosticLines(
  file: string,
  diagnostics: Diagnostic[],
  cwd: string,
  paint: Paint,
): string[] {
  const path = oneLine(relative(cwd, file));
  return diagnostics.map(({ line, column, severity, message, code }) => {
    const label = paint(SEVERITY_STYLES[severity], severity);
    return `${path}:${line}:${column}: ${label}: ${oneLine(message)} [${code}]`;
  });
}
