import { keysIn, PASTE_END, PASTE_START } from '../../terminal/keys';

/** For this long after a key, the person is taken to be still at the keyboard. */
export const TYPING_PAUSE_MS = 3000;
/** Enter does not send these: it continues the line, or completes the name of a file. */
const UNFINISHED = /(?:\\|(?:^|\s)@\S*)$/;

/** `erased`: there is no text now, but there was a moment ago, and more may follow. */
export type Typing = 'unsent' | 'erased' | null;

/**
 * What a person has typed to an agent and not sent. No agent records that, so it is followed from
 * the keys, as if the cursor stayed at the end.
 */
export class Draft {
  #text = '';
  #isPasting = false;
  #editedAt = -Infinity;

  add(input: string, now: number): void {
    if (this.read(now) === null) this.#text = '';
    for (const key of keysIn(input)) {
      if (key === PASTE_START || key === PASTE_END) {
        this.#isPasting = key === PASTE_START;
      } else if (key === '\r' && !this.#isPasting && !UNFINISHED.test(this.#text)) {
        [this.#text, this.#editedAt] = ['', -Infinity];
      } else {
        const text = this.#isPasting ? this.#text + key : edited(this.#text, key);
        if (text.trim() !== this.#text.trim()) this.#editedAt = now;
        this.#text = text;
      }
    }
  }

  /** Such keys are answers. But Claude Code has a person erase their text before they can answer. */
  addInDialog(input: string): void {
    for (const key of keysIn(input)) {
      const text = edited(this.#text, key);
      if (text.length < this.#text.length) this.#text = text;
    }
  }

  /** A dialog is known a little after it opens, so the latest key may have been its answer. */
  noteDialog(): void {
    this.#editedAt = -Infinity;
  }

  read(now: number): Typing {
    const { length } = this.#text.trim();
    // A lone key that nothing follows was a slip, or a shortcut such as the `q` that ends a pager.
    if (now - this.#editedAt >= TYPING_PAUSE_MS) return length > 1 ? 'unsent' : null;
    return length > 0 ? 'unsent' : 'erased';
  }
}

function edited(text: string, key: string): string {
  switch (key) {
    case '\x7f':
    case '\b':
      return text.replace(/.$/su, '');
    case '\x17': // Ctrl+W
    case '\x1b\x7f': // Alt+Backspace
      return text.trimEnd().replace(/(?<!\S)\S+$/, '');
    case '\x15': // Ctrl+U
      return text.slice(0, text.lastIndexOf('\n') + 1);
    case '\x03': // Ctrl+C
      return '';
    case '\r':
    case '\n':
    case '\x1b\r':
      return `${text}\n`;
    default:
      return /^\p{Cc}/u.test(key) ? text : text + key;
  }
}
