import { useViewport } from '@xyflow/react';
import { useRef, useState, type ReactNode } from 'react';
import type { Placement } from '../../src/workflow/edits/graph-edit';
import { TextField } from '../controls/toolkit';
import { consume } from './keys';
import { NODE, type Point, type Size } from './layout/geometry';
import type { Editing } from './model';

/** A new task that waits for its name, or a task that is being renamed. */
export type Naming = { at: Point } & ({ placement: Placement } | { renamed: string });

interface NameBoxProps {
  naming: Naming;
  editing: Editing;
  /** Of the canvas, which the box stays inside. */
  size: Size;
  onClose: () => void;
}

/** Asks for a name in place, as the Explorer does for a file. It keeps its size at any zoom. */
export function NameBox({ naming, editing, size, onClose }: NameBoxProps): ReactNode {
  const view = useViewport();
  const [initial] = useState(() =>
    'renamed' in naming ? editing.nameOf(naming.renamed) : editing.suggestName(),
  );
  const [text, setText] = useState(initial);
  // Closing moves the focus, and the blur that follows must not decide a second time.
  const closed = useRef(false);
  const name = text.trim();
  const refusal = text === initial || name === initial ? null : editing.refuseName(name);
  const caption = captionOf(naming, editing);

  const close = (accepted: boolean): void => {
    if (closed.current) return;
    closed.current = true;
    onClose();
    if (!accepted) return;
    if ('placement' in naming) editing.add(name, naming.placement);
    else if (text !== initial && name !== initial) editing.rename(naming.renamed, name);
  };
  const within = (middle: number, length: number, room: number): number =>
    Math.max(Math.min(middle - length / 2, room - length - 8), 8);

  return (
    <div
      className="name-box floating"
      style={{
        width: NODE.width,
        left: within(view.x + naming.at.x * view.zoom, NODE.width, size.width),
        top: within(view.y + naming.at.y * view.zoom, NODE.height, size.height - 24),
      }}
      // It outlasts the page's own loss of focus, as to a closing menu or another window.
      onBlur={() => document.hasFocus() && close(text !== initial && !refusal)}
      onKeyDown={(event) => {
        if (event.nativeEvent.isComposing || !['Enter', 'Escape'].includes(event.key)) return;
        consume(event);
        if (event.key === 'Escape') close(false);
        else if (!refusal) close(true);
      }}
    >
      <TextField label={caption} value={text} onChange={setText} autoFocus />
      <p role="status" data-failed={refusal ? true : undefined}>
        {refusal ?? caption}
      </p>
    </div>
  );
}

function captionOf(naming: Naming, { nameIs }: Editing): string {
  if ('renamed' in naming) return `New ${nameIs} for ${naming.renamed}`;
  const { placement } = naming;
  const name = `${nameIs === 'id' ? 'Id' : 'Subject'} of the new task`;
  if ('on' in placement) return `${name} between ${placement.on.from} and ${placement.on.to}`;
  const list = (ids: string[]): string =>
    ids.length > 2 ? `${ids.length} tasks` : ids.join(' and ');
  if (placement.dependencies.length > 0) return `${name} after ${list(placement.dependencies)}`;
  if (placement.dependents.length > 0) return `${name} before ${list(placement.dependents)}`;
  return name;
}
