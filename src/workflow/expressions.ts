/** `${{ inputs.name }}`, `${{ item }}`, and `${{ 'text' }}`, which stands for that text. */

export interface Expression {
  /** As it is typed, with its braces. */
  source: string;
  index: number;
  meaning:
    | { kind: 'input'; name: string }
    | { kind: 'item' }
    | { kind: 'text'; text: string }
    | { kind: 'unknown' };
}

/** What expressions stand for. */
export interface Values {
  inputs?: Readonly<Record<string, string>>;
  item?: string;
}

const EXPRESSION = /\$\{\{\s{0,20}(?:'((?:[^']|''){0,1000})'\s{0,20}|([^{}]{0,200}))\}\}/g;

export function expressionsIn(text: string): Expression[] {
  return Array.from(text.matchAll(EXPRESSION), ({ 0: source, 1: quoted, 2: bare, index }) => ({
    source,
    index,
    meaning: meaningOf(quoted, bare),
  }));
}

function meaningOf(quoted: string | undefined, bare = ''): Expression['meaning'] {
  if (quoted !== undefined) return { kind: 'text', text: quoted.replaceAll("''", "'") };
  if (bare.trim() === 'item') return { kind: 'item' };
  const name = /^inputs\.(\S+)$/.exec(bare.trim())?.[1];
  return name === undefined ? { kind: 'unknown' } : { kind: 'input', name };
}

/** Whether `${{` is more than text. Files from before there were expressions keep their braces. */
function hasExpressions({ inputs, item }: Values): boolean {
  return inputs !== undefined || item !== undefined;
}

/** In one pass, so that a value stays text whatever it holds. */
export function fill(text: string, values: Values): string {
  if (!hasExpressions(values)) return text;
  const { inputs = {}, item } = values;
  return text.replace(EXPRESSION, (source, quoted?: string, bare?: string) => {
    const meaning = meaningOf(quoted, bare);
    if (meaning.kind === 'text') return meaning.text;
    if (meaning.kind === 'item') return item ?? source;
    return (
      (meaning.kind === 'input' && Object.hasOwn(inputs, meaning.name)
        ? inputs[meaning.name]
        : null) ?? source
    );
  });
}

/** The text with a harmless word for each expression, to check the rest of it. */
export function withoutExpressions(text: string): string {
  return text.replace(EXPRESSION, 'x');
}

/** How commands read an input. */
export function variableOf(input: string): string {
  return `PLAIT_INPUT_${input.toUpperCase().replaceAll('-', '_')}`;
}

/** How commands read what an expression stands for. */
export function variableFor(meaning: Expression['meaning'] & { kind: 'input' | 'item' }): string {
  return meaning.kind === 'item' ? 'PLAIT_ITEM' : variableOf(meaning.name);
}

export function variablesOf({ inputs = {}, item }: Values): Record<string, string> {
  const ofInputs = Object.entries(inputs).map(
    ([name, value]) => [variableOf(name), value] as const,
  );
  return { ...Object.fromEntries(ofInputs), ...(item !== undefined && { PLAIT_ITEM: item }) };
}

/** Those of the variables that these texts name. */
export function variablesNamedIn(texts: string[], values: Values): Record<string, string> {
  const named = new Set(texts.flatMap((text) => text.match(/\bPLAIT_\w+/g) ?? []));
  return Object.fromEntries(
    Object.entries(variablesOf(values)).filter(([name]) => named.has(name)),
  );
}

/** Only the command of a declared agent has this one. */
export function isPrompt({ source }: Pick<Expression, 'source'>): boolean {
  return /^\$\{\{\s*prompt\s*\}\}$/.test(source);
}

/** Like `fill`, for a word of such a command. */
export function fillPrompt(word: string, prompt: string): string {
  return word.replace(EXPRESSION, (source, quoted?: string) => {
    const meaning = meaningOf(quoted);
    return meaning.kind === 'text' ? meaning.text : isPrompt({ source }) ? prompt : source;
  });
}
