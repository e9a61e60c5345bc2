import { Composer, CST, Lexer, Parser, type Document, type ErrorCode } from 'yaml';
import { LIMIT_MESSAGES, MAX_DEPTH, MAX_TASKS, MAX_VALUES } from '../limits';
import { fold } from '../spelling';
import { LimitExceeded, MAX_FAULTS, type SyntaxFault } from './tree';

const QUOTE_IT = 'Put the text in quotes, or start it with | and write it on the next lines.';
const ADVICE: Partial<Record<ErrorCode, string>> = {
  BLOCK_AS_IMPLICIT_KEY: `Either this text holds ": ", or the line after it is indented too far. ${QUOTE_IT}`,
  BAD_SCALAR_START: `Text cannot start with this character. ${QUOTE_IT}`,
  BAD_DQ_ESCAPE: 'In double quotes, a backslash starts an escape. Use single quotes.',
  TAB_AS_INDENT: 'It is indented with a tab. Indent with spaces.',
  MULTILINE_IMPLICIT_KEY: 'This line is not "key: value". Check its colon and its indentation.',
};

/** The documents of a YAML text. Limits are checked while reading, so that a refusal is quick. */
export function readYamlDocuments(text: string): {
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
  for (const lexeme of new Lexer().lex(text)) {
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
