import { useMemo, useState } from 'react';
import type { GraphNode } from '../../src/workflow/graph';
import { NOTHING, type Selection } from '../canvas/model';
import { useRemembered } from '../host';

export interface Selecting {
  /** Without what an edit or an undo has since removed. */
  selection: Selection;
  /** Tells one inspected thing from the next. It survives a rename, so the caret does too. */
  subject: string;
  select: (selection: Selection) => void;
  renamed: (from: string, to: string) => void;
}

export function useSelection(cards: ReadonlyMap<string, GraphNode>): Selecting {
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
