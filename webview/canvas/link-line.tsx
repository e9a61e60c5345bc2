import { useConnection, ViewportPortal } from '@xyflow/react';
import type { ReactNode } from 'react';
import { drawArrow, portOf } from './edge-path';
import { useScene } from './scene';
import type { LinkInProgress } from './use-link';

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
