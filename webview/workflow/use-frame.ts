import { useRef, type RefObject } from 'react';
import { flushSync } from 'react-dom';
import type { GraphNode } from '../../src/workflow/graph';
import type { CanvasHandle } from '../canvas/canvas';
import { NOTHING, only, type Selection } from '../canvas/model';
import { useRemembered } from '../host';
import { useSelection, type Selecting } from './use-selection';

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
