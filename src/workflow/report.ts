import type { Diagnostic } from './model';
import type { LineIndex, TextSpan } from './syntax/tree';

type Details = Pick<Diagnostic, 'task' | 'fix' | 'possibleFixes'>;

/** Collects located diagnostics. */
export class Report {
  readonly #lines: LineIndex;
  readonly #diagnostics: Diagnostic[];

  constructor(lines: LineIndex, earlier: readonly Diagnostic[] = []) {
    this.#lines = lines;
    this.#diagnostics = [...earlier];
  }

  get hasErrors(): boolean {
    return this.#diagnostics.some(({ severity }) => severity === 'error');
  }

  error(span: TextSpan, code: string, message: string, details: Details = {}): void {
    this.#add('error', span, code, message, details);
  }

  warn(span: TextSpan, code: string, message: string, details: Details = {}): void {
    this.#add('warning', span, code, message, details);
  }

  hint(span: TextSpan, code: string, message: string, details: Details = {}): void {
    this.#add('hint', span, code, message, details);
  }

  /** In file order. A fault in an anchor is told once, however many aliases repeat it. */
  diagnostics(): Diagnostic[] {
    const distinct = new Map<string, Diagnostic>();
    for (const diagnostic of this.#diagnostics) {
      const key = `${diagnostic.line}:${diagnostic.column}:${diagnostic.message}`;
      if (!distinct.has(key)) distinct.set(key, diagnostic);
    }
    return [...distinct.values()].sort((a, b) => a.line - b.line || a.column - b.column);
  }

  #add(
    severity: Diagnostic['severity'],
    span: TextSpan,
    code: string,
    message: string,
    { task, fix, possibleFixes }: Details,
  ): void {
    const end = this.#lines.positionOf(span.end);
    this.#diagnostics.push({
      severity,
      code,
      message,
      ...this.#lines.positionOf(span.start),
      endLine: end.line,
      endColumn: end.column,
      ...(task !== undefined && { task }),
      ...(fix && { fix }),
      ...(possibleFixes?.length && { possibleFixes }),
    });
  }
}
