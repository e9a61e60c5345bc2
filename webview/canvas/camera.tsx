import { useReactFlow, useShallow, useViewportStore } from '@xyflow/react';
import { useEffect, useRef, useState, type ReactNode, type RefObject } from 'react';
import { IconButton } from '../controls/icon';
import type { CanvasAction } from './keys';
import { middleOf, type Layout, type Point, type Dimensions } from './layout/geometry';
import { motionMs } from './layout/use-layout';
import {
  type Viewport,
  ZOOM,
  centredOn,
  viewToFit,
  initialView,
  viewToShow,
  visibleArea,
} from './viewport';

export interface Camera {
  size: Dimensions;
  minZoom: number;
  /** False until the first view is set. */
  ready: boolean;
  fit: () => void;
  zoomBy: (factor: number) => void;
  centreOn: (point: Point) => void;
  /** Brings a node into view, as soon as it has a place. */
  reveal: (id: string) => void;
  /** The person has panned or zoomed. */
  movedByHand: (view: Viewport) => void;
}

/** Until the person moves it, the view follows the graph's shape and the editor's size. */
export function useCamera(
  layout: Layout,
  initial: Viewport | null,
  onChange: (view: Viewport | null) => void,
  /** The node to reveal once it has a place. */
  awaited: RefObject<string | null>,
  /** The node to keep in view when the layout is turned. */
  current: string | undefined,
): Camera {
  /** The view that they moved to. Not state, since panning must not render the scene again. */
  const chosen = useRef(initial);
  const onChoose = (view: Viewport | null): void => {
    chosen.current = view;
    onChange(view);
  };
  const flow = useReactFlow();
  const size = useViewportStore(useShallow(({ width, height }) => ({ width, height })));
  const [ready, setReady] = useState(false);
  const measured = flow.viewportInitialized && size.width > 0;
  const minZoom = Math.min(viewToFit(layout.bounds, size).zoom, ZOOM.titles);

  const moveTo = (view: Viewport, duration = motionMs()): void => {
    void flow.setViewport(view, { duration, interpolate: 'linear' });
  };
  const choose = (view: Viewport, duration?: number): void => {
    onChoose(view);
    moveTo(view, duration);
  };
  const reveal = (id: string, from = chosen.current ?? initialView(layout, size)): void => {
    const centre = measured ? layout.centres.get(id) : undefined;
    awaited.current = centre ? null : id;
    const view = centre ? viewToShow(layout, centre, from, size) : from;
    if (view !== from) choose(view);
  };

  const settled = useRef({ layout, size });
  useEffect(() => {
    if (!measured) return;
    const before = settled.current;
    settled.current = { layout, size };
    const turned = before.layout.direction !== layout.direction;
    if (turned) {
      onChoose(null);
      awaited.current ??= current ?? null;
    }
    const view = chosen.current ?? initialView(layout, size);
    if (!ready || !chosen.current) moveTo(view, ready && before.size === size ? motionMs() : 0);
    if (awaited.current !== null) reveal(awaited.current, view);
    setReady(true);
  }, [layout, size, measured]);

  return {
    size,
    minZoom,
    ready,
    reveal,
    fit() {
      const whole = viewToFit(layout.bounds, size);
      onChoose(whole.zoom < ZOOM.titles ? whole : null);
      moveTo(whole, whole.zoom < ZOOM.titles ? 0 : motionMs());
    },
    zoomBy(factor) {
      const from = chosen.current ?? flow.getViewport();
      const zoom = Math.min(Math.max(from.zoom * factor, minZoom), ZOOM.most);
      choose(centredOn(middleOf(visibleArea(from, size)), zoom, size));
    },
    centreOn: (point) => choose(centredOn(point, flow.getZoom(), size), 0),
    movedByHand: onChoose,
  };
}

export function ZoomControls({ perform }: { perform: (action: CanvasAction) => void }): ReactNode {
  return (
    <div className="zoom-controls floating" role="group" aria-label="Zoom">
      <IconButton icon="zoom-out" label="Zoom Out" keys="-" onClick={() => perform('zoom-out')} />
      <IconButton icon="zoom-in" label="Zoom In" keys="+" onClick={() => perform('zoom-in')} />
      <IconButton icon="screen-full" label="Fit to View" keys="0" onClick={() => perform('fit')} />
    </div>
  );
}
