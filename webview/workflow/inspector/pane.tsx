import type { CSSProperties, ReactNode } from 'react';
import { Sash } from '../../controls/sash';
import { useRemembered } from '../../host';

export function InspectorPane({ children }: { children: ReactNode }): ReactNode {
  const [width, setWidth] = useRemembered('inspector width', 330);
  return (
    <aside
      className="inspector"
      aria-label="Inspector"
      style={{ '--width': `${width}px` } as CSSProperties}
    >
      <Sash label="Inspector width" width={width} onResize={setWidth} />
      {children}
    </aside>
  );
}
