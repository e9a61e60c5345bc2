import type { HistoryStep } from './keys';

/** A text, with the place of the caret in it. */
interface TextState {
  text: string;
  caret: number;
}

/**
 * Undo and redo for one text box. The browser's own has one stack for the whole page, so it would
 * go on to change other boxes.
 */
export class TextHistory {
  #text: string;
  #stacks: { undo: string[]; redo: string[] } = { undo: [], redo: [] };
  #last: { inputType: string; caret: number } | null = null;

  constructor(text: string) {
    this.#text = text;
  }

  /** A text that came from elsewhere starts a new history. */
  follow(text: string): void {
    if (text === this.#text) return;
    this.#text = text;
    this.#stacks = { undo: [], redo: [] };
    this.#last = null;
  }

  /** A word, or a run of deletions, is one step. `inputType` is that of the input event. */
  record({ text, caret }: TextState, inputType: string): void {
    const last = this.#last;
    const extendsWord =
      caret === (last?.caret ?? 0) + 1 &&
      text.length === this.#text.length + 1 &&
      text[caret - 1] !== ' ';
    const continues =
      inputType === last?.inputType &&
      (inputType === 'insertText' ? extendsWord : /^delete|Composition/.test(inputType));
    if (!continues) this.#stacks.undo.push(this.#text);
    this.#stacks.redo = [];
    this.#last = { inputType, caret };
    this.#text = text;
  }

  get canRedo(): boolean {
    return this.#stacks.redo.length > 0;
  }

  /** Null if there is no such step. The caret goes to the end of what changed. */
  take(step: HistoryStep): TextState | null {
    const [before, text] = [this.#text, this.#stacks[step].pop()];
    if (text === undefined) return null;
    this.#stacks[step === 'undo' ? 'redo' : 'undo'].push(before);
    this.#last = null;
    this.#text = text;
    let caret = text.length;
    while (caret > 0 && text[caret - 1] === before[caret - 1 + before.length - text.length])
      caret--;
    return { text, caret };
  }
}
