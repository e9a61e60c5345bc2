/**
 * Reading a text that differs little from one whose tree is known. The tasks that are the same are
 * cut out, the parser reads the short text that is left, and their nodes are put back. The task on
 * each side of a cut stays in, to show that the change does not reach further.
 */
import { MAX_EXPANDED_LENGTH, MAX_TASKS, MAX_VALUES } from '../limits';
import { fold } from '../spelling';
import {
  resolve,
  type List,
  type Scalar,
  type SyntaxFault,
  type SyntaxNode,
  type SyntaxResult,
  type SyntaxTree,
  type TextSpan,
  type ValueNode,
} from './tree';

export interface KnownTree {
  text: string;
  tree: SyntaxTree;
}

/** A run of tasks that is left out, with its span in the new text. */
interface Cut extends TextSpan {
  items: SyntaxNode[];
  itemStarts: number[];
  /** How far it has moved since the known text. */
  shift: number;
  /** The starts of the tasks before and after it, in the short text. */
  between: [number, number];
}

/** The lengths of what two texts have in common at their start and at their end. */
export function commonEnds(a: string, b: string): { head: number; tail: number } {
  const most = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  const fromEnd = (text: string, length: number): string =>
    text.slice(text.length - tail - length, text.length - tail);
  for (const step of [1024, 1]) {
    while (head + step <= most && a.slice(head, head + step) === b.slice(head, head + step))
      head += step;
  }
  for (const step of [1024, 1]) {
    while (head + tail + step <= most && fromEnd(a, step) === fromEnd(b, step)) tail += step;
  }
  return { head, tail };
}

/** What `read(text)` would give, or null if only that can tell. */
export function rereadTree(
  text: string,
  known: KnownTree,
  read: (text: string) => SyntaxResult,
): SyntaxResult | null {
  const cuts = cutsIn(text, known);
  if (cuts.length === 0) return null;
  const kept = cuts.map(({ start }, index) => text.slice(cuts[index - 1]?.end ?? 0, start));
  const short = read(kept.join('') + text.slice(cuts.at(-1)?.end));
  const restore = (offset: number): number =>
    cuts.reduce((at, { start, end }) => (at >= start ? at + end - start : at), offset);

  if ('faults' in short) {
    const changeEnd = text.length - commonEnds(known.text, text).tail;
    const nextCut = cuts.find(({ start }) => start > changeEnd);
    // The tasks that were cut out may have a part in any other. A quote or bracket may run into them.
    const isLocal = ({ code, start, end }: SyntaxFault): boolean =>
      code === 'syntax' &&
      !/["'[{]/.test(text.charAt(restore(start))) &&
      end < (nextCut?.between[0] ?? Infinity) &&
      cuts.every(({ between }) => end < between[0] || start > between[1]);
    if (!short.faults.every(isLocal)) return null;
    return {
      faults: short.faults.map((it) => ({ ...it, start: restore(it.start), end: restore(it.end) })),
    };
  }

  const shortList = taskListOf(short);
  // Aliases would not follow the tasks into the list.
  if (!short.root || !shortList || shortList.anchor !== undefined) return null;
  const copies = new Map<ValueNode, ValueNode>();
  const root = moved(short.root, restore, copies);
  const list = taskListOf({ root });
  if (!list) return null;
  for (const { items, itemStarts, shift, between } of cuts.toReversed()) {
    const index = shortList.itemStarts.indexOf(between[1]);
    if (shortList.itemStarts[index - 1] !== between[0]) return null;
    const move = (offset: number): number => offset + shift;
    const restored = shift === 0 ? items : items.map((item) => moved(item, move, copies));
    list.items.splice(index, 0, ...restored);
    list.itemStarts.splice(index, 0, ...itemStarts.map(move));
  }
  return list.items.length <= MAX_TASKS && isWithinLimits(root) ? { root } : null;
}

function cutsIn(text: string, known: KnownTree): Cut[] {
  const list = taskListOf(known.tree);
  if (!list) return [];
  const { items, itemStarts } = list;
  const { head, tail } = commonEnds(known.text, text);
  const cuts: Cut[] = [];
  let cutLength = 0;
  /** Cuts what it can from between two tasks, which are unchanged like all between them. */
  const cutBetween = (first: number, last: number, shift: number): void => {
    const startOf = (index: number): number => (itemStarts[index] ?? 0) + shift;
    for (let from = first + 1, to = from; from < last; from = to += 1) {
      while (to < last && standsAlone(items[to])) to++;
      if (to === from) continue;
      const [start, end] = [startOf(from), startOf(to)];
      cuts.push({
        start,
        end,
        shift,
        items: items.slice(from, to),
        itemStarts: itemStarts.slice(from, to),
        between: [startOf(from - 1) - cutLength, start - cutLength],
      });
      cutLength += end - start;
    }
  };
  cutBetween(0, items.findLastIndex(({ end }) => end < head) - 1, 0);
  const firstBelow = itemStarts.findIndex((start) => start > known.text.length - tail);
  if (firstBelow >= 0)
    cutBetween(firstBelow + 1, items.length - 1, text.length - known.text.length);
  return cuts;
}

/** None where any one task can decide which parser reads the others. */
function taskListOf({ root, isYamlInBraces }: SyntaxTree): List | null {
  const entries = root?.kind === 'mapping' && !isYamlInBraces ? root.entries : [];
  const list = entries.find(({ key }) => fold(key.text) === 'tasks')?.value;
  return list?.kind === 'list' ? list : null;
}

/** An anchor or an alias ties a node to the rest of the text. */
function standsAlone(node: SyntaxNode | undefined): boolean {
  if (!node || node.kind === 'alias' || node.anchor !== undefined) return false;
  if (node.kind === 'list') return node.items.every(standsAlone);
  return (
    node.kind === 'scalar' ||
    node.entries.every(({ key, value }) => standsAlone(key) && standsAlone(value))
  );
}

/** A copy at other offsets. `copies` has the copy of each node with an anchor, for its aliases. */
function moved(
  node: SyntaxNode,
  move: (offset: number) => number,
  copies: Map<ValueNode, ValueNode>,
): SyntaxNode {
  // Field by field, which is several times as fast as spreading.
  const start = move(node.start);
  const end = move(node.end);
  let copy: ValueNode;
  switch (node.kind) {
    case 'alias':
      return { kind: 'alias', target: copies.get(node.target) ?? node.target, start, end };
    case 'scalar':
      copy = { kind: 'scalar', text: node.text, style: node.style, start, end };
      break;
    case 'list': {
      const items = node.items.map((item) => moved(item, move, copies));
      copy = {
        kind: 'list',
        flow: node.flow,
        items,
        itemStarts: node.itemStarts.map(move),
        start,
        end,
      };
      break;
    }
    case 'mapping': {
      const entries = node.entries.map(({ key, value }) => ({
        key: moved(key, move, copies) as Scalar,
        value: moved(value, move, copies),
      }));
      copy = { kind: 'mapping', flow: node.flow, entries, start, end };
    }
  }
  if (node.anchor !== undefined) {
    copy.anchor = node.anchor;
    copies.set(node, copy);
  }
  return copy;
}

/** The parser has counted only the short text. */
function isWithinLimits(root: SyntaxNode): boolean {
  let [values, length] = [0, 0];
  const count = (written: SyntaxNode): void => {
    const node = resolve(written);
    values++;
    if (node.kind === 'scalar') length += node.text.length;
    else if (node.kind === 'list') node.items.forEach(count);
    else {
      for (const { key, value } of node.entries) {
        count(key);
        count(value);
      }
    }
  };
  count(root);
  return values <= MAX_VALUES && length <= MAX_EXPANDED_LENGTH;
}
