import type { ReactNode } from 'react';
import { onMac } from './keys';

interface IconProps {
  /** A codicon's name. */
  name: string;
  /** Without one, the icon is decoration. */
  label?: string;
  spin?: boolean;
}

export function Icon({ name, label, spin }: IconProps): ReactNode {
  return (
    <i
      className={`codicon codicon-${name}${spin ? ' spinning' : ''}`}
      {...(label === undefined
        ? { 'aria-hidden': true }
        : { role: 'img', 'aria-label': label, title: label })}
    />
  );
}

interface IconButtonProps {
  icon: string;
  label: string;
  /** The shortcut, for the tooltip. */
  keys?: string;
  pressed?: boolean;
  disabled?: boolean;
  tabIndex?: number;
  onClick: () => void;
}

/** A plain element rather than the toolkit's, since a graph shows hundreds of them. */
export function IconButton({ icon, label, keys, pressed, ...button }: IconButtonProps): ReactNode {
  return (
    <button
      className="icon-button nopan"
      aria-label={label}
      aria-pressed={pressed}
      title={keys ? `${label} (${onMac ? keys.replace('Ctrl', 'Cmd') : keys})` : label}
      {...button}
    >
      <Icon name={icon} />
    </button>
  );
}
