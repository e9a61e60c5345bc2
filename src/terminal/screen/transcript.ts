import type { IBuffer, Terminal } from '@xterm/headless';
import { internalsOf } from './internals';

const ALTERNATE_SCREEN_MODES = [47, 1047, 1049];

/**
 * Reads plain text off a screen. A row is final once it scrolls off the top, or its screen is
 * cleared or left. Until then a program may redraw it, and only its last form counts.
 */
export class ScreenTranscript {
  readonly #xterm: Terminal;
  readonly #normal: IBuffer;
  #final: string[] = [];
  /** The top rows of the screen that were taken already. One that is redrawn is new again. */
  #taken: string[] = [];
  /** For a program that wipes the alternate screen before leaving it. */
  #lastFrame = '';
  #lastCleared = new Set<string>();

  constructor(xterm: Terminal) {
    this.#xterm = xterm;
    this.#normal = xterm.buffer.normal;
    const { parser } = xterm;
    const before = (action: () => void, applies: boolean): false => {
      if (applies) action();
      return false;
    };
    xterm.onScroll(() => this.#scrolled());
    parser.registerCsiHandler({ final: 'J' }, ([part]) => before(() => this.#clear(), part === 2));
    parser.registerEscHandler({ final: 'c' }, () => {
      if (this.#isAlternate) this.finishScreen();
      return before(() => this.#clear(), !this.#isAlternate);
    });
    for (const final of ['h', 'l']) {
      parser.registerCsiHandler({ prefix: '?', final }, (modes) => {
        const switches = ALTERNATE_SCREEN_MODES.some((mode) => modes.includes(mode));
        return before(() => this.finishScreen(), switches && this.#isAlternate === (final === 'l'));
      });
    }
  }

  /** The text that became final since the last call. */
  take(): string {
    return this.#final.splice(0).join('');
  }

  /** The text on the screen that is not final yet. */
  draft(): string {
    if (!this.#isAlternate) return this.#newRows(usedRows(this.#normal, this.#xterm.rows));
    const { alternate } = this.#xterm.buffer;
    const frame = rowsOf(alternate, 0, usedRows(alternate, this.#xterm.rows)).join('');
    if (frame !== '') this.#lastFrame = frame.replace(/^\n+/, '').replace(/\n{3,}/g, '\n\n');
    return this.#lastFrame;
  }

  /** The start of the draft that the cursor has passed, which a plain command never changes. */
  passedDraft(): string {
    return this.#isAlternate ? '' : this.#newRows(this.#normal.cursorY);
  }

  /** Makes the draft final. */
  finishScreen(): void {
    this.#final.push(this.draft());
    this.#lastFrame = '';
    if (!this.#isAlternate)
      this.#taken = this.#screenRows(usedRows(this.#normal, this.#xterm.rows));
  }

  /** Keeps its place while `resize` wraps lines anew and moves rows into or out of the scrollback. */
  across(resize: () => void): void {
    const normal = this.#normal;
    const cursorRow = (): number => normal.baseY + normal.cursorY;
    const startsLine = (row: number): boolean => !normal.getLine(row)?.isWrapped;
    const takenEnd = normal.baseY + this.#stillTaken(this.#screenRows(this.#taken.length));
    // The place is kept as a number of whole lines above the cursor, so a half-taken line goes now.
    let next = takenEnd;
    while (next < cursorRow() && !startsLine(next)) next++;
    this.#final.push(...rowsOf(normal, takenEnd, next));
    const rowsBelow = Math.max(next - cursorRow(), 0);
    let linesAbove = 0;
    for (let row = next; row < cursorRow(); row++) if (startsLine(row)) linesAbove++;
    resize();
    next = cursorRow() + rowsBelow;
    while (linesAbove > 0 && next > 0) if (startsLine(--next)) linesAbove--;
    this.#final.push(...rowsOf(normal, next, normal.baseY));
    this.#taken = rowsOf(normal, normal.baseY, next);
  }

  get #isAlternate(): boolean {
    const { buffers } = internalsOf(this.#xterm);
    return buffers.active !== buffers.normal;
  }

  #scrolled(): void {
    const { baseY } = this.#normal;
    if (this.#isAlternate || baseY === 0) return;
    if (internalsOf(this.#xterm).buffers.normal.scrollTop > 0) return;
    const row = rowOf(this.#normal, baseY - 1);
    if (row === this.#taken.shift()) return;
    this.#taken.length = 0;
    this.#final.push(row);
  }

  /** A cleared screen is kept, unless it mostly repeats the one before: then it is a redraw. */
  #clear(): void {
    const draft = this.draft();
    if (this.#isAlternate) return;
    const lines = new Set(draft.split('\n').filter(Boolean));
    const repeated = [...lines].filter((line) => this.#lastCleared.has(line));
    if (repeated.length * 2 <= lines.size) this.#final.push(draft);
    this.#lastCleared = lines;
    this.#taken = [];
  }

  #newRows(count: number): string {
    const rows = this.#screenRows(count);
    return rows.slice(this.#stillTaken(rows)).join('');
  }

  #stillTaken(rows: string[]): number {
    const firstNew = rows.findIndex((row, index) => row !== this.#taken[index]);
    return firstNew === -1 ? rows.length : firstNew;
  }

  #screenRows(count: number): string[] {
    return rowsOf(this.#normal, this.#normal.baseY, this.#normal.baseY + count);
  }
}

/** How many rows of the screen there are down to the last that shows anything. */
export function usedRows(buffer: IBuffer, rows: number): number {
  let count = rows;
  while (count > 0 && rowOf(buffer, buffer.baseY + count - 1) === '\n') count--;
  return count;
}

function rowsOf(buffer: IBuffer, from: number, to: number): string[] {
  return Array.from({ length: to - from }, (_, index) => rowOf(buffer, from + index));
}

/** A row ends in a line break unless its line goes on in the next. */
function rowOf(buffer: IBuffer, index: number): string {
  const text = buffer.getLine(index)?.translateToString(true) ?? '';
  const goesOn = text !== '' && index + 1 < buffer.length && buffer.getLine(index + 1)?.isWrapped;
  return goesOn ? text : `${text.trimEnd()}\n`;
}
