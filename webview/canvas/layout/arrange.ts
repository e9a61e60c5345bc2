import { Graph, layout, type EdgeLabel, type GraphLabel, type NodeLabel } from 'dagre';
import { stagesOf, topologicalOrder, type GraphNode } from '../../../src/workflow/graph';
import {
  axesOf,
  boundsOf,
  boxAround,
  GAPS,
  NODE,
  type Arrangement,
  type Direction,
  type Layout,
  type Point,
} from './geometry';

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

/** A layout is left alone unless it is this many times as broad as its fullest layer. */
const SLACK = 1.4;
const SWEEPS = 40;
/** The pull of the middle, where an edge's is 1. Without it, the layers drift off sideways. */
const GRAVITY = 0.25;

/** A node, or a lane of an edge. */
interface Spot {
  point: Point;
  /** With its share of the gaps. */
  breadth: number;
  neighbours: Point[];
}

/**
 * dagre keeps edges straight at any cost in breadth, which scatters a large graph. This draws each
 * layer together, in dagre's order, so that no new crossing appears. It moves the points in place.
 */
function compact({ centres, edges }: Arrangement, direction: Direction): void {
  const { along, across } = axesOf(direction);
  const gaps = GAPS[direction];
  const nodeBreadth = (direction === 'down' ? NODE.width : NODE.height) + gaps.node;
  const nodes = centres.map((point): Spot => ({ point, breadth: nodeBreadth, neighbours: [] }));
  const lanes = edges.flatMap(({ from, to, lanes: points }) => {
    const own = points.map((point): Spot => ({ point, breadth: gaps.lane, neighbours: [] }));
    [nodes[from], ...own, nodes[to]].reduce((before, spot) => {
      if (before && spot) {
        before.neighbours.push(spot.point);
        spot.neighbours.push(before.point);
      }
      return spot;
    });
    return own;
  });

  const spots = [...nodes, ...lanes].sort((a, b) => a.point[across] - b.point[across]);
  const layers = new Map<number, Spot[]>();
  for (const spot of spots) {
    const layer = layers.get(spot.point[along]) ?? [];
    layers.set(spot.point[along], layer);
    layer.push(spot);
  }
  const needed = Math.max(...[...layers.values()].map((layer) => sum(layer, (s) => s.breadth)));
  const taken = (spots.at(-1)?.point[across] ?? 0) - (spots[0]?.point[across] ?? 0);
  if (taken <= needed * SLACK) return;

  for (const { point } of spots) point[across] = 0;
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const layer of layers.values()) settle(layer, across);
  }
}

/** Puts each spot as near the middle of its neighbours as the others in its layer allow. */
function settle(layer: Spot[], across: keyof Point): void {
  // Spots that would overlap join a block, which starts at the mean of their wishes for it.
  const blocks: { wishes: number; size: number }[] = [];
  let filled = 0;
  const offsets = layer.map(({ breadth, neighbours }) => {
    const offset = filled + breadth / 2;
    filled += breadth;
    const wish = sum(neighbours, (point) => point[across]) / (neighbours.length + GRAVITY);
    const block = { wishes: wish - offset, size: 1 };
    for (let last = blocks.at(-1); last; last = blocks.at(-1)) {
      if (last.wishes / last.size <= block.wishes / block.size) break;
      block.wishes += last.wishes;
      block.size += last.size;
      blocks.pop();
    }
    blocks.push(block);
    return offset;
  });
  const starts = blocks.flatMap(({ wishes, size }) => Array<number>(size).fill(wishes / size));
  layer.forEach(({ point }, index) => {
    point[across] = Math.round((starts[index] ?? 0) + (offsets[index] ?? 0));
  });
}

function sum<T>(items: T[], valueOf: (item: T) => number): number {
  return items.reduce((total, item) => total + valueOf(item), 0);
}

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
