import { Position, type Edge as XyEdge, type Node } from '@xyflow/react';
import { createContext, use, type ReactNode } from 'react';
import type { Edge } from '../../src/workflow/edits/graph-edit';
import { dependentsOf, downstreamOf, upstreamOf, type GraphNode } from '../../src/workflow/graph';
import { boxAround, NODE, type Direction, type Layout, type RoutedEdge } from './layout/geometry';
import { edgeKey, type CanvasNode, type Editing, type Selection, type LinkSide } from './model';

/**
 * What the parts of the canvas draw from. React Flow itself is given only positions, so a change of
 * state or selection costs it nothing.
 */
export interface Scene {
  layout: Layout;
  nodes: ReadonlyMap<string, CanvasNode>;
  emphasis: Emphasis;
  editing: Editing | null;
  /** The key of the selected edge, if nothing else is selected. */
  soleEdge: string | null;
  renderNode: (id: string) => ReactNode;
  addBeside: (id: string, side: LinkSide) => void;
  insertOn: (edge: Edge) => void;
}

export const SceneContext = createContext<Scene | null>(null);

export function useScene(): Scene {
  const scene = use(SceneContext);
  if (!scene) throw new Error('This component must be inside a Canvas.');
  return scene;
}

/** The id of a node's element. React Flow puts it into CSS selectors unescaped. */
export function elementIdOf(id: string): string {
  return `node-${id.replace(/[^a-z0-9-]/gi, (unit) => `_${unit.charCodeAt(0)}_`)}`;
}

type Mark = 'selected' | 'upstream' | 'downstream' | 'match' | 'target' | 'cycle' | 'unrelated';

/** What stands out on the canvas just now. */
interface Emphasis {
  ofNode(id: string): Mark | undefined;
  ofEdge(edge: Edge): Mark | undefined;
}

/** The selection with all that it inherits from, and all that inherits from it. */
export function emphasiseSelection(nodes: readonly GraphNode[], selection: Selection): Emphasis {
  const selected = new Set(selection.nodes);
  const selectedEdges = new Set(selection.edges.map(edgeKey));
  const upstream = upstreamOf(nodes, selected);
  const downstream = downstreamOf(nodes, selected);
  const others = selected.size > 0 ? 'unrelated' : undefined;
  return {
    ofNode(id) {
      if (selected.has(id)) return 'selected';
      if (upstream.has(id)) return 'upstream';
      return downstream.has(id) ? 'downstream' : others;
    },
    ofEdge(edge) {
      if (selectedEdges.size > 0 && selectedEdges.has(edgeKey(edge))) return 'selected';
      if (selected.has(edge.to) || upstream.has(edge.to)) return 'upstream';
      return selected.has(edge.from) || downstream.has(edge.from) ? 'downstream' : others;
    },
  };
}

/** The selection shows even where it does not match, since keys still act on it. */
export function emphasiseMatches(matches: string[], selection: Selection): Emphasis {
  const [found, selected] = [new Set(matches), new Set(selection.nodes)];
  const selectedEdges = new Set(selection.edges.map(edgeKey));
  return {
    ofNode(id) {
      if (selected.has(id)) return 'selected';
      return found.has(id) ? 'match' : 'unrelated';
    },
    ofEdge: (edge) => (selectedEdges.has(edgeKey(edge)) ? 'selected' : 'unrelated'),
  };
}

/** While an edge is drawn: the node that it would end on, or the cycle that it would close. */
export function emphasiseLink(target: string | null, cycle: string[] | null): Emphasis {
  if (!cycle)
    return { ofNode: (id) => (id === target ? 'target' : undefined), ofEdge: () => undefined };
  const next = new Map(cycle.slice(0, -1).map((id, index) => [id, cycle[index + 1]]));
  return {
    ofNode: (id) => (next.has(id) ? 'cycle' : 'unrelated'),
    ofEdge: ({ from, to }) => (next.get(from) === to ? 'cycle' : 'unrelated'),
  };
}

/** The shortest cycle that a new edge would close, along the arrows: `to`, …, `from`, `to`. */
export function cycleClosedBy(nodes: readonly GraphNode[], { from, to }: Edge): string[] | null {
  const dependents = dependentsOf(nodes);
  const reachedFrom = new Map<string, string | undefined>([[to, undefined]]);
  for (const id of reachedFrom.keys()) {
    for (const next of dependents.get(id) ?? []) {
      if (!reachedFrom.has(next)) reachedFrom.set(next, id);
    }
  }
  if (!reachedFrom.has(from)) return null;
  const path = [to];
  for (let id: string | undefined = from; id !== undefined; id = reachedFrom.get(id)) path.push(id);
  return path.reverse();
}

export type FlowNode = Node<{ id: string }, 'task'>;
export type FlowEdge = XyEdge<{ route: RoutedEdge }, 'dependency'>;

export const PORT_POSITIONS: Record<Direction, { target: Position; source: Position }> = {
  down: { target: Position.Top, source: Position.Bottom },
  right: { target: Position.Left, source: Position.Right },
};

/** Sizes and handles are stated, so that React Flow need not render a node to know them. */
export function flowElementsOf(layout: Layout): { nodes: FlowNode[]; edges: FlowEdge[] } {
  const ports = PORT_POSITIONS[layout.direction];
  const handles = [
    { id: 'in', type: 'target' as const, position: ports.target, x: 0, y: 0 },
    { id: 'out', type: 'source' as const, position: ports.source, x: 0, y: 0 },
    { id: 'body', type: 'source' as const, position: ports.source, x: 0, y: 0 },
  ];
  const nodes = [...layout.centres].map(([id, centre]): FlowNode => {
    const { x, y } = boxAround(centre);
    return {
      id: elementIdOf(id),
      type: 'task',
      data: { id },
      position: { x, y },
      ...NODE,
      measured: NODE,
      handles,
      selectable: false,
      domAttributes: { 'aria-roledescription': undefined },
    };
  });
  const edges = layout.edges.map((route): FlowEdge => {
    const [source, target] = [elementIdOf(route.from), elementIdOf(route.to)];
    return {
      id: `${source}.${target}`,
      type: 'dependency',
      data: { route },
      source,
      target,
      selectable: false,
      ariaLabel: `${route.to} depends on ${route.from}`,
    };
  });
  return { nodes, edges };
}
