import type { Edge } from '../../../src/workflow/edits/graph-edit';

/** The way that work flows across the canvas. */
export type Direction = 'down' | 'right';

export interface Point {
  x: number;
  y: number;
}

export interface Dimensions {
  width: number;
  height: number;
}

export type Rect = Point & Dimensions;

/** Every node has this size, so nothing that a node shows can move the layout. */
export const NODE: Dimensions = { width: 272, height: 80 };

/** The gaps between the nodes of a layer, between the edges that cross it, and between layers. */
export const GAPS: Record<Direction, { node: number; lane: number; layer: number }> = {
  down: { node: 24, lane: 12, layer: 52 },
  right: { node: 22, lane: 12, layer: 68 },
};

/** A layout whose nodes go by their index. */
export interface Arrangement {
  centres: Point[];
  edges: { from: number; to: number; lanes: Point[] }[];
}

export interface RoutedEdge extends Edge {
  /** The free spots through which it crosses the layers between its ends. */
  lanes: Point[];
}

export interface Layout {
  direction: Direction;
  centres: ReadonlyMap<string, Point>;
  edges: RoutedEdge[];
  bounds: Rect;
}

/** The coordinate that grows with the flow, and the one that runs along a layer. */
export function axesOf(direction: Direction): { along: keyof Point; across: keyof Point } {
  return direction === 'down' ? { along: 'y', across: 'x' } : { along: 'x', across: 'y' };
}

export function boxAround({ x, y }: Point): Rect {
  return { x: x - NODE.width / 2, y: y - NODE.height / 2, ...NODE };
}

export function middleOf(rect: Rect): Point {
  return { x: rect.x + rect.width / 2, y: rect.y + rect.height / 2 };
}

export function boundsOf(rects: Rect[]): Rect {
  if (rects.length === 0) return boxAround({ x: 0, y: 0 });
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { x, y, width, height } of rects) {
    [left, top] = [Math.min(left, x), Math.min(top, y)];
    [right, bottom] = [Math.max(right, x + width), Math.max(bottom, y + height)];
  }
  return { x: left, y: top, width: right - left, height: bottom - top };
}

export function nodesTouching(layout: Layout, area: Rect): string[] {
  const middle = middleOf(area);
  const touches = ({ x, y }: Point): boolean =>
    Math.abs(x - middle.x) <= (NODE.width + area.width) / 2 &&
    Math.abs(y - middle.y) <= (NODE.height + area.height) / 2;
  return [...layout.centres].filter(([, centre]) => touches(centre)).map(([id]) => id);
}

/** Forgives a few pixels, since a node's ports stick out of it. */
export function nodeAt(layout: Layout, { x, y }: Point): string | null {
  return nodesTouching(layout, { x: x - 8, y: y - 8, width: 16, height: 16 })[0] ?? null;
}
