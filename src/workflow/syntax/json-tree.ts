import { printParseErrorCode, visit } from 'jsonc-parser';
import { LIMIT_MESSAGES, MAX_DEPTH, MAX_TASKS, MAX_VALUES } from '../limits';
import { fold } from '../spelling';
import {
  LimitExceeded,
  type List,
  type Mapping,
  type Scalar,
  type SyntaxFault,
  type SyntaxResult,
  type ValueNode,
} from './tree';
import { blamingUnclosed } from './unclosed';

const ADVICE: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  CommaExpected: 'A comma is missing before this.',
  ColonExpected: 'A colon is missing after the key.',
  CloseBraceExpected: 'A closing } is missing.',
  CloseBracketExpected: 'A closing ] is missing.',
  PropertyNameExpected: 'A key in double quotes is missing here.',
  ValueExpected: 'A value is missing here.',
  EndOfFileExpected: 'Something follows the end of the workflow. Remove it.',
  UnexpectedEndOfString: 'The closing quote is missing. Write a line break in a text as \\n.',
  InvalidEscapeCharacter: 'A backslash in a text must be written as \\\\.',
};

class StoppedAtFault extends Error {
  constructor(readonly fault: SyntaxFault) {
    super(fault.message);
  }
}

/** Reads JSON, with comments and trailing commas, up to its first error. */
export function readJsonTree(text: string): SyntaxResult {
  const open: (List | Mapping)[] = [];
  let root: ValueNode | null = null;
  let key: Scalar | null = null;
  let taskList: ValueNode | null = null;
  let values = 0;

  const add = (node: ValueNode): void => {
    const parent = open.at(-1);
    if (!parent) root = node;
    else if (parent.kind === 'list') {
      parent.items.push(node);
      parent.itemStarts.push(node.start);
      if (parent === taskList && parent.items.length > MAX_TASKS) {
        throw new LimitExceeded(LIMIT_MESSAGES.tasks, node.start);
      }
    } else if (key) {
      parent.entries.push({ key, value: node });
      if (parent === root && fold(key.text) === 'tasks') taskList = node;
      values++;
    }
    if (++values > MAX_VALUES) throw new LimitExceeded(LIMIT_MESSAGES.values, node.start);
  };
  const begin = (node: List | Mapping): void => {
    add(node);
    if (open.push(node) > MAX_DEPTH) throw new LimitExceeded(LIMIT_MESSAGES.depth, node.start);
  };
  const finish = (offset: number): void => {
    const node = open.pop();
    if (node) node.end = offset + 1;
  };
  const scalar = (value: unknown, start: number, length: number): Scalar => {
    const end = start + length;
    return typeof value === 'string'
      ? { kind: 'scalar', style: 'double', text: value, start, end }
      : {
          kind: 'scalar',
          style: 'plain',
          text: text.slice(start, end),
          start,
          end,
        };
  };

  try {
    visit(
      text,
      {
        onObjectBegin: (start) =>
          begin({
            kind: 'mapping',
            flow: true,
            entries: [],
            start,
            end: start,
          }),
        onArrayBegin: (start) =>
          begin({
            kind: 'list',
            flow: true,
            items: [],
            itemStarts: [],
            start,
            end: start,
          }),
        onObjectEnd: finish,
        onArrayEnd: finish,
        onObjectProperty: (name, start, length) => void (key = scalar(name, start, length)),
        onLiteralValue: (value, start, length) => add(scalar(value, start, length)),
        onError: (code, start, length) => {
          const advice = ADVICE[printParseErrorCode(code)] ?? 'Put text in straight double quotes.';
          const message = `This is not valid JSON. ${advice}`;
          throw new StoppedAtFault({
            code: 'syntax',
            message,
            start,
            end: start + length,
          });
        },
      },
      { allowTrailingComma: true, allowEmptyContent: true },
    );
  } catch (error) {
    if (error instanceof StoppedAtFault)
      return { faults: blamingUnclosed(text, [error.fault], 'json') };
    throw error;
  }
  return { root };
}
