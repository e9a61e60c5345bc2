import type * as z from 'zod';
import { findCycles } from './graph';
import { exceedsBytes, LIMIT_MESSAGES, MAX_PROMPT_BYTES } from './limits';
import { AGENT_NAMES, descriptorOf } from './model';
import { nearest } from './nearest';
import type { Reading } from './reading';
import type { Report } from './report';
import { workflowSchema, type WorkflowData } from './schema/workflow-schema';
import { quote } from './spelling';
import { scalarOf, scalarsOf, type WrittenTask } from './written-tasks';

/** Checks the values against the schema, and reports each error where it was typed. */
export function checkValues(workflow: Reading, report: Report): WorkflowData | null {
  const result = workflowSchema.safeParse(workflow.value);
  if (result.success) return result.data;
  for (const issue of result.error.issues) reportIssue(issue, issue.path, workflow, report);
  return null;
}

function reportIssue(
  issue: z.core.$ZodIssue,
  path: PropertyKey[],
  workflow: Reading,
  report: Report,
): void {
  const { reading, key, task } = follow(workflow, path);
  const { node } = reading;
  if (issue.code === 'invalid_union' && node.kind === 'mapping') {
    for (const inner of issue.errors[0] ?? []) {
      reportIssue(inner, [...path, ...inner.path], workflow, report);
    }
    return;
  }
  if (issue.code === 'invalid_key') {
    report.error(reading.key ?? node, 'invalid-value', `"env" ${issue.message}.`, { task });
    return;
  }
  const isTask = path.length === 2 && path[0] === 'tasks';
  const subject = isTask ? 'A task' : quote(key);
  const near =
    issue.code === 'invalid_value' && node.kind === 'scalar'
      ? nearest(node.text, issue.values.map(String))
      : null;
  let found = node.kind === 'scalar' ? `is ${quote(node.text)}.` : `is a ${node.kind}.`;
  if (issue.code === 'invalid_type' && issue.expected === 'string') {
    found += ' If it is meant as text, put it in quotes.';
  }
  report.error(node, 'invalid-value', `${subject} ${issue.message}, but ${found}`, {
    task,
    fix: near === null ? undefined : { replaceWith: near },
  });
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

export const INSTRUCTION_KEYS = ['prompt', 'promptFile', 'run'];

/** The rules that involve more than one field. */
export function checkTasks(
  workflow: Reading,
  tasks: WrittenTask[],
  text: string,
  report: Report,
): void {
  const defaults = workflow.fields?.get('defaults');
  checkMode(defaults, undefined, report);
  checkMode(workflow.fields?.get('mergeConflictAgent'), defaults, report);
  for (const task of tasks) {
    checkInstruction(task, report);
    checkMode(task.reading, defaults, report, task.id);
    warnOfMisreadings(task, text, report);
  }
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
  const prompt = scalarOf(reading, 'prompt');
  if (prompt && exceedsBytes(prompt.text, MAX_PROMPT_BYTES)) {
    report.error(prompt, 'limit', LIMIT_MESSAGES.prompt, { task: id });
  }
}

/** Where the file names no agent, the mode can only be checked when the task starts. */
function checkMode(
  group: Reading | undefined,
  defaults: Reading | undefined,
  report: Report,
  task?: string,
): void {
  const mode = scalarOf(group, 'mode');
  const named = (group?.fields?.get('agent') ?? defaults?.fields?.get('agent'))?.value;
  const agent = AGENT_NAMES.find((name) => name === named);
  const problem = mode && agent && descriptorOf(agent).modes.problem(mode.text.trim());
  if (problem) report.error(mode, 'invalid-mode', problem, { task });
}

function checkBranchNames(tasks: WrittenTask[], report: Report): void {
  const owners = new Map<string, string>();
  for (const { id, reading } of tasks) {
    const name = scalarOf(reading, 'branchName');
    if (!name) continue;
    // On macOS and Windows, names that differ only in case are one branch.
    const owner = owners.get(name.text.toLowerCase());
    if (owner === undefined) owners.set(name.text.toLowerCase(), id);
    else {
      const message = `Task ${quote(owner)} already has the branch ${quote(name.text)}. Give each task its own.`;
      report.error(name, 'duplicate-branch', message, { task: id });
    }
  }
}

/** Valid YAML that probably does not say what was meant, and would only show after paid work. */
function warnOfMisreadings({ id, reading }: WrittenTask, text: string, report: Report): void {
  for (const node of [scalarOf(reading, 'prompt'), scalarOf(reading, 'title')]) {
    if (node?.style === 'plain' && /^ #\w/.test(text.slice(node.end, node.end + 3))) {
      const message =
        'YAML takes " #" for the start of a comment, so the text ends here. Put it in quotes to keep the rest.';
      report.warn({ start: node.end + 1, end: node.end + 3 }, 'cut-by-comment', message, {
        task: id,
      });
    }
  }
  for (const node of scalarsOf(reading, 'outputs')) {
    if (node.style === 'plain' && node.text.includes(', ')) {
      const message = `${quote(node.text)} is read as one path. Write several as [a, b], or put it in quotes if it is one.`;
      report.warn(node, 'comma-in-path', message, { task: id });
    }
  }
}

/** Each suggestion compares with every id, so only the first few unknown ids get one. */
const MAX_SUGGESTIONS = 50;
const MAX_CYCLES = 100;

export function checkGraph(tasks: WrittenTask[], report: Report): void {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  let unknown = 0;
  for (const task of tasks) {
    for (const reference of task.references.filter(({ id }) => !byId.has(id))) {
      const near =
        ++unknown > MAX_SUGGESTIONS ? null : nearest(reference.id, otherIds(tasks, task));
      const remedy = remedyFor(reference.id, near);
      const message = `Task ${quote(task.id)} depends on ${quote(reference.id)}, but no task has that id. ${remedy}`;
      report.error(reference, 'unknown-dependency', message, {
        task: task.id,
        fix: near === null ? undefined : { replaceWith: near },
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

function remedyFor(typed: string, near: string | null): string {
  if (near === null) return 'Add that task, or remove the dependency.';
  return near.normalize() === typed.normalize()
    ? `Another id looks the same, but its accents are encoded differently. Copy the id from that task.`
    : `Did you mean ${quote(near)}?`;
}

const SHOWN_AT_EACH_END = 25;

export function describeCycle(cycle: string[]): string {
  const hidden = cycle.length - 2 * SHOWN_AT_EACH_END;
  const shown = hidden > 1 ? cycle.toSpliced(SHOWN_AT_EACH_END, hidden, `(${hidden} more)`) : cycle;
  return `${shown.join(' → ')}, where each needs the next`;
}

function otherIds(tasks: WrittenTask[], except: WrittenTask): string[] {
  return tasks.filter((task) => task !== except).map(({ id }) => id);
}
