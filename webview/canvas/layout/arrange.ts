import { Graph, layout, type EdgeLabel, type GraphLabel, type NodeLabel } from 'dagre';
import { topologicalOrder } from '../../../src/workflow/graph';
import { compact } from './compact';
import { axesOf, GAPS, NODE, type Arrangement, type Direction, type Point } from './geometry';

/** All that a layout depends on. Nodes go by their index, so a rename moves nothing. */
export interface Shape {
  direction: Direction;
  dependencies: number[][];
}

/** Past this `effortOf`, dagre needs seconds and soon minutes. */
const DAGRE_LIMIT = 2000;

export function arrange(shape: Shape): Arrangement {
  if (effortOf(shape) > DAGRE_LIMIT) return arrangeInLayers(shape);
  try {
    const arranged = arrangeWithDagre(shape);
    orient(arranged, shape.direction);
    compact(arranged, shape.direction);
    return arranged;
  } catch (error) {
    // dagre recurses along chains, so a long one overflows the stack.
    if (error instanceof RangeError) return arrangeInLayers(shape);
    throw error;
  }
}

/** The nodes, and the stand-ins that dagre adds wherever an edge crosses a layer. */
export function effortOf(shape: Shape): number {
  const depths = depthsOf(shape);
  const spans = edgesOf(shape).map(({ from, to }) => (depths[to] ?? 0) - (depths[from] ?? 0));
  return spans.reduce((sum, span) => sum + Math.abs(span), depths.length);
}

function arrangeWithDagre(shape: Shape): Arrangement {
  const gaps = GAPS[shape.direction];
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>().setGraph({
    // `longest-path` puts a node as late as it can. Laid out backwards, it is as early as it can
    // start, so the tasks of one layer are those that run side by side.
    rankdir: shape.direction === 'down' ? 'BT' : 'RL',
    ranker: 'longest-path',
    nodesep: gaps.node,
    ranksep: gaps.layer,
    edgesep: gaps.lane,
  });
  const edges = edgesOf(shape);
  for (const index of shape.dependencies.keys()) graph.setNode(String(index), { ...NODE });
  for (const { from, to } of edges) graph.setEdge(String(to), String(from), {});
  layout(graph);

  const placeOf = ({ x = 0, y = 0 }: Partial<Point>): Point => ({ x, y });
  return {
    centres: shape.dependencies.map((_, index) => placeOf(graph.node(String(index)))),
    edges: edges.map(({ from, to }) => {
      // Between its two ends, the points lie in a gap and in a layer by turns.
      const inner = graph.edge(String(to), String(from)).points?.slice(1, -1) ?? [];
      return { from, to, lanes: inner.filter((_, index) => index % 2 === 1).reverse() };
    }),
  };
}

/** To dagre, a layout is as good as its mirror image. This keeps the one nearer the file's order. */
function orient({ centres, edges }: Arrangement, direction: Direction): void {
  const { along, across } = axesOf(direction);
  const latestInLayer = new Map<number, number>();
  let agreement = 0;
  for (const centre of centres) {
    agreement += Math.sign(centre[across] - (latestInLayer.get(centre[along]) ?? centre[across]));
    latestInLayer.set(centre[along], centre[across]);
  }
  if (agreement >= 0) return;
  for (const point of [...centres, ...edges.flatMap(({ lanes }) => lanes)]) point[across] *= -1;
}

/** A plain layout in near-linear time: centred layers, each ordered by where its parents are. */
function arrangeInLayers(shape: Shape): Arrangement {
  const { along, across } = axesOf(shape.direction);
  const extent = { x: NODE.width, y: NODE.height };
  const gaps = GAPS[shape.direction];
  const layers: number[][] = [];
  depthsOf(shape).forEach((depth, node) => (layers[depth] ??= []).push(node));

  const centres = shape.dependencies.map(() => ({ x: 0, y: 0 }));
  const pullOn = (node: number): number => {
    const parents = shape.dependencies[node] ?? [];
    const total = parents.reduce((sum, parent) => sum + (centres[parent]?.[across] ?? 0), 0);
    return total / Math.max(parents.length, 1);
  };
  layers.forEach((layer, depth) => {
    const pulled = layer.map((node) => ({ node, pull: pullOn(node) }));
    pulled.sort((a, b) => a.pull - b.pull);
    pulled.forEach(({ node }, place) => {
      const centre = { x: 0, y: 0 };
      centre[along] = depth * (extent[along] + gaps.layer);
      centre[across] = (place - (layer.length - 1) / 2) * (extent[across] + gaps.node);
      centres[node] = centre;
    });
  });
  return { centres, edges: edgesOf(shape).map((edge) => ({ ...edge, lanes: [] })) };
}

function edgesOf(shape: Shape): { from: number; to: number }[] {
  return shape.dependencies.flatMap((parents, to) => parents.map((from) => ({ from, to })));
}

/** The length of the longest chain ahead of each node. */
function depthsOf(shape: Shape): number[] {
  const nodes = shape.dependencies.map((parents, index) => ({
    index,
    parents,
    id: String(index),
    dependencies: parents.map(String),
  }));
  const depths = nodes.map(() => -1);
  for (const { index, parents } of topologicalOrder(nodes)) {
    depths[index] = parents.reduce((deepest, at) => Math.max(deepest, depths[at] ?? -1), -1) + 1;
  }
  return depths;
}
