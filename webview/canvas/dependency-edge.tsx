import { EdgeLabelRenderer, type EdgeProps } from '@xyflow/react';
import { useMemo, type ReactNode } from 'react';
import { IconButton } from '../controls/icon';
import { drawEdge } from './edge-path';
import type { FlowEdge } from './flow-elements';
import type { RoutedEdge } from './layout/geometry';
import { edgeKey } from './model';
import { useScene } from './scene';

const MENU_CONTEXT = JSON.stringify({ webviewSection: 'edge' });

export function DependencyEdge({ data }: EdgeProps<FlowEdge>): ReactNode {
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
