import { topologicalOrder } from './graph';
import type { Task, Workflow } from './model';
import { oneLine } from './spelling';

export function drawGraph(workflow: Workflow, format: 'text' | 'mermaid' | 'dot'): string {
  const draw = { text: asText, mermaid: asMermaid, dot: asDot }[format];
  return `${draw(workflow.tasks).join('\n')}\n`;
}

/** Tasks in stages: each can start once the stages before it are done, or sooner. */
function asText(tasks: Task[]): string[] {
  const stageOf = new Map<string, number>();
  const stages: string[][] = [];
  for (const task of topologicalOrder(tasks)) {
    const stage = task.dependencies.reduce((last, id) => Math.max(last, stageOf.get(id) ?? 0), 0);
    stageOf.set(task.id, stage + 1);
    const needs = task.dependencies.length > 0 ? `  ← ${task.dependencies.join(', ')}` : '';
    (stages[stage] ??= [`Stage ${stage + 1}`]).push(`  ${label(task)}${needs}`);
  }
  return stages.flat();
}

/** Nodes are numbered, since Mermaid allows few characters in an id and reserves words. */
function asMermaid(tasks: Task[]): string[] {
  const numbers = new Map(tasks.map(({ id }, index) => [id, index + 1]));
  const node = (id: string): string => `t${numbers.get(id) ?? 0}`;
  const escape = (text: string): string =>
    text.replace(/["#$%&*:;<>\\`{|}[\]~]/g, (character) => `#${character.charCodeAt(0)};`);
  return [
    'flowchart TD',
    ...tasks.map((task) => `  ${node(task.id)}["${escape(label(task))}"]`),
    ...tasks.flatMap((task) => task.dependencies.map((id) => `  ${node(id)} --> ${node(task.id)}`)),
  ];
}

function asDot(tasks: Task[]): string[] {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&')}"`;
  return [
    'digraph workflow {',
    '  node [shape=box];',
    // Graphviz decodes HTML entities even in a plain label.
    ...tasks.map(
      (task) => `  ${quoted(task.id)} [label=${quoted(label(task).replaceAll('&', '&amp;'))}];`,
    ),
    ...tasks.flatMap((task) =>
      task.dependencies.map((id) => `  ${quoted(id)} -> ${quoted(task.id)};`),
    ),
    '}',
  ];
}

function label({ id, title }: Task): string {
  return oneLine(title === id ? id : `${id} (${title})`);
}
