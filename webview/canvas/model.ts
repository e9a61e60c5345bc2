import type { Edge, Placement } from '../../src/workflow/edits/graph-edit';
import type { GraphNode } from '../../src/workflow/graph';

/** The colour of a node, which is all that shows of it from afar. */
export const TONES = ['idle', 'muted', 'success', 'busy', 'attention', 'failure'] as const;
export type Tone = (typeof TONES)[number];

/** What the canvas knows of a task, whatever its source. */
export interface CanvasNode extends GraphNode {
  title: string;
  tone: Tone;
  /** What a screen reader says after the title, such as its state. */
  ariaText: string;
  /** Follows from the other nodes, so neither it nor its edges can be edited. */
  implied: boolean;
}

export interface Selection {
  /** The last one has the keyboard focus. */
  nodes: string[];
  edges: Edge[];
}

export const NOTHING: Selection = { nodes: [], edges: [] };

export function only(id: string): Selection {
  return { nodes: [id], edges: [] };
}

/** Which way from a node. */
export type LinkSide = 'upstream' | 'downstream';

/** How the source of the tasks carries out the canvas's gestures. */
export interface Editing {
  /** What the person types to name a task. */
  nameIs: 'id' | 'subject';
  nameOf(id: string): string;
  suggestName(): string;
  /** Why no task can be given this name, if so. */
  nameError(name: string): string | null;
  add(name: string, placement: Placement): void;
  rename(id: string, name: string): void;
  duplicate(ids: string[]): void;
  remove(selection: Selection): void;
  connect(edge: Edge): void;
  /** Lets the person choose the other end of a new edge without a mouse. */
  pickConnection(id: string, side: LinkSide): void;
}

export function edgeKey({ from, to }: Edge): string {
  return JSON.stringify([from, to]);
}
