import type { Edge } from '../../src/workflow/edits/graph-edit';
import { cycleClosedBy } from './emphasis';
import type { CanvasNode, Side } from './model';

/** An edge that is being drawn from `origin`, with the pointer over a node or over nothing. */
export interface Link {
  origin: string;
  side: Side;
  over: string | null;
}

/** What letting go would do. */
export type LinkOutcome =
  | { kind: 'nothing' }
  | { kind: 'new-task' }
  | { kind: 'connect'; edge: Edge }
  | { kind: 'refused'; why: string; cycle: string[] | null };

export function outcomeOf(nodes: readonly CanvasNode[], { origin, side, over }: Link): LinkOutcome {
  if (over === null) return { kind: 'new-task' };
  if (over === origin || nodes.find((node) => node.id === over)?.implied)
    return { kind: 'nothing' };

  const edge = side === 'downstream' ? { from: origin, to: over } : { from: over, to: origin };
  if (nodes.find((node) => node.id === edge.to)?.dependencies.includes(edge.from)) {
    return { kind: 'refused', why: `${edge.to} already depends on ${edge.from}.`, cycle: null };
  }
  const cycle = cycleClosedBy(nodes, edge);
  if (!cycle) return { kind: 'connect', edge };
  const steps = cycle.length > 9 ? [...cycle.slice(0, 4), '…', ...cycle.slice(-4)] : cycle;
  return { kind: 'refused', why: `That would make a cycle: ${steps.join(' → ')}`, cycle };
}
