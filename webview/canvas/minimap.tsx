import { useViewport } from '@xyflow/react';
import { memo, useMemo, type PointerEvent, type ReactNode } from 'react';
import type { Camera } from './camera';
import { drawEdge } from './edge-path';
import { boxAround, NODE, type Dimensions, type Layout } from './layout/geometry';
import { TONES, type CanvasNode } from './model';
import { useScene } from './scene';
import { visibleArea } from './viewport';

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

function Slider({ size }: { size: Dimensions }): ReactNode {
  return <rect className="minimap-slider" {...visibleArea(useViewport(), size)} />;
}

/** The whole graph in a handful of paths, which stays quick with thousands of nodes. */
export function Silhouette({ withEdges }: { withEdges: boolean }): ReactNode {
  const { layout, nodes, emphasis } = useScene();
  const marked = useMemo(() => {
    const ids = [...nodes.keys()];
    const stands = (id: string): boolean =>
      ['selected', 'match'].includes(emphasis.ofNode(id) ?? '');
    return boxes(layout, ids.filter(stands));
  }, [layout, nodes, emphasis]);
  return (
    <g className="silhouette">
      {withEdges && <Edges layout={layout} />}
      <Nodes layout={layout} nodes={nodes} />
      <path className="silhouette-marked" d={marked} />
    </g>
  );
}

const Edges = memo(function Edges({ layout }: { layout: Layout }): ReactNode {
  // One path for each would be many elements, and one for all is slow to fill when it overlaps itself.
  const batches = [];
  for (let start = 0; start < layout.edges.length; start += 50) {
    const lines = layout.edges.slice(start, start + 50).map((edge) => drawEdge(layout, edge).line);
    batches.push(<path key={start} className="silhouette-edges" d={lines.join('')} />);
  }
  return batches;
});

const Nodes = memo(function Nodes(props: {
  layout: Layout;
  nodes: ReadonlyMap<string, CanvasNode>;
}): ReactNode {
  const all = [...props.nodes.values()];
  return TONES.map((tone) => {
    const ids = all.filter((node) => node.tone === tone).map((node) => node.id);
    return <path key={tone} data-tone={tone} d={boxes(props.layout, ids)} />;
  });
});

function boxes(layout: Layout, ids: string[]): string {
  const outline = `h${NODE.width}v${NODE.height}h${-NODE.width}z`;
  return ids
    .flatMap((id) => layout.centres.get(id) ?? [])
    .map(boxAround)
    .map(({ x, y }) => `M${Math.round(x)},${Math.round(y)}${outline}`)
    .join('');
}
