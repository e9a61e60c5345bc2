import { axesOf, GAPS, NODE, type Arrangement, type Direction, type Point } from './geometry';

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
export function compact({ centres, edges }: Arrangement, direction: Direction): void {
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
