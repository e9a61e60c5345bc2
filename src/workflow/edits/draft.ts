import { parseWorkflow, type WrittenWorkflow } from '../parse';
import type { PartialWorkflow } from '../partial-workflow';
import { quote } from '../spelling';
import type { Mapping, TextSpan } from '../syntax/tree';
import type { WrittenTask } from '../written-tasks';
import { findComments } from './comments';
import type { StyledText } from './members';
import {
  applySplices,
  inOrder,
  keptAfter,
  splicesBetween,
  type Kept,
  type Splice,
} from './splices';

export type Format = 'yaml' | 'json';

/** An edit that cannot be made. The message says why, for people. */
export class Refusal extends Error {}

/** The text would not say what the edit means. */
export class UnsafeEdit extends Refusal {
  constructor() {
    super('This change cannot be made here without changing something else. Make it in the text.');
  }
}

/** Far more than any value takes; only one that cannot be written gets here. */
const MAX_STEPS = 12;

interface ParsedText {
  written: WrittenWorkflow;
  partial: PartialWorkflow;
  tasks: Map<string, WrittenTask>;
  comments: TextSpan[];
}

/** A text that is changed in steps, and read again after each. */
export class TextDraft {
  readonly #original: string;
  readonly #lineBreak: string;
  readonly #json: boolean;
  readonly #step: string;
  #text: string;
  #kept: Kept[];
  #parsed: ParsedText;

  /** The text has no byte order mark. */
  constructor(text: string, format: Format) {
    this.#original = this.#text = text;
    this.#kept = [{ start: 0, end: text.length, origin: 0 }];
    this.#parsed = read(text) ?? this.refuse('The text has an error. Correct it first.');
    const { root } = this.written;
    const firstKey = root?.entries[0]?.key;
    this.#json =
      root?.flow !== false && (firstKey ? firstKey.style === 'double' : format === 'json');
    this.#lineBreak = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
    const step = this.#json ? /^[ \t]+(?=")/m : /(?<=^\w+:\r?\n) {2,}(?=[\w-])/m;
    this.#step = step.exec(text)?.[0] ?? '  ';
  }

  get written(): WrittenWorkflow {
    return this.#parsed.written;
  }

  get partial(): PartialWorkflow {
    return this.#parsed.partial;
  }

  get page(): StyledText {
    const { written, comments } = this.#parsed;
    return { text: written.text, comments, json: this.#json, step: this.#step };
  }

  /** All steps so far, as one edit of the original. */
  get splices(): Splice[] {
    return splicesBetween(this.#original, this.#text, this.#kept);
  }

  has(id: string): boolean {
    return this.#parsed.tasks.has(id);
  }

  task(id: string): WrittenTask & { node: Mapping } {
    const task = this.#parsed.tasks.get(id);
    const node = task?.reading.node;
    if (!task || node?.kind !== 'mapping') this.refuse(`There is no task ${quote(id)} any more.`);
    return { ...task, node };
  }

  /** The key that the file's tasks use for a field, such as `needs`. */
  spellingOf(key: string): string {
    const user = this.written.tasks.find(({ reading }) => reading.fields?.has(key));
    const typed = user?.reading.fields?.get(key)?.key?.text;
    // A review that is spelled `autoAccepted` takes other values.
    return typed === undefined || key === 'review' ? key : typed;
  }

  apply(splices: Splice[]): void {
    if (splices.length === 0) return;
    const ordered = inOrder(splices).map((splice) => ({
      ...splice,
      text: splice.text.replace(/\r?\n/g, this.#lineBreak),
    }));
    this.#text = applySplices(this.#text, ordered);
    this.#kept = keptAfter(this.#kept, ordered);
    const parsed = read(this.#text);
    if (!parsed) throw new UnsafeEdit();
    this.#parsed = parsed;
  }

  /** Takes steps until there is none left. */
  settle(nextStep: () => Splice[]): void {
    for (let steps = 0; steps < MAX_STEPS; steps++) {
      const splices = nextStep();
      if (splices.length === 0) return;
      this.apply(splices);
    }
    throw new UnsafeEdit();
  }

  refuse(reason: string): never {
    throw new Refusal(reason);
  }
}

function read(text: string): ParsedText | null {
  const { written, partial } = parseWorkflow(text);
  if (!written || !partial) return null;
  const tasks = new Map(written.tasks.map((task) => [task.id, task]));
  return { written, partial, tasks, comments: findComments(written.text, written.root) };
}
