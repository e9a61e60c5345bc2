import type { CanvasNode } from './model';

const plain = (text: string): string => text.normalize('NFKC').toLowerCase();

/** The nodes whose id and title hold every word, in any order. One with that very id comes first. */
export function matchesOf(
  nodes: readonly Pick<CanvasNode, 'id' | 'title'>[],
  query: string,
): string[] {
  const wanted = plain(query).trim();
  if (wanted === '') return [];
  const words = wanted.split(/\s+/);
  // The board writes an id as #12.
  const isNamed = (id: string): number => Number([id, `#${id}`].map(plain).includes(wanted));
  return nodes
    .filter(({ id, title }) => {
      const text = plain(`#${id} ${title}`);
      return words.every((word) => text.includes(word));
    })
    .map(({ id }) => id)
    .sort((a, b) => isNamed(b) - isNamed(a));
}
