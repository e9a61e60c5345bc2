import {
  Background,
  ReactFlow,
  useViewportStore,
  ViewportPortal,
  type ReactFlowProps,
} from '@xyflow/react';
import { useMemo, type ReactNode, type Ref } from 'react';
import { DependencyEdge } from './dependency-edge';
import { flowElementsOf, type FlowEdge, type FlowNode } from './flow-elements';
import { ZOOM } from './framing';
import { NodeFrame } from './node-frame';
import { useScene } from './scene';
import { Silhouette } from './silhouette';
import type { Camera } from './use-camera';

/** A graph with more nodes than this has elements only for those in view. */
const CULLING_LIMIT = 100;

const NO_ELEMENTS = { nodes: [], edges: [] };

/** Layout, selection, keys and the drawn edge are the canvas's own, so React Flow's are off. */
const SETTINGS: ReactFlowProps<FlowNode, FlowEdge> = {
  nodeTypes: { task: NodeFrame },
  edgeTypes: { dependency: DependencyEdge },
  connectionLineComponent: () => null,
  isValidConnection: () => false,
  connectOnClick: false,
  connectionDragThreshold: 6,
  nodesDraggable: false,
  nodesFocusable: false,
  edgesFocusable: false,
  disableKeyboardA11y: true,
  deleteKeyCode: null,
  panActivationKeyCode: null,
  paneDragThreshold: 4,
  panOnScroll: true,
  panOnScrollSpeed: 1,
  zoomOnDoubleClick: false,
  maxZoom: ZOOM.most,
};

type FlowProps = ReactFlowProps<FlowNode, FlowEdge> & { ref: Ref<HTMLDivElement>; camera: Camera };

/** The scene on React Flow's pane, in as much detail as the zoom lets one read. */
export function Flow({ camera, children, ...props }: FlowProps): ReactNode {
  const { layout } = useScene();
  const detail = useViewportStore(({ transform: [, , zoom] }) => {
    if (zoom < ZOOM.titles) return 'shapes';
    return zoom < ZOOM.details ? 'titles' : 'full';
  });
  const elements = useMemo(() => flowElementsOf(layout), [layout]);

  return (
    <ReactFlow
      {...SETTINGS}
      {...(camera.ready && detail !== 'shapes' ? elements : NO_ELEMENTS)}
      {...props}
      data-detail={detail}
      minZoom={camera.minZoom}
      onlyRenderVisibleElements={layout.centres.size > CULLING_LIMIT}
      onMove={(gesture, view) => gesture && camera.movedByHand(view)}
    >
      {detail === 'full' && <Background gap={20} size={1.2} />}
      {detail === 'shapes' && (
        <ViewportPortal>
          <svg className="drawing" aria-hidden>
            <Silhouette withEdges />
          </svg>
        </ViewportPortal>
      )}
      {children}
    </ReactFlow>
  );
}
