import { axesOf, type Layout, type Point } from './layout/geometry';

export const ARROWS = {
  ArrowLeft: { axis: 'x', sign: -1 },
  ArrowRight: { axis: 'x', sign: 1 },
  ArrowUp: { axis: 'y', sign: -1 },
  ArrowDown: { axis: 'y', sign: 1 },
} as const;
export type Arrow = keyof typeof ARROWS;

/** Layer by layer, and along each layer. */
export function readingOrder(layout: Layout): string[] {
  const { along, across } = axesOf(layout.direction);
  return [...layout.centres]
    .sort(([, a], [, b]) => a[along] - b[along] || a[across] - b[across])
    .map(([id]) => id);
}

/**
 * Where an arrow key leads. With the flow it follows an edge if there is one, and across the flow
 * it stays in the layer.
 */
export function neighbour(layout: Layout, id: string, arrow: Arrow): string | undefined {
  const origin = layout.centres.get(id);
  if (!origin) return undefined;
  const { axis, sign } = ARROWS[arrow];
  const { along, across } = axesOf(layout.direction);
  const offset = (point: Point, on: keyof Point): number => Math.abs(point[on] - origin[on]);

  let ahead = [...layout.centres].filter(([, centre]) => (centre[axis] - origin[axis]) * sign > 0);
  if (axis === across) {
    ahead = ahead.filter(([, centre]) => offset(centre, along) === 0);
  } else {
    const ownEdges = layout.edges.filter(({ from, to }) => from === id || to === id);
    const linked = new Set(ownEdges.flatMap(({ from, to }) => [from, to]));
    const linkedAhead = ahead.filter(([other]) => linked.has(other));
    if (linkedAhead.length > 0) ahead = linkedAhead;
  }
  ahead.sort(
    ([, a], [, b]) => offset(a, along) - offset(b, along) || offset(a, across) - offset(b, across),
  );
  return ahead[0]?.[0];
}
