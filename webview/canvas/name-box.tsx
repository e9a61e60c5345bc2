import { useViewport } from '@xyflow/react';
import { useRef, useState, type ReactNode } from 'react';
import type { Edge, Placement } from '../../src/workflow/edits/graph-edit';
import { TextField } from '../controls/toolkit';
import { drawEdge } from './edge-path';
import { consume } from './keys';
import {
  axesOf,
  GAPS,
  middleOf,
  NODE,
  type Layout,
  type Point,
  type Dimensions,
} from './layout/geometry';
import type { Editing, LinkSide } from './model';

/** A new task that waits for its name, or a task that is being renamed. */
export type Naming = { at: Point } & ({ placement: Placement } | { renamed: string });

interface NameBoxProps {
  naming: Naming;
  editing: Editing;
  /** Of the canvas, which the box stays inside. */
  size: Dimensions;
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
  const refusal = text === initial || name === initial ? null : editing.nameError(name);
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

export interface NamingControls {
  naming: Naming | null;
  /** With no `ids` the new task stands alone. With no `at`, it is asked for next to them. */
  add: (ids: string[], side: LinkSide, at?: Point) => void;
  insertOn: (edge: Edge) => void;
  rename: (id: string) => void;
  close: () => void;
}

/** Opens the name box at the spot that suits each gesture. */
export function useNaming(layout: Layout, enabled: boolean): NamingControls {
  const [naming, setNaming] = useState<Naming | null>(null);
  if (naming && !enabled) setNaming(null);
  const nextTo = (id: string | undefined, side: LinkSide): Point => {
    const centre = id !== undefined && layout.centres.get(id);
    if (!centre) return middleOf(layout.bounds);
    const { along } = axesOf(layout.direction);
    const step = (along === 'y' ? NODE.height : NODE.width) + GAPS[layout.direction].layer / 2;
    return { ...centre, [along]: centre[along] + (side === 'downstream' ? step : -step) };
  };
  return {
    naming,
    add(ids, side, at = nextTo(ids.at(-1), side)) {
      const [dependencies, dependents] = side === 'downstream' ? [ids, []] : [[], ids];
      setNaming({ at, placement: { dependencies, dependents } });
    },
    insertOn({ from, to }) {
      const route = layout.edges.find((edge) => edge.from === from && edge.to === to);
      if (route) setNaming({ at: drawEdge(layout, route).middle, placement: { on: { from, to } } });
    },
    rename(id) {
      const at = layout.centres.get(id);
      if (at) setNaming({ at, renamed: id });
    },
    close: () => setNaming(null),
  };
}
