import { relative } from 'node:path';
import type { Diagnostic } from '../../workflow/model';
import { oneLine, paint } from './text';

/** In the form that editors and terminals turn into links. */
export function diagnosticLines(file: string, diagnostics: Diagnostic[]): string[] {
  const path = oneLine(relative(process.cwd(), file));
  return diagnostics.map(({ line, column, severity, message, code }) => {
    const label = paint(severity === 'error' ? 'red' : 'yellow', severity);
    return `${path}:${line}:${column}: ${label}: ${oneLine(message)} [${code}]`;
  });
}
