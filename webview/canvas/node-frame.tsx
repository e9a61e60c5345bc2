import { Handle, type NodeProps } from '@xyflow/react';
import { memo, type ReactNode } from 'react';
import { Icon } from '../controls/icon';
import { PORT_POSITIONS, type FlowNode } from './flow-elements';
import type { Direction } from './layout/geometry';
import { elementIdOf, useScene } from './scene';

/** The border, highlight and ports around whatever the source of the tasks shows of one. */
export function NodeFrame({ data: { id } }: NodeProps<FlowNode>): ReactNode {
  const scene = useScene();
  const node = scene.nodes.get(id);
  if (!node) return null;
  return (
    <div
      id={elementIdOf(id)}
      className="node"
      data-tone={node.tone}
      data-mark={scene.emphasis.ofNode(id)}
      data-implied={node.implied || undefined}
      onClick={(event) => {
        const port = (event.target as Element).closest('.port');
        if (port) scene.addBeside(id, port.matches('.source') ? 'downstream' : 'upstream');
      }}
    >
      {scene.renderNode(id)}
      <Ports direction={scene.layout.direction} enabled={!!scene.editing && !node.implied} />
    </div>
  );
}

/** Nodes cannot be moved, so a drag from anywhere on one draws an edge. */
const Ports = memo(function Ports(props: { direction: Direction; enabled: boolean }): ReactNode {
  const { target, source } = PORT_POSITIONS[props.direction];
  const shared = {
    isConnectable: props.enabled,
    isConnectableStart: props.enabled,
    isConnectableEnd: false,
  };
  return (
    <>
      <Handle id="body" type="source" position={source} className="node-body" {...shared} />
      <Handle
        id="in"
        type="target"
        position={target}
        className="port"
        title="Click to add a task before, or drag to connect"
        {...shared}
      >
        <Icon name="add" />
      </Handle>
      <Handle
        id="out"
        type="source"
        position={source}
        className="port"
        title="Click to add a task after, or drag to connect"
        {...shared}
      >
        <Icon name="add" />
      </Handle>
    </>
  );
});
