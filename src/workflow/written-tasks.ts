import type { Reading } from './reading';
import type { Report } from './report';
import { quote } from './spelling';
import type { LineIndex, Scalar, TextSpan } from './syntax/tree';

/** A task with a usable id, whatever else is wrong with it. */
export interface WrittenTask {
  id: string;
  idNode: Scalar;
  /** Without repeats. They may name no task. */
  dependencies: string[];
  references: DependencyReference[];
  reading: Reading;
}

/** One id among a task's dependencies. Its span is less than `node` in `needs: a, b`. */
interface DependencyReference extends TextSpan {
  id: string;
  node: Scalar;
}

export interface WorkflowText {
  text: string;
  lines: LineIndex;
}

export function collectTasks(
  workflow: Reading,
  source: WorkflowText,
  report: Report,
): WrittenTask[] {
  const byId = new Map<string, { idNode: Scalar; reading: Reading }>();
  for (const reading of workflow.fields?.get('tasks')?.items ?? []) {
    if (!reading.fields) continue;
    const idNode = reading.fields.get('id')?.node;
    if (!idNode) {
      report.error(
        headOf(reading),
        'missing-id',
        'This task has no id. Add one, such as "id: build".',
      );
    }
    if (idNode?.kind !== 'scalar') continue;
    const id = idNode.text;
    const first = byId.get(id);
    if (first) {
      const { line } = source.lines.positionOf(first.idNode.start);
      const message = `The task on line ${line} already has the id ${quote(id)}. Give each task its own.`;
      report.error(idNode, 'duplicate-id', message, { task: id });
    } else byId.set(id, { idNode, reading });
  }
  return Array.from(byId, ([id, { idNode, reading }]) => {
    const references = scalarsOf(reading, 'dependencies').flatMap((node) =>
      byId.has(node.text) ? [whole(node)] : splitAtCommas(node, source.text),
    );
    const dependencies = [...new Set(references.map((reference) => reference.id))];
    return { id, idNode, dependencies, references, reading };
  });
}

/** An agent that is a check, or that chooses among candidates. */
export interface ReviewerGroup {
  role: 'check' | 'judge';
  reading: Reading;
  task?: string;
}

export function reviewersOf(workflow: Reading, tasks: WrittenTask[]): ReviewerGroup[] {
  const checksIn = (group: Reading | undefined, key: string, task?: string): ReviewerGroup[] =>
    groupsOf(group, key).map((reading) => ({ role: 'check', reading, task }));
  return [
    ...checksIn(workflow.fields?.get('defaults'), 'check'),
    ...checksIn(workflow, 'finalCheck'),
    ...tasks.flatMap(({ id: task, reading }) => [
      ...checksIn(reading, 'check', task),
      ...groupsOf(reading, 'choose').map((it): ReviewerGroup => ({
        role: 'judge',
        reading: it,
        task,
      })),
    ]),
  ];
}

/** The mappings that a field is, or lists. */
export function groupsOf(group: Reading | undefined, key: string): Reading[] {
  const field = group?.fields?.get(key);
  return field ? (field.items ?? [field]).filter(({ fields }) => fields) : [];
}

/** A field's value, if it is text. */
export function scalarOf(group: Reading | undefined, key: string): Scalar | undefined {
  const node = group?.fields?.get(key)?.node;
  return node?.kind === 'scalar' ? node : undefined;
}

/** The texts in a list field. */
export function scalarsOf(group: Reading | undefined, key: string): Scalar[] {
  const items = group?.fields?.get(key)?.items ?? [];
  return items.map(({ node }) => node).filter((node) => node.kind === 'scalar');
}

/** Where `part`, which is at `index` in a scalar's text, was typed; the scalar if it is escaped. */
export function spanWithin(node: Scalar, part: string, index: number, text: string): TextSpan {
  const at = text.slice(node.start, node.end).indexOf(part, index);
  return at < 0 ? node : { start: node.start + at, end: node.start + at + part.length };
}

/** Where to mark a field as a whole. */
export function keyOf({ key, node }: Reading): TextSpan {
  return key ?? node;
}

export function isSharedWorkspace(workflow: Reading): boolean {
  return workflow.fields?.get('executionMode')?.value === 'shared-workspace';
}

export function headOf({ node }: Reading): TextSpan {
  return (node.kind === 'mapping' ? node.entries[0]?.key : null) ?? node;
}

function whole(node: Scalar): DependencyReference {
  return { id: node.text, node, start: node.start, end: node.end };
}

function splitAtCommas(node: Scalar, text: string): DependencyReference[] {
  if (!/[,，、]/.test(node.text)) return [whole(node)];
  return Array.from(node.text.matchAll(/[^,，、\s][^,，、]*/g), ({ 0: piece, index }) => {
    const id = piece.trimEnd();
    const { start, end } = spanWithin(node, id, index + Number(node.style !== 'plain'), text);
    return { id, node, start, end };
  });
}
