import {
  axesOf,
  NODE,
  type Direction,
  type Layout,
  type Point,
  type RoutedEdge,
} from './layout/geometry';

const ARROW = { length: 7, halfWidth: 4, gap: 1.5 };
const LOOP = { reach: 70, room: { down: NODE.width * 0.8, right: NODE.height * 2 } };

interface EdgeDrawing {
  line: string;
  arrowhead: string;
  middle: Point;
}

export function drawEdge(layout: Layout, edge: RoutedEdge): EdgeDrawing {
  const { direction, centres } = layout;
  const nowhere = { x: 0, y: 0 };
  const start = portOf(centres.get(edge.from) ?? nowhere, direction, 1);
  const end = portOf(centres.get(edge.to) ?? nowhere, direction, -1);
  return drawArrow(start, end, direction, edge.lanes);
}

/** Where edges leave (1) or enter (-1) the node at `centre`. */
export function portOf(centre: Point, direction: Direction, side: 1 | -1): Point {
  const depth = direction === 'down' ? NODE.height : NODE.width;
  return moved(centre, direction, (side * depth) / 2);
}

/** Curves only in the gaps between layers, and runs straight through the layers themselves. */
export function drawArrow(
  start: Point,
  end: Point,
  direction: Direction,
  lanes: Point[] = [],
): EdgeDrawing {
  const { along, across } = axesOf(direction);
  const tip = moved(end, direction, -ARROW.gap);
  const base = moved(tip, direction, -ARROW.length);
  const curve = (from: Point, to: Point): string => {
    const distance = to[along] - from[along];
    const pull = distance > 0 ? distance * 0.6 : Math.min(-distance, LOOP.reach);
    const [leave, enter] = [moved(from, direction, pull), moved(to, direction, -pull)];
    if (distance > 0) return `C${at(leave)} ${at(enter)} ${at(to)}`;
    // Against the flow, it loops round the side of its two ends.
    const room = (LOOP.room[direction] * pull) / LOOP.reach;
    const side = { [across]: Math.min(from[across], to[across]) - room };
    const turn = { ...moved(from, direction, distance / 2), ...side };
    const back = `C${at({ ...enter, ...side })} ${at(enter)} ${at(to)}`;
    return `C${at(leave)} ${at({ ...leave, ...side })} ${at(turn)}${back}`;
  };

  let line = `M${at(start)}`;
  let pen = start;
  for (const lane of lanes) {
    line += curve(pen, portOf(lane, direction, -1));
    pen = portOf(lane, direction, 1);
    line += `L${at(pen)}`;
  }
  const corner = (side: number): string => at(moved(base, direction, 0, side * ARROW.halfWidth));
  return {
    line: line + curve(pen, base),
    arrowhead: `M${at(tip)}L${corner(1)}L${corner(-1)}Z`,
    middle: lanes[lanes.length >> 1] ?? { x: (start.x + end.x) / 2, y: (start.y + end.y) / 2 },
  };
}

function moved({ x, y }: Point, direction: Direction, along: number, across = 0): Point {
  return direction === 'down' ? { x: x + across, y: y + along } : { x: x + along, y: y + across };
}

function at({ x, y }: Point): string {
  return `${x.toFixed(1)},${y.toFixed(1)}`;
}
