/** One tree for YAML and JSON, with the place of everything and every scalar as typed. */

/** Offsets into the text; `end` is exclusive. */
export interface TextSpan {
  start: number;
  end: number;
}

/** Only the offsets. A node would take all that is in it along, also to another thread. */
export function spanOf({ start, end }: TextSpan): TextSpan {
  return { start, end };
}

export interface Scalar extends TextSpan {
  kind: 'scalar';
  /** Never converted, so that `1.10` and `no` stay what they are. */
  text: string;
  style: 'plain' | 'single' | 'double' | 'block';
  anchor?: string;
}

export interface List extends TextSpan {
  kind: 'list';
  /** Written in brackets. */
  flow: boolean;
  items: SyntaxNode[];
  /** Where each item begins: at its dash, or in brackets at its anchor or tag if it has one. */
  itemStarts: number[];
  anchor?: string;
}

export interface Entry {
  key: Scalar;
  value: SyntaxNode;
}

export interface Mapping extends TextSpan {
  kind: 'mapping';
  /** Written in braces. */
  flow: boolean;
  /** As written: merge keys and repeated keys are still there. */
  entries: Entry[];
  anchor?: string;
}

export interface Alias extends TextSpan {
  kind: 'alias';
  target: ValueNode;
}

export type ValueNode = Scalar | List | Mapping;
export type SyntaxNode = ValueNode | Alias;

export interface SyntaxFault extends TextSpan {
  code: 'syntax' | 'limit' | 'not-utf8';
  message: string;
}

export interface SyntaxTree {
  /** Null for a file that holds only comments and space. */
  root: SyntaxNode | null;
  /** It starts like JSON, but only YAML can read it. */
  isYamlInBraces?: true;
}

export type SyntaxResult = SyntaxTree | { faults: SyntaxFault[] };

/** Ends the reading of a text at once. */
export class LimitExceeded extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

/** After this many syntax errors, the rest mostly follow from them. */
export const MAX_FAULTS = 20;

export function resolve(node: SyntaxNode): ValueNode {
  return node.kind === 'alias' ? node.target : node;
}

export function isNull(node: ValueNode): boolean {
  return (
    node.kind === 'scalar' && node.style === 'plain' && /^(|~|null|Null|NULL)$/.test(node.text)
  );
}

export function isMergeKey(key: Scalar): boolean {
  return key.text === '<<' && key.style === 'plain';
}

/** What a merge key takes its entries from, first come first served. */
export function mergeSources({ value }: Entry): ValueNode[] {
  const sources = resolve(value);
  return sources.kind === 'list' ? sources.items.map(resolve) : [sources];
}

/** Turns offsets into lines and columns, which count from 1. */
export class LineIndex {
  readonly #starts = [0];

  constructor(text: string) {
    for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) {
      this.#starts.push(at + 1);
    }
  }

  positionOf(offset: number): { line: number; column: number } {
    let [low, high] = [0, this.#starts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((this.#starts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: offset - (this.#starts[low] ?? 0) + 1 };
  }
}

/** What `read` gives, with an exceeded limit as its fault. */
export function withinLimits(read: () => SyntaxResult): SyntaxResult {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof LimitExceeded)) throw error;
    const { message, offset } = error;
    return { faults: [{ code: 'limit', message, start: offset, end: offset }] };
  }
}
