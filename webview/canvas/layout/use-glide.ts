import { useEffect, useMemo, useState } from 'react';
import { motionMs } from '../motion';
import type { Layout, Point } from './geometry';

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
