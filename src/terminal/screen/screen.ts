import { Unicode11Addon } from '@xterm/addon-unicode11';
import { Terminal } from '@xterm/headless';
import type { TerminalSize } from '../pty/pty';
import { internalsOf } from './internals';
import { ScreenModes, RESET_MODES } from './modes';
import { LEAVE_ALTERNATE, moveTo, paint, paintCropped } from './paint';
import { CSI, ESC, FOCUS_REPORT, MOUSE_REPORT } from './sequences';
import { ScreenTranscript, usedRows } from './transcript';

export const FULL_SCROLLBACK = 1000;

/** The screen that a task's processes draw on, whether or not anyone is looking. */
export class Screen {
  readonly transcript: ScreenTranscript;
  readonly #xterm: Terminal;
  readonly #modes: ScreenModes;

  /**
   * `answer` gets the replies to a program's queries. Colours go unanswered, as on many terminals:
   * they are each viewer's own, and a guess would make a program unreadable in the other theme.
   */
  constructor(answer: (reply: string) => void, scrollback = FULL_SCROLLBACK) {
    const xterm = (this.#xterm = new Terminal({
      cols: 120,
      rows: 36,
      scrollback,
      allowProposedApi: true,
      logLevel: 'off',
      windowOptions: { getWinSizeChars: true },
    }));
    this.#modes = new ScreenModes(xterm);
    xterm.loadAddon(new Unicode11Addon());
    xterm.unicode.activeVersion = '11';
    this.transcript = new ScreenTranscript(xterm);
    xterm.onData(answer);
    xterm.parser.registerCsiHandler({ prefix: '?', final: 'u' }, () => {
      answer(`${CSI}?${this.#modes.keyboardFlags}u`);
      return true;
    });
    xterm.parser.registerCsiHandler({ prefix: '>', final: 'q' }, () => {
      answer(`${ESC}P>|Plait${ESC}\\`);
      return true;
    });
  }

  get size(): TerminalSize {
    return { columns: this.#xterm.cols, rows: this.#xterm.rows };
  }

  /** Takes effect at once, so the screen is never behind what viewers were sent. */
  write(data: string): void {
    if (data !== '') internalsOf(this.#xterm).writeSync(data);
  }

  /** A viewer goes on reporting for a moment after it was told to stop, and that would be echoed. */
  withoutLateReports(input: string): string {
    const { mouseTrackingMode, sendFocusMode } = this.#xterm.modes;
    const rest = mouseTrackingMode === 'none' ? input.replace(MOUSE_REPORT, '') : input;
    return sendFocusMode ? rest : rest.replace(FOCUS_REPORT, '');
  }

  resize({ columns, rows }: TerminalSize): void {
    this.transcript.across(() => this.#xterm.resize(columns, rows));
  }

  paint({ withHistory }: { withHistory: boolean }): string {
    return paint(this.#xterm, this.#modes, withHistory);
  }

  paintCropped(size: TerminalSize, note: string | null): string {
    return paintCropped(this.#xterm, this.#modes, size, note);
  }

  /** What undoes all that a process may have left set. */
  resetModes(): string {
    const isAlternate = this.#xterm.buffer.active.type === 'alternate';
    const title = this.#modes.title && `${ESC}]2;\x07`;
    return (isAlternate ? LEAVE_ALTERNATE : '') + RESET_MODES + title;
  }

  /** What moves the cursor to the start of an empty row below all text. */
  freshRow(): string {
    const buffer = this.#xterm.buffer.active;
    const used = usedRows(buffer, this.#xterm.rows);
    return buffer.cursorY >= used ? '\r' : `${moveTo(0, used - 1)}\n`;
  }
}
