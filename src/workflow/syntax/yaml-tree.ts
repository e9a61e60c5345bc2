import * as yaml from 'yaml';
import { Composer, CST, Lexer, Parser, type Document, type ErrorCode } from 'yaml';
import { LIMIT_MESSAGES, MAX_DEPTH, MAX_EXPANDED_LENGTH, MAX_TASKS, MAX_VALUES } from '../limits';
import { fold, quote } from '../spelling';
import { ODD_SPACE, ODD_SPACE_ADVICE } from './pasted-text';
import {
  isMergeKey,
  isNull,
  LimitExceeded,
  MAX_FAULTS,
  mergeSources,
  resolve,
  spanOf,
  type Entry,
  type List,
  type Mapping,
  type Scalar,
  type SyntaxFault,
  type SyntaxNode,
  type SyntaxResult,
  type TextSpan,
  type ValueNode,
} from './tree';
import { blamingUnclosed } from './unclosed';

const STYLES = {
  PLAIN: 'plain',
  QUOTE_SINGLE: 'single',
  QUOTE_DOUBLE: 'double',
  BLOCK_LITERAL: 'block',
  BLOCK_FOLDED: 'block',
} as const;
const HARMLESS_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|null|seq|map)$/;

export function readYamlTree(text: string): SyntaxResult {
  const { documents, faults } = readYamlDocuments(text);
  if (faults.length > 0) return { faults: blamingUnclosed(text, faults, 'yaml') };
  const builder = new TreeBuilder(text);
  const [root = null, second] = documents
    .flatMap(({ contents }) => (contents ? [builder.build(contents)] : []))
    .filter((node) => !isNull(resolve(node)));
  if (second) {
    builder.fault(
      second,
      'A file holds one workflow. Remove the "---" before this, or move this to a file of its own.',
    );
  }
  return builder.faults.length > 0 ? { faults: builder.faults } : { root };
}

/** How much a node holds once its aliases are expanded. */
interface ExpandedSize {
  values: number;
  length: number;
  depth: number;
}

/** Resolves aliases itself, since the library searches the whole document for each. */
class TreeBuilder {
  readonly faults: SyntaxFault[] = [];
  readonly #text: string;
  readonly #anchors = new Map<string, { node: ValueNode; size: ExpandedSize }>();
  /** The totals so far; `depth` is the deepest level inside the node being built. */
  readonly #total: ExpandedSize = { values: 0, length: 0, depth: 0 };

  constructor(text: string) {
    this.#text = text;
  }

  fault({ start, end }: TextSpan, message: string): void {
    this.faults.push({ code: 'syntax', message, start, end });
  }

  build(source: yaml.ParsedNode, level = 0): SyntaxNode {
    const span = { start: source.range[0], end: source.range[1] };
    if (yaml.isAlias(source)) return this.#alias(source.source, span, level);
    if (source.tag && !HARMLESS_TAG.test(source.tag)) {
      this.fault(
        span,
        'YAML takes the "!" before this for a tag, and would drop it. Put the whole text in quotes.',
      );
    }
    // An alias inside its own anchor finds nothing, rather than an earlier anchor of that name.
    if (source.anchor) this.#anchors.delete(source.anchor);
    const { values, length, depth } = this.#total;
    this.#total.depth = level;
    const node = yaml.isScalar(source)
      ? this.#scalar(source, span)
      : yaml.isSeq(source)
        ? this.#list(source, span, level + 1)
        : this.#mapping(source, span, level + 1);
    const ownLength = node.kind === 'scalar' ? node.text.length : 0;
    this.#grow({ values: 1, length: ownLength, depth: level }, span, LIMIT_MESSAGES.values);
    if (source.anchor) {
      node.anchor = source.anchor;
      const size = {
        values: this.#total.values - values,
        length: this.#total.length - length,
        depth: this.#total.depth - level,
      };
      this.#anchors.set(source.anchor, { node, size });
    }
    this.#total.depth = Math.max(depth, this.#total.depth);
    return node;
  }

  #grow({ values, length, depth }: ExpandedSize, span: TextSpan, message: string): void {
    const total = this.#total;
    total.values += values;
    total.length += length;
    total.depth = Math.max(total.depth, depth);
    if (depth > MAX_DEPTH) throw new LimitExceeded(LIMIT_MESSAGES.depth, span.start);
    if (total.values > MAX_VALUES || total.length > MAX_EXPANDED_LENGTH) {
      throw new LimitExceeded(message, span.start);
    }
  }

  #alias(name: string, span: TextSpan, level: number): SyntaxNode {
    const anchor = this.#anchors.get(name);
    if (!anchor) {
      this.fault(
        span,
        `No complete anchor ${quote(`&${name}`)} comes before this alias. Add one, or put the text in quotes if it is not an alias.`,
      );
      return emptyAt(span.start);
    }
    this.#grow({ ...anchor.size, depth: level + anchor.size.depth }, span, LIMIT_MESSAGES.aliases);
    return { kind: 'alias', target: anchor.node, ...span };
  }

  #scalar(source: yaml.Scalar.Parsed, { start, end }: TextSpan): Scalar {
    const style = STYLES[source.type ?? 'PLAIN'];
    // Like any other value, a block ends before the break of its last line.
    if (style === 'block') end -= /\r?\n$/.exec(this.#text.slice(end - 2, end))?.[0].length ?? 0;
    return { kind: 'scalar', text: source.source, style, start, end };
  }

  #list(source: yaml.YAMLSeq.Parsed, { start, end }: TextSpan, level: number): List {
    const items = source.items.map((item) => this.build(item, level));
    const flow = source.flow === true;
    const tokens: yaml.CST.CollectionItem[] = source.srcToken?.items ?? [];
    const itemStarts = items.map(
      (item, index) => tokens[index]?.start.find(beginsItem)?.offset ?? item.start,
    );
    if (!flow) end = items.at(-1)?.end ?? end;
    return { kind: 'list', flow, items, itemStarts, start, end };
  }

  #mapping(source: yaml.YAMLMap.Parsed, { start, end }: TextSpan, level: number): Mapping {
    const entries: Entry[] = [];
    for (const pair of source.items) {
      const written = this.build(pair.key, level);
      const key = resolve(written);
      const value = pair.value ? this.build(pair.value, level) : emptyAt(written.end);
      if (key.kind !== 'scalar') {
        this.fault(
          written,
          'A key must be text. If this is part of a value, put the whole value in quotes.',
        );
        continue;
      }
      // It would pass for a key of the level above.
      if (key.style === 'plain' && ODD_SPACE.test(key.text)) this.fault(written, ODD_SPACE_ADVICE);
      const entry = {
        key: key === written ? key : { ...key, ...spanOf(written) },
        value,
      };
      if (isMergeKey(key) && mergeSources(entry).some(({ kind }) => kind !== 'mapping')) {
        this.fault(value, 'A merge key takes a mapping or a list of them, such as <<: *name.');
      }
      entries.push(entry);
    }
    const flow = source.flow === true;
    if (!flow) end = entries.at(-1)?.value.end ?? end;
    return { kind: 'mapping', flow, entries, start, end };
  }
}

function beginsItem({ type }: yaml.CST.SourceToken): boolean {
  return type === 'seq-item-ind' || type === 'anchor' || type === 'tag';
}

function emptyAt(offset: number): Scalar {
  return {
    kind: 'scalar',
    text: '',
    style: 'plain',
    start: offset,
    end: offset,
  };
}

const QUOTE_IT = 'Put the text in quotes, or start it with | and write it on the next lines.';
const ADVICE: Partial<Record<ErrorCode, string>> = {
  BLOCK_AS_IMPLICIT_KEY: `Either this text holds ": ", or the line after it is indented too far. ${QUOTE_IT}`,
  BAD_SCALAR_START: `Text cannot start with this character. ${QUOTE_IT}`,
  BAD_DQ_ESCAPE: 'In double quotes, a backslash starts an escape. Use single quotes.',
  TAB_AS_INDENT: 'It is indented with a tab. Indent with spaces.',
  MULTILINE_IMPLICIT_KEY: 'This line is not "key: value". Check its colon and its indentation.',
};

/** The documents of a YAML text. Limits are checked while reading, so that a refusal is quick. */
function readYamlDocuments(text: string): {
  documents: Document.Parsed[];
  faults: SyntaxFault[];
} {
  const composer = new Composer({
    // Leaves every scalar as typed.
    schema: 'failsafe',
    // The library's check is quadratic; the reader has its own.
    uniqueKeys: false,
    keepSourceTokens: true,
  });
  const documents = [...composer.compose(boundedTokens(text), true, text.length)];
  const faults = documents
    .flatMap((document) => document.errors)
    .map(({ code, message, pos: [start, end] }): SyntaxFault => {
      const advice = ADVICE[code] ?? `${message}. Check the indentation, quotes and brackets here.`;
      return {
        code: 'syntax',
        message: `This is not valid YAML. ${advice}`,
        start,
        end,
      };
    });
  return { documents, faults };
}

/** Parsing costs several times what counting does, so a text that has this many is counted first. */
const MANY_LEXEMES = 400_000;

function* boundedTokens(text: string): Generator<CST.Token> {
  const parser = new Parser();
  let topLevelTokens = 0;
  let lexemes = 0;
  let previous = '';
  for (const lexeme of new Lexer().lex(text)) {
    // A bracket was left open. All that follows would be nested in it, ever deeper.
    if (lexeme === CST.FLOW_END && previous !== CST.SCALAR) break;
    previous = lexeme;
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === 'error' || token.type === 'document') topLevelTokens++;
      if (topLevelTokens > MAX_FAULTS) return;
    }
    const exceeded = exceededLimit(parser.stack);
    if (exceeded) throw new LimitExceeded(exceeded, parser.offset);
    if (++lexemes === MANY_LEXEMES) refuseTooManyValues(text);
  }
  yield* parser.end();
}

/** A value comes with a marker, a separator and some space. */
const LEXEMES_PER_VALUE = 5;

const BEGINS_VALUE = /^["'*[{]/;
const MARKERS = [CST.SCALAR, CST.DOCUMENT, CST.FLOW_END];

/** Counts too few rather than too many; the exact count is checked later. */
function refuseTooManyValues(text: string): void {
  let [lexemes, values, offset] = [0, 0, 0];
  let previous = '';
  for (const lexeme of new Lexer().lex(text)) {
    // The text of a scalar follows its marker.
    if (previous === CST.SCALAR || BEGINS_VALUE.test(lexeme)) values++;
    if (values > MAX_VALUES || ++lexemes > MAX_VALUES * LEXEMES_PER_VALUE) {
      throw new LimitExceeded(LIMIT_MESSAGES.values, offset);
    }
    if (!MARKERS.includes(lexeme)) offset += lexeme.length;
    previous = lexeme;
  }
}

function exceededLimit(stack: CST.Token[]): string | null {
  // The document and a scalar are on the stack too.
  if (stack.length > MAX_DEPTH + 2) return LIMIT_MESSAGES.depth;
  const [, top, list] = stack;
  // A trailing comment or comma counts as one more item here; the exact count is checked later.
  if (!list || !('items' in list) || list.items.length <= MAX_TASKS + 1) return null;
  const key = top && 'items' in top ? top.items.at(-1)?.key : null;
  const isTasks = key && 'source' in key && fold(key.source.replace(/["']/g, '')) === 'tasks';
  return isTasks ? LIMIT_MESSAGES.tasks : null;
}
