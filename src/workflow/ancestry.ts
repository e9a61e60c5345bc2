import { topologicalOrder, type GraphNode } from './graph';

/** Answers "is this upstream of that?" in constant time, from one bit per pair of nodes. */
export class Ancestry {
  readonly #nodes = new Map<string, { rank: number; upstream: Uint32Array }>();

  constructor(nodes: readonly GraphNode[]) {
    for (const [rank, { id, dependencies }] of topologicalOrder(nodes).entries()) {
      const upstream = new Uint32Array((rank >> 5) + 1);
      const add = (word: number, bits: number): void => {
        upstream[word] = (upstream[word] ?? 0) | bits;
      };
      for (const dependency of dependencies) {
        const parent = this.#nodes.get(dependency);
        if (!parent) continue;
        parent.upstream.forEach((bits, word) => add(word, bits));
        add(parent.rank >> 5, 1 << (parent.rank & 31));
      }
      this.#nodes.set(id, { rank, upstream });
    }
  }

  /** The place of a node in a topological order. */
  rank(id: string): number {
    return this.#nodes.get(id)?.rank ?? -1;
  }

  isUpstream(id: string, of: string): boolean {
    const rank = this.rank(id);
    return ((this.#nodes.get(of)?.upstream[rank >> 5] ?? 0) & (1 << (rank & 31))) !== 0;
  }
}
