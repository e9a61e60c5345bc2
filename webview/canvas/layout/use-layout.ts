import { useEffect, useMemo, useState } from 'react';
import type { CanvasNode } from '../model';
import { arrange, effortOf, type Shape } from './arrange';
import type { Arrangement, Direction, Layout } from './geometry';
import { layoutOf, shapeOf } from './shape';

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
