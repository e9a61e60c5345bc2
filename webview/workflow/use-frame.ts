import { useMemo, useRef, useState, type RefObject } from 'react';
import { flushSync } from 'react-dom';
import type { GraphNode } from '../../src/workflow/graph';
import type { CanvasHandle } from '../canvas/canvas';
import { NOTHING, only, type Selection } from '../canvas/model';
import { useRemembered } from '../host';

/** In a narrower editor the inspector lies under the canvas, and starts closed. See editor.css. */
const WIDE = 700;

/** Where the person is in the editor, and the ways to take them elsewhere. */
export interface Frame extends Selecting {
  canvas: RefObject<CanvasHandle | null>;
  /** The field that Enter on the canvas leads to. */
  mainField: RefObject<HTMLElement | null>;
  /** The last selected task. */
  current: string | undefined;
  inspecting: boolean;
  setInspecting: (inspecting: boolean) => void;
  /** Selects, and brings into view. */
  show: (selection: Selection) => void;
  /** Shows the next of these tasks. */
  visit: (ids: string[]) => void;
  /** Moves the focus to the main field. */
  inspect: () => void;
}

export function useFrame(tasks: ReadonlyMap<string, GraphNode>): Frame {
  const canvas = useRef<CanvasHandle>(null);
  const mainField = useRef<HTMLElement>(null);
  const [inspecting, setInspecting] = useRemembered('inspecting', innerWidth >= WIDE);
  const selecting = useSelection(tasks);
  const current = selecting.selection.nodes.at(-1);
  const show = (next: Selection): void => {
    selecting.select(next);
    for (const id of next.nodes.slice(-1)) canvas.current?.reveal(id);
  };
  return {
    ...selecting,
    canvas,
    mainField,
    current,
    inspecting,
    setInspecting,
    show,
    visit(ids) {
      const next = ids[(ids.indexOf(current ?? '') + 1) % ids.length];
      show(next === undefined ? NOTHING : only(next));
    },
    inspect() {
      // Renders first, so that the very next key already lands in the field.
      flushSync(() => setInspecting(true));
      mainField.current?.focus();
    },
  };
}

interface Selecting {
  /** Without what an edit or an undo has since removed. */
  selection: Selection;
  /** Tells one inspected thing from the next. It survives a rename, so the caret does too. */
  subject: string;
  select: (selection: Selection) => void;
  renamed: (from: string, to: string) => void;
}

function useSelection(cards: ReadonlyMap<string, GraphNode>): Selecting {
  const [wanted, select] = useRemembered('selection', NOTHING);
  const [alias, setAlias] = useState<{ id: string; subject: string } | null>(null);
  const selection = useMemo(
    () => ({
      nodes: wanted.nodes.filter((id) => cards.has(id)),
      edges: wanted.edges.filter(
        ({ from, to }) => cards.has(from) && cards.get(to)?.dependencies.includes(from),
      ),
    }),
    [wanted, cards],
  );
  const subjectOf = (id = ''): string => (alias?.id === id ? alias.subject : id);
  return {
    selection,
    subject: subjectOf(selection.nodes.at(-1)),
    select(next) {
      setAlias(null);
      select(next);
    },
    renamed(from, to) {
      setAlias({ id: to, subject: subjectOf(from) });
      select({ ...wanted, nodes: wanted.nodes.map((id) => (id === from ? to : id)) });
    },
  };
}
