import { createContext, use, type RefObject } from 'react';
import type { GraphSetup } from '../../../src/protocol/graph-messages';
import type { PartialWorkflow } from '../../../src/workflow/partial-workflow';
import type { CanvasHandle } from '../../canvas/canvas';
import type { Editing } from '../../canvas/model';
import type { Card } from '../cards';
import type { SendEdit } from '../editing';

/** What every part of the inspector reads and calls. */
export interface Inspection {
  setup: GraphSetup;
  partial: PartialWorkflow;
  cards: ReadonlyMap<string, Card>;
  /** Null while the text is broken. */
  editing: Editing | null;
  send: SendEdit;
  /** Whether the text has taken every edit that was sent. */
  settled: boolean;
  /** The field that Enter on the canvas leads to. */
  mainField: RefObject<HTMLElement | null>;
  canvas: RefObject<CanvasHandle | null>;
  goTo: (id: string) => void;
}

export const InspectionContext = createContext<Inspection | null>(null);

export function useInspection(): Inspection {
  const inspection = use(InspectionContext);
  if (!inspection) throw new Error('This component must be inside the Inspector.');
  return inspection;
}
