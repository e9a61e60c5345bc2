import { createContext, use, type ReactNode } from 'react';
import type { Edge } from '../../src/workflow/edits/graph-edit';
import type { Emphasis } from './emphasis';
import type { Layout } from './layout/geometry';
import type { CanvasNode, Editing, Side } from './model';

/**
 * What the parts of the canvas draw from. React Flow itself is given only positions, so a change of
 * state or selection costs it nothing.
 */
export interface Scene {
  layout: Layout;
  nodes: ReadonlyMap<string, CanvasNode>;
  emphasis: Emphasis;
  editing: Editing | null;
  /** The key of the selected edge, if nothing else is selected. */
  soleEdge: string | null;
  renderNode: (id: string) => ReactNode;
  addBeside: (id: string, side: Side) => void;
  insertOn: (edge: Edge) => void;
}

export const SceneContext = createContext<Scene | null>(null);

export function useScene(): Scene {
  const scene = use(SceneContext);
  if (!scene) throw new Error('This component must be inside a Canvas.');
  return scene;
}

/** The id of a node's element. React Flow puts it into CSS selectors unescaped. */
export function elementIdOf(id: string): string {
  return `node-${id.replace(/[^a-z0-9-]/gi, (unit) => `_${unit.charCodeAt(0)}_`)}`;
}
