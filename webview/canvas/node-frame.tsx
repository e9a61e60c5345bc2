import { Handle, type HandleProps, type NodeProps } from '@xyflow/react';
import { memo, type ReactNode } from 'react';
import { Icon } from '../controls/icon';
import { PORT_POSITIONS, type FlowNode } from './flow-elements';
import type { Direction } from './layout/geometry';
import type { CanvasNode } from './model';
import { elementIdOf, useScene } from './scene';

/** The border, highlight and ports around whatever the source of the tasks shows of one. */
export function NodeFrame({ data: { id } }: NodeProps<FlowNode>): ReactNode {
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

function labelOf({ title, spoken, dependencies }: CanvasNode): string {
  const named =
    dependencies.length > 5 ? `${dependencies.length} tasks` : dependencies.join(' and ');
  return [title, spoken, named && `depends on ${named}`].filter(Boolean).join(', ');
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
