/** A task sees only its upstream's files. These warnings catch a workflow that forgets it. */
import { topologicalOrder, type GraphNode } from './graph';
import { MentionFinder, treeOf, type Mention } from './mentions';
import { repositoryPath } from './paths';
import type { Report } from './report';
import { quote } from './spelling';
import { MAX_FIXES } from './suggestions';
import type { Scalar, TextSpan } from './syntax/tree';
import { scalarOf, scalarsOf, spanWithin, type WrittenTask } from './written-tasks';

export interface Prompt {
  task: string;
  text: string;
  /** Where in the workflow file to mark a mention. */
  locate(mention: Pick<Mention, 'typed' | 'index'>): TextSpan;
}

export function inlinePrompts(tasks: WrittenTask[], source: string): Prompt[] {
  return tasks.flatMap(({ id, reading }): Prompt[] => {
    const node = scalarOf(reading, 'prompt');
    return node ? [{ task: id, ...located(node, source) }] : [];
  });
}

/** A text of the workflow file, with the way to mark a part of it. */
export function located(node: Scalar, source: string): Omit<Prompt, 'task'> {
  return { text: node.text, locate: ({ typed, index }) => spanWithin(node, typed, index, source) };
}

export class HandOffs {
  readonly #tasks: WrittenTask[];
  readonly #report: Report;
  /** For each output: the tasks that list it, and where. */
  readonly #producers = new Map<string, Map<string, TextSpan>>();
  #ancestry: Ancestry | undefined;

  constructor(tasks: WrittenTask[], report: Report) {
    this.#tasks = tasks;
    this.#report = report;
    for (const { id, reading } of tasks) {
      for (const node of scalarsOf(reading, 'outputs')) {
        const path = repositoryPath(node.text);
        if (path === null) continue;
        this.#producers.set(
          path,
          (this.#producers.get(path) ?? new Map<string, TextSpan>()).set(id, node),
        );
      }
    }
  }

  warnOfOverlaps(): void {
    for (const [path, producers] of this.#producers) {
      if (producers.size < 2) continue;
      // If each is upstream of the next in a topological order, then all are ordered.
      const ordered = [...producers].sort(([a], [b]) => this.#order.rank(a) - this.#order.rank(b));
      for (const [index, [task, span]] of ordered.entries()) {
        const other = ordered[index - 1]?.[0];
        if (other === undefined || this.#order.isUpstream(other, task)) continue;
        const message = `Tasks ${quote(other)} and ${quote(task)} both output ${quote(path)} with no order between them, so they may conflict. Make one depend on the other, or give each its own file.`;
        this.#report.warn(span, 'overlapping-outputs', message, {
          task,
          fix: { dependOn: other },
          possibleFixes: [{ neededBy: other }],
        });
      }
    }
  }

  warnOfMissingDependencies(prompts: Prompt[]): void {
    if (this.#producers.size === 0) return;
    const finder = new MentionFinder(treeOf(this.#producers.keys()));
    for (const prompt of prompts) {
      const { task } = prompt;
      for (const mention of finder.find(prompt.text)) {
        const lists = this.#producersOf(mention.path);
        if (lists.some((list) => list.has(task)) || this.#comesFromUpstream(mention.path, task))
          continue;
        const producers = lists.flatMap((list) => [...list.keys()]);
        const [addable, ...others] = new Set(
          producers.filter((id) => !this.#order.isUpstream(task, id)),
        );
        const producer = addable ?? producers[0];
        if (producer === undefined) continue;
        const remedy =
          addable === undefined
            ? 'That task runs later; reword the prompt if this one is meant to read the file.'
            : `Add ${quote(addable)} to its dependencies.`;
        const message = `Task ${quote(task)} will not see ${quote(mention.path)}: it is an output of ${quote(producer)}, which is not upstream of it. ${remedy}`;
        this.#report.warn(prompt.locate(mention), 'missing-dependency', message, {
          task,
          fix: addable === undefined ? undefined : { dependOn: addable },
          possibleFixes: others.slice(0, MAX_FIXES - 1).map((dependOn) => ({ dependOn })),
        });
      }
    }
  }

  /** `uncommitted` holds the files whose content in the checkout is not in the base commit. */
  warnOfUncommittedInputs(
    prompts: Prompt[],
    finder: MentionFinder,
    uncommitted: Set<string>,
  ): void {
    for (const prompt of prompts) {
      const { task } = prompt;
      for (const mention of finder.find(prompt.text)) {
        if (!uncommitted.has(mention.path) || this.#comesFromUpstream(mention.path, task)) continue;
        const message = `Task ${quote(task)} will not see ${quote(mention.path)} as it is in your checkout, because that content is not in the base commit. Commit it, or list it under workspace.copy if git ignores it.`;
        this.#report.warn(prompt.locate(mention), 'uncommitted-input', message, { task });
      }
    }
  }

  isUpstream(task: string, of: string): boolean {
    return this.#order.isUpstream(task, of);
  }

  get #order(): Ancestry {
    return (this.#ancestry ??= new Ancestry(this.#tasks));
  }

  #comesFromUpstream(path: string, task: string): boolean {
    for (const list of this.#producersOf(path)) {
      for (const id of list.keys()) if (this.#order.isUpstream(id, task)) return true;
    }
    return false;
  }

  /** Those that list the path itself, then those that list a folder above it. */
  #producersOf(path: string): Map<string, TextSpan>[] {
    const lists: Map<string, TextSpan>[] = [];
    for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1)) {
      const list = this.#producers.get(path.slice(0, end));
      if (list) lists.push(list);
    }
    return lists;
  }
}

/** Answers "is this upstream of that?" in constant time, from one bit per pair of nodes. */
class Ancestry {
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
