import type { ReactNode } from 'react';

interface SashProps {
  label: string;
  /** Of the pane to its right, which reaches the window's edge. */
  width: number;
  onResize: (width: number) => void;
}

const KEY_STEPS: Partial<Record<string, number>> = { ArrowLeft: 24, ArrowRight: -24 };

export function Sash({ label, width, onResize }: SashProps): ReactNode {
  const resize = (wanted: number): void =>
    onResize(Math.max(260, Math.min(wanted, innerWidth - 240)));
  return (
    <div
      className="sash"
      role="separator"
      tabIndex={0}
      aria-label={label}
      aria-orientation="vertical"
      aria-valuenow={Math.round((100 * width) / innerWidth)}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={(event) => {
        if (event.currentTarget.hasPointerCapture(event.pointerId))
          resize(innerWidth - event.clientX);
      }}
      onKeyDown={({ key }) => {
        const step = KEY_STEPS[key];
        if (step) resize(width + step);
      }}
    />
  );
}
