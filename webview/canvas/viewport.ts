import { stagesOf, type GraphNode } from '../../src/workflow/graph';
import {
  axesOf,
  boxAround,
  GAPS,
  middleOf,
  NODE,
  type Direction,
  type Layout,
  type Point,
  type Rect,
  type Dimensions,
} from './layout/geometry';
import { readingOrder } from './navigation';

export interface Viewport extends Point {
  zoom: number;
}

/** The zoom levels below which a node loses its details, and then its title too. */
export const ZOOM = { details: 0.62, titles: 0.28, most: 2 };

const MARGIN = 28;

/** The corner at the bottom right that the minimap covers at most. See overlays.css. */
const MINIMAP_CORNER: Dimensions = { width: 180, height: 134 };

export function hasMinimap(layout: Layout): boolean {
  return layout.centres.size > 20;
}

export function centredOn(point: Point, zoom: number, size: Dimensions): Viewport {
  return { x: size.width / 2 - point.x * zoom, y: size.height / 2 - point.y * zoom, zoom };
}

/** All of `bounds`, but never larger than life. */
export function viewToFit(bounds: Rect, size: Dimensions): Viewport {
  const room = (length: number): number => Math.max(length - 2 * MARGIN, MARGIN);
  const zoom = Math.min(room(size.width) / bounds.width, room(size.height) / bounds.height, 1);
  return centredOn(middleOf(bounds), zoom, size);
}

/** Top to bottom, unless that would lose the details and the other way shows the graph larger. */
export function bestDirection(nodes: readonly GraphNode[], size: Dimensions): Direction {
  const stages = stagesOf(nodes);
  const broadest = stages.reduce((most, stage) => Math.max(most, stage.length), 1);
  const zoomFor = (columns: number, rows: number, gapX: number, gapY: number): number =>
    Math.min(
      size.width / (columns * (NODE.width + gapX)),
      size.height / (rows * (NODE.height + gapY)),
    );
  const down = zoomFor(broadest, stages.length, GAPS.down.node, GAPS.down.layer);
  const right = zoomFor(stages.length, broadest, GAPS.right.layer, GAPS.right.node);
  return down < ZOOM.details && right > down ? 'right' : 'down';
}

/** The whole graph if its titles can be read that way, and otherwise its beginning. */
export function initialView(layout: Layout, size: Dimensions): Viewport {
  const whole = viewToFit(layout.bounds, size);
  const first = layout.centres.get(readingOrder(layout)[0] ?? '');
  if (whole.zoom >= ZOOM.titles || !first) return whole;
  const zoom = 0.7;
  const { along } = axesOf(layout.direction);
  return { ...centredOn(first, zoom, size), [along]: MARGIN - layout.bounds[along] * zoom };
}

/** The least move that shows a node legibly: `view` itself if it does already. */
export function viewToShow(
  layout: Layout,
  centre: Point,
  view: Viewport,
  size: Dimensions,
): Viewport {
  if (view.zoom < ZOOM.titles) return centredOn(centre, 0.8, size);
  const box = boxAround(centre);
  const shift = (start: number, length: number, room: number): number => {
    if (start < 0) return MARGIN - start;
    return start + length > room ? room - MARGIN - start - length : 0;
  };
  const x = shift(view.x + box.x * view.zoom, box.width * view.zoom, size.width);
  const right = view.x + x + (box.x + box.width) * view.zoom;
  const overMinimap = hasMinimap(layout) && right > size.width - MINIMAP_CORNER.width;
  const height = overMinimap ? size.height - MINIMAP_CORNER.height : size.height;
  const y = shift(view.y + box.y * view.zoom, box.height * view.zoom, height);
  return x === 0 && y === 0 ? view : { ...view, x: view.x + x, y: view.y + y };
}

/** The part of the graph that is in view. */
export function visibleArea({ x, y, zoom }: Viewport, size: Dimensions): Rect {
  return { x: -x / zoom, y: -y / zoom, width: size.width / zoom, height: size.height / zoom };
}
