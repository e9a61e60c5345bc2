/** The rules for inputs, and for the expressions that use them. */
import { expressionsIn, variableFor, variableOf, type Expression } from './expressions';
import { isBranchName } from './paths';
import type { Reading } from './reading';
import type { Report } from './report';
import { alternatives, quote } from './spelling';
import { nearest } from './nearest';
import type { TextSpan } from './syntax/tree';
import { headOf, scalarOf, scalarsOf, spanWithin, type WrittenTask } from './written-tasks';

/** What expressions may name in one part of a file. Null where braces are plain text. */
type Scope = { inputs: string[]; hasItem: boolean; task?: string } | null;

/** What a field does with an expression. */
type Use = 'filled' | 'command' | 'unread';

const FILLED = [
  'prompt',
  'title',
  'outputs',
  'env',
  'branchName',
  'cwd',
  'forEach',
  'files',
  'lines',
];
const COMMANDS = ['run', 'check', 'finalCheck', 'setup', 'notify'];
const IGNORED = ['description', 'metadata', 'inputs', 'agents', 'tasks'];
const AS_TEXT = `To write the braces themselves, use \${{ '\${{' }}.`;

export function scopeOf(workflow: Reading, task?: WrittenTask): Scope {
  const inputs = workflow.fields?.get('inputs')?.fields;
  const hasItem = task?.reading.fields?.has('forEach') ?? false;
  return inputs || hasItem
    ? { inputs: [...(inputs?.keys() ?? [])], hasItem, task: task?.id }
    : null;
}

export function checkExpressions(
  workflow: Reading,
  tasks: WrittenTask[],
  text: string,
  report: Report,
): void {
  const visit = (reading: Reading, use: Use, scope: Scope, key = ''): void => {
    if (!scope) return;
    const { node, items = [], fields = [] } = reading;
    if (node.kind === 'scalar' && !reading.items) {
      const locate = ({ source, index }: Expression): TextSpan =>
        spanWithin(node, source, index, text);
      checkText(
        node.text,
        { ...scope, hasItem: scope.hasItem && key !== 'forEach' },
        { use, locate },
        report,
      );
    }
    for (const item of items) visit(item, use, scope, key);
    for (const [name, field] of fields) {
      if (key === 'env' || key === 'forEach') visit(field, use, scope, key);
      else if (!IGNORED.includes(name)) visit(field, useOf(name), scope, name);
    }
  };
  visit(workflow, 'unread', scopeOf(workflow));
  for (const task of tasks) {
    const scope = scopeOf(workflow, task);
    visit(task.reading, 'unread', scope);
    checkBranchName(task, scope, report);
  }
  checkInputs(workflow.fields?.get('inputs'), report);
}

function useOf(key: string): Use {
  return FILLED.includes(key) ? 'filled' : COMMANDS.includes(key) ? 'command' : 'unread';
}

export function checkText(
  text: string,
  scope: Scope,
  { use = 'filled', locate }: { use?: Use; locate: (expression: Expression) => TextSpan },
  report: Report,
): void {
  if (!scope) return;
  for (const expression of expressionsIn(text)) {
    const problem = problemWith(expression, use, scope);
    if (problem) report.error(locate(expression), ...problem, { task: scope.task });
  }
}

function problemWith(
  { source, meaning }: Expression,
  use: Use,
  { inputs, hasItem }: NonNullable<Scope>,
): [code: string, message: string] | null {
  if (use === 'unread') {
    return [
      'misplaced-expression',
      `${source} is not filled in here. It works in prompts, titles, outputs, env, cwd, forEach and branchName.`,
    ];
  }
  if (meaning.kind === 'text') return null;
  if (meaning.kind === 'unknown') {
    return [
      'unknown-expression',
      `${source} is neither \${{ inputs.<name> }} nor \${{ item }}. ${AS_TEXT}`,
    ];
  }
  if (meaning.kind === 'item' && !hasItem) {
    return [
      'unknown-expression',
      `There is no item here: only a task with "forEach" has one, in its other fields. ${AS_TEXT}`,
    ];
  }
  if (meaning.kind === 'input' && !inputs.includes(meaning.name)) {
    const near = nearest(meaning.name, inputs);
    const remedy = near === null ? 'Declare it under "inputs".' : `Did you mean ${quote(near)}?`;
    return ['unknown-input', `There is no input ${quote(meaning.name)}. ${remedy}`];
  }
  if (use !== 'command') return null;
  return [
    'expression-in-command',
    `A value is never put into a command, where it would run as code. Use "$${variableFor(meaning)}" in place of ${source}.`,
  ];
}

function checkBranchName({ id, reading }: WrittenTask, scope: Scope, report: Report): void {
  const name = scalarOf(reading, 'branchName');
  if (!name) return;
  const expressions = expressionsIn(name.text);
  if (!scope && expressions.length > 0 && !isBranchName(name.text)) {
    const message =
      'Git accepts no such name for a branch. An expression works only in a file that declares "inputs", or in a task with "forEach".';
    report.error(name, 'invalid-value', message, { task: id });
  } else if (scope?.hasItem && !expressions.some(({ meaning }) => meaning.kind === 'item')) {
    const message =
      'All items of this task would have the same branch. Put ${{ item }} in its name.';
    report.error(name, 'duplicate-branch', message, { task: id });
  }
}

function checkInputs(inputs: Reading | undefined, report: Report): void {
  const owners = new Map<string, string>();
  for (const [name, input] of inputs?.fields ?? []) {
    const [variable, at] = [variableOf(name), input.key ?? headOf(input)];
    const other = owners.get(variable);
    if (other !== undefined) {
      const message = `Commands would read both ${quote(other)} and ${quote(name)} as ${variable}. Rename one.`;
      report.error(at, 'duplicate-key', message);
    }
    owners.set(variable, name);
    const options = scalarsOf(input, 'options').map(({ text }) => text);
    const fallback = scalarOf(input, 'default');
    if (fallback && options.length > 0 && !options.includes(fallback.text)) {
      const message = `The default of ${quote(name)} is none of its options. Use ${alternatives(options)}.`;
      report.error(fallback, 'invalid-value', message);
    }
  }
}
