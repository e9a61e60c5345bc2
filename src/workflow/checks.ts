import type * as z from 'zod';
import { INSTRUCTION_KEYS } from './fields';
import { findCycles } from './graph';
import { exceedsBytes, LIMIT_MESSAGES, MAX_PROMPT_BYTES } from './limits';
import { COMMAND_KEYS, PROSE_KEYS } from './misreadings';
import type { Reading } from './reading';
import type { Report } from './report';
import { isShellTest } from './shell-script';
import { quote } from './spelling';
import {
  didYouMean,
  fixesOf,
  idSuggester,
  replacements,
  suggestValues,
  type Fixes,
} from './suggestions';
import type { List, Mapping } from './syntax/tree';
import {
  headOf,
  keyOf,
  reviewersOf,
  scalarOf,
  type ReviewerGroup,
  type WrittenTask,
} from './written-tasks';

/** Checks the values against the schema, and reports each error where it was typed in `text`. */
export function checkValues<Data>(
  schema: z.ZodType<Data>,
  root: Reading,
  text: string,
  report: Report,
): Data | null {
  const result = schema.safeParse(root.value);
  if (result.success) return result.data;
  for (const issue of result.error.issues) reportIssue(issue, issue.path, root, text, report);
  return null;
}

function reportIssue(
  issue: z.core.$ZodIssue,
  path: PropertyKey[],
  workflow: Reading,
  text: string,
  report: Report,
): void {
  const { reading, key, task } = follow(workflow, path);
  const { node } = reading;
  if (issue.code === 'invalid_union') {
    // The first option of a union is the one with parts, and the last is a single value.
    const option = reading.fields || reading.items ? issue.errors[0] : issue.errors.at(-1);
    const isSpecific = option === issue.errors[0] || typeof path.at(-1) === 'number';
    for (const inner of option ?? []) {
      const told = isSpecific ? inner : { ...inner, message: issue.message };
      reportIssue(told, [...path, ...inner.path], workflow, text, report);
    }
    return;
  }
  // The reader has dealt with the unknown keys of every mapping that it took for a group.
  if (issue.code === 'unrecognized_keys') {
    const asText = { code: 'invalid_type', expected: 'string', path: [], message: 'must be text' };
    reportIssue(asText as z.core.$ZodIssue, path, workflow, text, report);
    return;
  }
  if (issue.code === 'invalid_key') {
    report.error(
      reading.key ?? node,
      'invalid-value',
      `"${String(path.at(-2))}" ${issue.message}.`,
      { task },
    );
    return;
  }
  const isTask = path.length === 2 && path[0] === 'tasks';
  const subject = isTask ? 'A task' : quote(key);
  const field = String(path.findLast((step) => typeof step === 'string'));
  let found = node.kind === 'scalar' ? `is ${quote(node.text)}.` : `is a ${node.kind}.`;
  let fixes: Fixes = {};
  if (node.kind === 'scalar') fixes = fixesOf(replacements(suggestValues(node.text, field, issue)));
  else if (issue.code === 'invalid_type' && issue.expected === 'string') {
    found += ' If it is meant as text, put it in quotes.';
    fixes = quotingOf(node, field, text);
  } else if (node.kind === 'list' && node.items.length === 0) found = 'is an empty list.';
  report.error(node, 'invalid-value', `${subject} ${issue.message}, but ${found}`, {
    task,
    ...fixes,
  });
}

/** For a collection where the canonical `key` takes text. */
function quotingOf(node: List | Mapping, key: string, text: string): Fixes {
  const source = text.slice(node.start, node.end);
  const isCommand = COMMAND_KEYS.includes(key);
  // The inner half of `[[ -n $X ]]` is another test, which passes even if X is empty.
  const isHalf = text[node.start - 1] === '[' && text[node.end] === ']';
  if (isCommand && isShellTest(source)) return isHalf ? {} : { fix: { putInQuotes: true } };
  // A list of commands in quotes is no command, and neither is JSON.
  const mayBeText = isCommand ? node.kind === 'mapping' : PROSE_KEYS.includes(key);
  return mayBeText && !/\n|^[[{]\s*"/.test(source)
    ? { possibleFixes: [{ putInQuotes: true }] }
    : {};
}

/** The deepest reading along a path, with the last key as spelled and the task that it is in. */
function follow(
  workflow: Reading,
  path: PropertyKey[],
): { reading: Reading; key: string; task?: string } {
  let reading = workflow;
  let key = '';
  let task: string | undefined;
  for (const step of path) {
    const part =
      typeof step === 'number' ? reading.items?.[step] : reading.fields?.get(String(step));
    if (!part) break;
    reading = part;
    key = part.key?.text ?? key;
    const id = typeof step === 'number' ? part.fields?.get('id')?.value : undefined;
    if (typeof id === 'string') task = id;
  }
  return { reading, key, task };
}

/** The rules that involve more than one field. */
export function checkTasks(workflow: Reading, tasks: WrittenTask[], report: Report): void {
  for (const task of tasks) checkInstruction(task, report);
  for (const reviewer of reviewersOf(workflow, tasks)) checkReviewer(reviewer, report);
  checkBranchNames(tasks, report);
}

function checkInstruction({ id, idNode, reading }: WrittenTask, report: Report): void {
  const [first, ...others] = INSTRUCTION_KEYS.flatMap((key) => reading.fields?.get(key)?.key ?? []);
  if (!first) {
    const message = `Task ${quote(id)} has nothing to do. Give it a prompt, a promptFile or a run command.`;
    report.error(idNode, 'missing-prompt', message, { task: id });
    return;
  }
  for (const other of others) {
    const message = `Task ${quote(id)} has both ${quote(first.text)} and ${quote(other.text)}. Keep exactly one of prompt, promptFile and run.`;
    report.error(other, 'conflicting-keys', message, { task: id });
  }
  checkPromptSize(reading, report, id);
}

function checkReviewer({ role, reading, task }: ReviewerGroup, report: Report): void {
  const [prompt, file] = [reading.fields?.get('prompt'), reading.fields?.get('promptFile')];
  if (prompt && file) {
    const message = 'This has both a prompt and a promptFile. Keep one of them.';
    report.error(keyOf(file), 'conflicting-keys', message, { task });
  } else if (!prompt && !file && role === 'check') {
    const message =
      'This check does not say what the agent is to look for. Give it a prompt or a promptFile.';
    report.error(headOf(reading), 'missing-prompt', message, { task });
  }
  checkPromptSize(reading, report, task);
}

function checkPromptSize(group: Reading, report: Report, task: string | undefined): void {
  const prompt = scalarOf(group, 'prompt');
  if (prompt && exceedsBytes(prompt.text, MAX_PROMPT_BYTES)) {
    report.error(prompt, 'limit', LIMIT_MESSAGES.prompt, { task });
  }
}

function checkBranchNames(tasks: WrittenTask[], report: Report): void {
  const owners = new Map<string, string>();
  for (const { id, reading } of tasks) {
    const name = scalarOf(reading, 'branchName');
    if (!name || reading.fields?.has('forEach')) continue;
    // On macOS and Windows, names that differ only in case are one branch.
    const owner = owners.get(name.text.toLowerCase());
    if (owner === undefined) owners.set(name.text.toLowerCase(), id);
    else {
      const message = `Task ${quote(owner)} already has the branch ${quote(name.text)}. Give each task its own.`;
      report.error(name, 'duplicate-branch', message, { task: id });
    }
  }
}

const MAX_CYCLES = 100;

export function checkGraph(tasks: WrittenTask[], report: Report): void {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const suggestIds = idSuggester(tasks);
  for (const task of tasks) {
    for (const reference of task.references.filter(({ id }) => !byId.has(id))) {
      const { near, listed } = suggestIds(reference.id, task);
      const remedy = remedyFor(reference.id, near, listed);
      const message = `Task ${quote(task.id)} depends on ${quote(reference.id)}, but no task has that id. ${remedy}`;
      report.error(reference, 'unknown-dependency', message, {
        task: task.id,
        ...fixesOf([...(listed.length > 0 ? [{ splitInto: listed }] : []), ...replacements(near)]),
      });
    }
  }
  for (const cycle of findCycles(tasks, MAX_CYCLES)) {
    const task = byId.get(cycle[0] ?? '');
    const reference = task?.references.find(({ id }) => id === cycle[1]);
    if (!task || !reference) continue;
    const message = `The dependencies form a cycle: ${describeCycle(cycle)}. Remove one of them.`;
    report.error(reference, 'cycle', message, { task: task.id });
  }
}

function remedyFor(typed: string, near: string[], listed: string[]): string {
  if (listed.length > 0) return 'If these are several ids, put commas between them.';
  if (near.some((id) => id.normalize() === typed.normalize())) {
    return 'Another id looks the same, but its accents are encoded differently. Copy the id from that task.';
  }
  return didYouMean(near) ?? 'Add that task, or remove the dependency.';
}

const SHOWN_AT_EACH_END = 25;

export function describeCycle(cycle: string[]): string {
  const hidden = cycle.length - 2 * SHOWN_AT_EACH_END;
  const shown = hidden > 1 ? cycle.toSpliced(SHOWN_AT_EACH_END, hidden, `(${hidden} more)`) : cycle;
  return `${shown.join(' → ')}, where each needs the next`;
}
