import type { ReactNode } from 'react';
import { IconButton } from '../controls/icon';
import type { CanvasAction } from './keys';

export function ZoomControls({ perform }: { perform: (action: CanvasAction) => void }): ReactNode {
  return (
    <div className="zoom-controls floating" role="group" aria-label="Zoom">
      <IconButton icon="zoom-out" label="Zoom Out" keys="-" onClick={() => perform('zoom-out')} />
      <IconButton icon="zoom-in" label="Zoom In" keys="+" onClick={() => perform('zoom-in')} />
      <IconButton icon="screen-full" label="Fit to View" keys="0" onClick={() => perform('fit')} />
    </div>
  );
}
