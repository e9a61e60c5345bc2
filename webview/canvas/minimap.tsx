import { useViewport } from '@xyflow/react';
import type { PointerEvent, ReactNode } from 'react';
import { visibleArea } from './framing';
import { NODE, type Size } from './layout/geometry';
import { useScene } from './scene';
import { Silhouette } from './silhouette';
import type { Camera } from './use-camera';

/** React Flow's own makes an element for each node, and knows only the nodes that it is given. */
export function Minimap({ camera }: { camera: Camera }): ReactNode {
  const { x, y, width, height } = useScene().layout.bounds;
  const margin = Math.max(width, height) / 30 + NODE.height;

  const follow = (event: PointerEvent<SVGSVGElement>): void => {
    const toGraph = event.currentTarget.getScreenCTM()?.inverse();
    if (event.buttons !== 1 || !toGraph) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    camera.centreOn(new DOMPoint(event.clientX, event.clientY).matrixTransform(toGraph));
  };
  const viewBox = [x - margin, y - margin, width + 2 * margin, height + 2 * margin].join(' ');
  return (
    <div className="minimap floating" role="img" aria-label="Minimap">
      <svg viewBox={viewBox}>
        <Silhouette withEdges={false} />
      </svg>
      <svg viewBox={viewBox} onPointerDown={follow} onPointerMove={follow}>
        <Slider size={camera.size} />
      </svg>
    </div>
  );
}

function Slider({ size }: { size: Size }): ReactNode {
  return <rect className="minimap-slider" {...visibleArea(useViewport(), size)} />;
}
