import { useState } from 'react';
import type { Edge } from '../../src/workflow/edits/graph-edit';
import { drawEdge } from './edge-path';
import { axesOf, GAPS, middleOf, NODE, type Layout, type Point } from './layout/geometry';
import type { Side } from './model';
import type { Naming } from './name-box';

export interface NamingControls {
  naming: Naming | null;
  /** With no `ids` the new task stands alone. With no `at`, it is asked for next to them. */
  add: (ids: string[], side: Side, at?: Point) => void;
  insertOn: (edge: Edge) => void;
  rename: (id: string) => void;
  close: () => void;
}

/** Opens the name box at the spot that suits each gesture. */
export function useNaming(layout: Layout, enabled: boolean): NamingControls {
  const [naming, setNaming] = useState<Naming | null>(null);
  if (naming && !enabled) setNaming(null);
  const nextTo = (id: string | undefined, side: Side): Point => {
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
