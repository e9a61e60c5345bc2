import type { GraphNode } from '../../../src/workflow/graph';
import type { Arrangement, Shape } from './arrange';
import { boundsOf, boxAround, type Direction, type Layout } from './geometry';

/** Leaves out the dependencies that cannot be drawn: unknown, repeated, or on the node itself. */
export function shapeOf(nodes: readonly GraphNode[], direction: Direction): Shape {
  const indexOf = new Map(nodes.map((node, index) => [node.id, index]));
  const dependencies = nodes.map((node) =>
    [...new Set(node.dependencies)]
      .filter((id) => id !== node.id)
      .flatMap((id) => indexOf.get(id) ?? [])
      .sort((a, b) => a - b),
  );
  return { direction, dependencies };
}

/** Gives the nodes of an arrangement their ids back. */
export function layoutOf(ids: string[], direction: Direction, arranged: Arrangement): Layout {
  const idAt = (index: number): string => ids[index] ?? '';
  const lanes = arranged.edges.flatMap((edge) => edge.lanes);
  return {
    direction,
    centres: new Map(arranged.centres.map((centre, index) => [idAt(index), centre])),
    edges: arranged.edges.map((edge) => ({ ...edge, from: idAt(edge.from), to: idAt(edge.to) })),
    bounds: boundsOf([
      ...arranged.centres.map(boxAround),
      ...lanes.map((lane) => ({ ...lane, width: 0, height: 0 })),
    ]),
  };
}
