import { useEffect, useMemo, useState } from 'react';
import type { CanvasNode } from '../model';
import { arrange, effortOf, layoutOf, shapeOf, type Shape } from './arrange';
import type { Arrangement, Direction, Layout, Point } from './geometry';

/** The source of worker.ts, put here by the bundler: a webview can start a worker only from a blob. */
declare const LAYOUT_WORKER: string;
const workerUrl = URL.createObjectURL(new Blob([LAYOUT_WORKER], { type: 'text/javascript' }));

/** Up to this `effortOf`, laying out takes a few frames at most. */
const INSTANT_LIMIT = 150;

/**
 * The same object until the ids, the dependencies or the direction change. While a large graph is
 * being laid out off the UI thread, it is the previous layout, or null if there was none.
 */
export function useLayout(nodes: readonly CanvasNode[], direction: Direction): Layout | null {
  const ids = useUnlessEqual(useMemo(() => nodes.map((node) => node.id), [nodes]));
  const shape = useUnlessEqual(useMemo(() => shapeOf(nodes, direction), [nodes, direction]));
  const arranged = useArrangement(shape);
  const fresh = useMemo(
    () => arranged && layoutOf(ids, shape.direction, arranged),
    [ids, shape, arranged],
  );
  const [previous, setPrevious] = useState(fresh);
  if (fresh && fresh !== previous) setPrevious(fresh);
  return fresh ?? previous;
}

function useArrangement(shape: Shape): Arrangement | null {
  const instant = useMemo(
    () => (effortOf(shape) <= INSTANT_LIMIT ? arrange(shape) : null),
    [shape],
  );
  const [answer, setAnswer] = useState<{ shape: Shape; arranged: Arrangement } | null>(null);
  useEffect(() => {
    if (instant) return;
    const worker = new Worker(workerUrl);
    worker.onmessage = (event: MessageEvent<Arrangement>) => {
      setAnswer({ shape, arranged: event.data });
      worker.terminate();
    };
    worker.postMessage(shape);
    return () => worker.terminate();
  }, [shape, instant]);
  return instant ?? (answer?.shape === shape ? answer.arranged : null);
}

/** Keeps the earlier object for as long as the new ones hold the same data. */
function useUnlessEqual<T>(value: T): T {
  const content = useMemo(() => JSON.stringify(value), [value]);
  return useMemo(() => value, [content]);
}

/** More nodes than this cannot be moved at a smooth rate. */
const GLIDE_LIMIT = 60;

/** Moves nodes to their places in a new layout over a moment, so that the eye can follow them. */
export function useGlide(target: Layout): Layout {
  const [glide, setGlide] = useState({ from: target, to: target, progress: 1 });
  const shown = useMemo(() => blend(glide.from, glide.to, glide.progress), [glide]);
  if (glide.to !== target) {
    const smooth = motionMs() > 0 && target.centres.size <= GLIDE_LIMIT;
    setGlide({ from: shown, to: target, progress: smooth ? 0 : 1 });
  }

  const moving = glide.progress < 1;
  useEffect(() => {
    if (!moving) return;
    const start = performance.now();
    let frame = requestAnimationFrame(function step() {
      const progress = Math.min((performance.now() - start) / motionMs(), 1);
      setGlide((current) => ({ ...current, progress }));
      frame = requestAnimationFrame(step);
    });
    return () => cancelAnimationFrame(frame);
  }, [moving, glide.to]);
  return shown;
}

function blend(from: Layout, to: Layout, progress: number): Layout {
  if (progress === 1) return to;
  const share = 1 - (1 - progress) ** 3;
  const centres = [...to.centres].map(([id, end]): [string, Point] => {
    const { x, y } = from.centres.get(id) ?? end;
    return [id, { x: x + (end.x - x) * share, y: y + (end.y - y) * share }];
  });
  return { ...to, centres: new Map(centres) };
}

/** How long a movement takes; 0 for those who have asked VS Code for less motion. */
export function motionMs(): number {
  return document.body.classList.contains('vscode-reduce-motion') ? 0 : 180;
}
