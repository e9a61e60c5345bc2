import { Problem } from '../common/problem';
import { shellWord } from '../common/shell-quoting';
import { listed, shorten } from '../common/words';
import { variableOf } from '../workflow/expressions';
import { bytesOf, LIMIT_MESSAGES, MAX_ARGUMENT_BYTES, MAX_ENV_BYTES } from '../workflow/limits';
import type { WorkflowInput } from '../workflow/model';
import { nearest } from '../workflow/nearest';
import { alternatives, quote } from '../workflow/spelling';
import type { RunSettings } from './spec';

type Inputs = RunSettings['inputs'];

/** Each input has the value that is given now, or else the one given to the run earlier, or else its default. */
export function resolveInputs(
  declared: WorkflowInput[] | undefined,
  given: Readonly<Record<string, string>>,
  earlier?: Inputs,
): Inputs {
  const names = declared?.map(({ name }) => name) ?? [];
  const unknown = Object.keys(given).find((name) => !names.includes(name));
  if (unknown !== undefined) throw unknownInput(unknown, names);
  if (!declared) return undefined;

  const kept = Object.entries(earlier?.values ?? {}).filter(([name]) =>
    earlier?.given.includes(name),
  );
  const own = new Map([...kept, ...Object.entries(given)]);
  const missing = declared.filter((input) => !own.has(input.name) && input.default === null);
  if (missing.length > 0) throw missingInputs(missing);

  const values = declared.map(
    (input) => [input.name, allowed(input, own.get(input.name) ?? input.default ?? '')] as const,
  );
  const sizes = values.map(([name, value]) => bytesOf(`${variableOf(name)}=${value}`));
  if (Math.max(...sizes) > MAX_ARGUMENT_BYTES || sizes.reduce((a, b) => a + b, 0) > MAX_ENV_BYTES) {
    throw new Problem('limit', 'The inputs are too long.', LIMIT_MESSAGES.input, 'invalid');
  }
  return { values: Object.fromEntries(values), given: names.filter((name) => own.has(name)) };
}

function allowed({ name, options }: WorkflowInput, value: string): string {
  if (value.includes('\0')) {
    throw new Problem(
      'invalid-input',
      `The input ${name} holds a NUL character.`,
      'Give it as UTF-8 text.',
      'invalid',
    );
  }
  if (options.length === 0 || options.includes(value)) return value;
  const cause = `The input ${name} cannot be ${JSON.stringify(shorten(value, 80))}.`;
  throw new Problem('invalid-input', cause, `Give it ${alternatives(options)}.`, 'invalid');
}

function unknownInput(name: string, names: string[]): Problem {
  const near = nearest(name, names);
  let remedy =
    names.length > 0 ? `It has ${listed(names, 20)}.` : 'Declare it under "inputs" in the file.';
  if (near !== null) remedy = `Did you mean ${quote(near)}?`;
  return new Problem(
    'unknown-input',
    `The workflow has no input ${quote(name)}.`,
    remedy,
    'invalid',
  );
}

function missingInputs(missing: WorkflowInput[]): Problem {
  const described = missing.map(({ name, description }) =>
    description ? `${name} (${description.trim()})` : name,
  );
  const flags = missing.map(
    ({ name, options }) => `--set ${shellWord(`${name}=${options[0] ?? 'value'}`)}`,
  );
  const cause = `The workflow needs a value for ${listed(described, 20)}.`;
  return new Problem(
    'missing-input',
    cause,
    `Give it to \`run\` with \`${flags.join(' ')}\`.`,
    'invalid',
  );
}
