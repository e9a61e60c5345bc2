import type { Edge } from '../../src/workflow/edits/graph-edit';
import { dependentsOf, downstreamOf, upstreamOf, type GraphNode } from '../../src/workflow/graph';
import { edgeKey, type Selection } from './model';

type Mark = 'selected' | 'upstream' | 'downstream' | 'match' | 'target' | 'cycle' | 'unrelated';

/** What stands out on the canvas just now. */
export interface Emphasis {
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

export function emphasiseMatches(matches: string[], current: string | undefined): Emphasis {
  const found = new Set(matches);
  return {
    ofNode(id) {
      if (!found.has(id)) return 'unrelated';
      return id === current ? 'selected' : 'match';
    },
    ofEdge: () => 'unrelated',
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
