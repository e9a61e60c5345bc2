import { Position, type Edge, type Node } from '@xyflow/react';
import { boxAround, NODE, type Direction, type Layout, type RoutedEdge } from './layout/geometry';
import { elementIdOf } from './scene';

export type FlowNode = Node<{ id: string }, 'task'>;
export type FlowEdge = Edge<{ route: RoutedEdge }, 'dependency'>;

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
