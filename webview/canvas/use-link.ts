import { useConnection, useReactFlowStoreApi, type ConnectionState } from '@xyflow/react';
import { useMemo } from 'react';
import type { FlowNode } from './flow-elements';
import { nodeAt, type Layout, type Point } from './layout/geometry';
import { outcomeOf, type Link, type LinkOutcome } from './link';
import type { CanvasNode } from './model';

export type LinkInProgress = Link & { outcome: LinkOutcome };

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
  const judge = (link: Link): LinkInProgress => ({ ...link, outcome: outcomeOf(nodes, link) });
  const link = useConnection(linkOf);

  return {
    link: useMemo(() => link && judge(link), [link, nodes]),
    release() {
      const { connection } = connectionStore.getState();
      const last = linkOf(connection);
      return last && connection.to && { ...judge(last), at: connection.to };
    },
    cancel: () => optionsStore.getState().cancelConnection(),
  };
}
