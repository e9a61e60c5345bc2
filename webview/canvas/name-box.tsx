import { useViewport } from '@xyflow/react';
import { useRef, useState, type ReactNode } from 'react';
import type { Edge, Placement } from '../../src/workflow/edits/graph-edit';
import { consume } from '../controls/keys';
import { Button, TextField } from '../controls/toolkit';
import { drawEdge } from './edge-path';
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
type NameRequest = { at: Point } & ({ placement: Placement } | { renamed: string });

/** `number` tells one request from the next, which may come while the box is still open. */
export type Naming = NameRequest & { number: number };

/** What the box takes up with a caption of two lines. */
const BOX_HEIGHT = 112;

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
  const field = useRef<HTMLElement>(null);
  // Closing moves the focus, and the blur that follows must not decide a second time.
  const closed = useRef(false);
  const name = text.trim();
  const unchanged = 'renamed' in naming && (text === initial || name === initial);
  const refusal = unchanged ? null : editing.nameError(name);
  const caption = captionOf(naming, editing);

  const close = (accepted: boolean): void => {
    if (closed.current) return;
    closed.current = true;
    onClose();
    if (!accepted) return;
    if ('placement' in naming) editing.add(name, naming.placement);
    else if (!unchanged) editing.rename(naming.renamed, name);
  };
  // A suggested or a refused name is neither taken nor dropped unasked, so the box stays.
  const leave = (): void => {
    if (!refusal && (text !== initial || 'renamed' in naming)) close(true);
  };
  const within = (middle: number, length: number, room: number): number =>
    Math.max(Math.min(middle - length / 2, room - length - 8), 8);

  return (
    <div
      className="name-box floating"
      style={{
        width: NODE.width,
        left: within(view.x + naming.at.x * view.zoom, NODE.width, size.width),
        top: within(view.y + naming.at.y * view.zoom, BOX_HEIGHT, size.height),
      }}
      // It outlasts the page's own loss of focus, as to a closing menu or another window.
      onBlur={({ currentTarget, relatedTarget }) => {
        if (document.hasFocus() && !currentTarget.contains(relatedTarget)) leave();
      }}
      onMouseDown={(event) => {
        if (event.target === field.current) return;
        event.preventDefault();
        field.current?.focus();
      }}
      onKeyDown={(event) => {
        const entered = event.key === 'Enter' && event.target === field.current;
        if (event.nativeEvent.isComposing || !(entered || event.key === 'Escape')) return;
        consume(event);
        if (!entered || !refusal) close(entered);
      }}
    >
      <TextField
        ref={field}
        label={caption}
        value={text}
        onChange={setText}
        onShortcut={leave}
        autoFocus
      />
      <p role="status" data-failed={refusal ? true : undefined}>
        {refusal ?? caption}
      </p>
      <div className="name-box-buttons">
        <Button disabled={refusal !== null} onClick={() => close(true)}>
          {'renamed' in naming ? 'Rename' : 'Add'}
        </Button>
        <Button secondary onClick={() => close(false)}>
          Cancel
        </Button>
      </div>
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
  const ask = (request: NameRequest): void =>
    setNaming({ ...request, number: (naming?.number ?? 0) + 1 });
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
      ask({ at, placement: { dependencies, dependents } });
    },
    insertOn({ from, to }) {
      const route = layout.edges.find((edge) => edge.from === from && edge.to === to);
      if (route) ask({ at: drawEdge(layout, route).middle, placement: { on: { from, to } } });
    },
    rename(id) {
      const at = layout.centres.get(id);
      if (at) ask({ at, renamed: id });
    },
    close: () => setNaming(null),
  };
}
