import {
  useConnection,
  useReactFlowStoreApi,
  ViewportPortal,
  type ConnectionState,
} from '@xyflow/react';
import { useMemo, type ReactNode } from 'react';
import type { Edge } from '../../src/workflow/edits/graph-edit';
import { drawArrow, portOf } from './edge-path';
import { nodeAt, type Layout, type Point } from './layout/geometry';
import type { CanvasNode, LinkSide } from './model';
import { cycleClosedBy, useScene, type FlowNode } from './scene';

/** An edge that is being drawn from `origin`, with the pointer over a node or over nothing. */
interface Link {
  origin: string;
  side: LinkSide;
  over: string | null;
}

/** What letting go would do. */
type LinkOutcome =
  | { kind: 'nothing' }
  | { kind: 'new-task' }
  | { kind: 'connect'; edge: Edge }
  | { kind: 'refused'; why: string; cycle: string[] | null };

function outcomeOf(nodes: readonly CanvasNode[], { origin, side, over }: Link): LinkOutcome {
  if (over === null) return { kind: 'new-task' };
  if (over === origin || nodes.find((node) => node.id === over)?.implied)
    return { kind: 'nothing' };

  const edge = side === 'downstream' ? { from: origin, to: over } : { from: over, to: origin };
  if (nodes.find((node) => node.id === edge.to)?.dependencies.includes(edge.from)) {
    return { kind: 'refused', why: `${edge.to} already depends on ${edge.from}.`, cycle: null };
  }
  const cycle = cycleClosedBy(nodes, edge);
  if (!cycle) return { kind: 'connect', edge };
  const steps = cycle.length > 9 ? [...cycle.slice(0, 4), '…', ...cycle.slice(-4)] : cycle;
  return { kind: 'refused', why: `That would make a cycle: ${steps.join(' → ')}`, cycle };
}

type LinkInProgress = Link & { outcome: LinkOutcome };

interface Linking {
  link: LinkInProgress | null;
  /** The link as it is let go, and where; null if it was cancelled. */
  release(): (LinkInProgress & { at: Point }) | null;
  cancel(): void;
}

/** React Flow tracks the drag. What it ends on is found from the layout, so all of a node counts. */
export function useLink(nodes: readonly CanvasNode[], layout: Layout): Linking {
  const { connectionStore, optionsStore } = useReactFlowStoreApi();
  const linkOf = (connection: ConnectionState): Link | null =>
    connection.inProgress
      ? {
          origin: (connection.fromNode.data as FlowNode['data']).id,
          side: connection.fromHandle.type === 'source' ? 'downstream' : 'upstream',
          over: nodeAt(layout, connection.to),
        }
      : null;
  const withOutcome = (link: Link): LinkInProgress => ({
    ...link,
    outcome: outcomeOf(nodes, link),
  });
  const link = useConnection(linkOf);

  return {
    link: useMemo(() => link && withOutcome(link), [link, nodes]),
    release() {
      const { connection } = connectionStore.getState();
      const last = linkOf(connection);
      return last && connection.to && { ...withOutcome(last), at: connection.to };
    },
    cancel: () => optionsStore.getState().cancelConnection(),
  };
}

/** The edge under the pointer. It snaps to the task that it is over. */
export function LinkLine({ link }: { link: LinkInProgress }): ReactNode {
  const { centres, direction } = useScene().layout;
  const pointer = useConnection((connection) => connection.to);
  const origin = centres.get(link.origin);
  if (!origin || !pointer || link.over === link.origin) return null;

  const outwards = link.side === 'downstream' ? 1 : -1;
  const target = link.outcome.kind !== 'nothing' && centres.get(link.over ?? '');
  const near = portOf(origin, direction, outwards);
  const far = target ? portOf(target, direction, outwards === 1 ? -1 : 1) : pointer;
  const { line, arrowhead } =
    outwards === 1 ? drawArrow(near, far, direction) : drawArrow(far, near, direction);
  return (
    <ViewportPortal>
      <svg className="drawing link-line" aria-hidden>
        <g className="edge" data-mark={link.outcome.kind === 'refused' ? 'cycle' : 'selected'}>
          <path className="edge-line" d={line} />
          <path className="edge-arrowhead" d={arrowhead} />
        </g>
      </svg>
      {link.outcome.kind === 'new-task' && (
        <div className="link-hint floating" style={{ left: pointer.x, top: pointer.y }}>
          Let go to add a task
        </div>
      )}
    </ViewportPortal>
  );
}
