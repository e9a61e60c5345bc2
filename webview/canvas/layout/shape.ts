import { stagesOf, type GraphNode } from '../../../src/workflow/graph';
import type { Shape } from './arrange';
import { boundsOf, boxAround, type Arrangement, type Direction, type Layout } from './geometry';

/** In a larger graph, an edge from every loose end to an implied node would wall the rest in. */
const ALL_EDGES_LIMIT = 20;

type ShapedNode = GraphNode & { implied: boolean };

/** Leaves out the dependencies that cannot be drawn: unknown, repeated, or on the node itself. */
export function shapeOf(nodes: readonly ShapedNode[], direction: Direction): Shape {
  const indexOf = new Map(nodes.map((node, index) => [node.id, index]));
  const dependencies = nodes.map((node) =>
    [...new Set(node.implied ? drawnInto(node, nodes) : node.dependencies)]
      .filter((id) => id !== node.id)
      .flatMap((id) => indexOf.get(id) ?? [])
      .sort((a, b) => a - b),
  );
  return { direction, dependencies };
}

function drawnInto({ dependencies }: GraphNode, nodes: readonly GraphNode[]): readonly string[] {
  if (nodes.length <= ALL_EDGES_LIMIT) return dependencies;
  const all = new Set(dependencies);
  const byStage = stagesOf(nodes).map((stage) => stage.filter(({ id }) => all.has(id)));
  return byStage.findLast((stage) => stage.length > 0)?.map(({ id }) => id) ?? [];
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
