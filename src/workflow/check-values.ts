import type * as z from 'zod';
import { nearest } from './nearest';
import type { Reading } from './reading';
import type { Report } from './report';
import { workflowSchema, type WorkflowData } from './schema/workflow-schema';
import { quote } from './spelling';

/** Holds what was read against the schema, and reports each fault where it was typed. */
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
