import { stagesOf } from './graph';
import type { WorkflowTask, Workflow } from './model';
import { oneLine } from './spelling';

export function drawGraph(workflow: Workflow, format: 'text' | 'mermaid' | 'dot'): string {
  const draw = { text: asText, mermaid: asMermaid, dot: asDot }[format];
  return `${draw(workflow.tasks).join('\n')}\n`;
}

function asText(tasks: WorkflowTask[]): string[] {
  return stagesOf(tasks).flatMap((stage, index) => [
    `Stage ${index + 1}`,
    ...stage.map((task) => {
      const needs = task.dependencies.length > 0 ? `  ← ${task.dependencies.join(', ')}` : '';
      return `  ${label(task)}${needs}`;
    }),
  ]);
}

/** Nodes are numbered, since Mermaid allows few characters in an id and reserves words. */
function asMermaid(tasks: WorkflowTask[]): string[] {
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

function asDot(tasks: WorkflowTask[]): string[] {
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

function label({ id, title }: WorkflowTask): string {
  return oneLine(title === id ? id : `${id} (${title})`);
}
