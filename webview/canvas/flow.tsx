import {
  Background,
  EdgeLabelRenderer,
  Handle,
  ReactFlow,
  useViewportStore,
  ViewportPortal,
  type EdgeProps,
  type HandleProps,
  type NodeProps,
  type ReactFlowProps,
} from '@xyflow/react';
import { memo, useMemo, type ReactNode, type Ref } from 'react';
import { Icon, IconButton } from '../controls/icon';
import type { Camera } from './camera';
import { drawEdge } from './edge-path';
import type { Direction, RoutedEdge } from './layout/geometry';
import { Silhouette } from './minimap';
import { edgeKey, type CanvasNode } from './model';
import {
  elementIdOf,
  flowElementsOf,
  PORT_POSITIONS,
  useScene,
  type FlowEdge,
  type FlowNode,
} from './scene';
import { ZOOM } from './viewport';

/** The border, highlight and ports around whatever the source of the tasks shows of one. */
function NodeFrame({ data: { id } }: NodeProps<FlowNode>): ReactNode {
  const scene = useScene();
  const node = scene.nodes.get(id);
  if (!node) return null;
  const { direction } = scene.layout;
  const editable = scene.editing !== null && !node.implied;
  const mark = scene.emphasis.ofNode(id);
  return (
    <div
      id={elementIdOf(id)}
      className="node"
      role="group"
      aria-roledescription="task"
      aria-label={labelOf(node)}
      aria-current={mark === 'selected'}
      data-tone={node.tone}
      data-mark={mark}
      data-implied={node.implied || undefined}
      onClick={(event) => {
        const port = (event.target as Element).closest('.port');
        if (port) scene.addBeside(id, port.matches('.source') ? 'downstream' : 'upstream');
      }}
    >
      {/* Nodes cannot be moved, so a drag from anywhere on one draws an edge. */}
      <Handle
        id="body"
        type="source"
        position={PORT_POSITIONS[direction].source}
        className="node-body"
        {...startsEdges(editable)}
      >
        {scene.renderNode(id)}
      </Handle>
      <Ports direction={direction} enabled={editable} />
    </div>
  );
}

function labelOf({ title, ariaText, dependencies }: CanvasNode): string {
  const named =
    dependencies.length > 5 ? `${dependencies.length} tasks` : dependencies.join(' and ');
  return [title, ariaText, named && `depends on ${named}`].filter(Boolean).join(', ');
}

function startsEdges(
  enabled: boolean,
): Pick<HandleProps, 'isConnectable' | 'isConnectableStart' | 'isConnectableEnd'> {
  return { isConnectable: enabled, isConnectableStart: enabled, isConnectableEnd: false };
}

/** They are there even when not enabled, since React Flow drops the edges of a node without them. */
const Ports = memo(function Ports({
  direction,
  enabled,
}: {
  direction: Direction;
  enabled: boolean;
}): ReactNode {
  const port = (id: string, type: 'source' | 'target', where: string): ReactNode => (
    <Handle
      id={id}
      type={type}
      position={PORT_POSITIONS[direction][type]}
      className="port"
      title={`Click to add a task ${where}, or drag to connect`}
      aria-hidden
      {...startsEdges(enabled)}
    >
      <Icon name="add" />
    </Handle>
  );
  return (
    <>
      {port('in', 'target', 'before')}
      {port('out', 'source', 'after')}
    </>
  );
});

const MENU_CONTEXT = JSON.stringify({ webviewSection: 'edge' });

function DependencyEdge({ data }: EdgeProps<FlowEdge>): ReactNode {
  return data && <Arrow edge={data.route} />;
}

function Arrow({ edge }: { edge: RoutedEdge }): ReactNode {
  const { layout, nodes, emphasis, editing, soleEdge, insertOn } = useScene();
  const { line, arrowhead, middle } = useMemo(() => drawEdge(layout, edge), [layout, edge]);
  const { from, to } = edge;
  const target = nodes.get(to);
  if (!target || !nodes.has(from)) return null;

  return (
    <g
      className="edge"
      data-from={from}
      data-to={to}
      data-mark={emphasis.ofEdge(edge)}
      data-implied={target.implied || undefined}
      data-vscode-context={MENU_CONTEXT}
    >
      <path className="edge-line" d={line} />
      <path className="edge-arrowhead" d={arrowhead} />
      {!target.implied && <path className="edge-grip" d={line} />}
      {editing && soleEdge === edgeKey(edge) && (
        <EdgeLabelRenderer>
          <div
            className="edge-actions floating nopan"
            style={{ left: middle.x, top: middle.y }}
            onClick={(event) => event.stopPropagation()}
          >
            <IconButton
              icon="add"
              label="Insert Task"
              keys="N"
              onClick={() => insertOn({ from, to })}
            />
            <IconButton
              icon="trash"
              label="Remove Dependency"
              keys="Delete"
              onClick={() => editing.remove({ nodes: [], edges: [{ from, to }] })}
            />
          </div>
        </EdgeLabelRenderer>
      )}
    </g>
  );
}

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
