import { setTimeout as sleep } from 'node:timers/promises';
import type { TerminalSize } from './pty/pty';
import type { Screen } from './screen/screen';
import { CSI, withoutQueries } from './screen/sequences';

const MAX_BACKLOG = 256 * 1024;
/** An editor takes data faster than it can draw it, so speed alone also counts as falling behind. */
const MAX_PER_SECOND = 1024 * 1024;
const FRAME_MS = 100;
/** With less output than this between two frames, a flood is over. */
const CALM_FRAME = 16 * 1024;
const CLEAR_HISTORY = `${CSI}3J`;
const CROPPED_NOTE = 'Sized for another window. Click or type to use it here.';
/** Whether or not the program wants them, these tell when a person comes to the viewer. */
const REPORT_FOCUS_AND_CLICKS = `${CSI}?1000;1004;1006h`;

export interface TerminalViewer {
  columns: number;
  rows: number;
  /** Whether it was opened without a person asking for it. */
  background?: boolean;
  /** Resolves when the viewer has taken the data. */
  write(data: string): Promise<void>;
  ended(): void;
}

/**
 * Sends one viewer the screen and then the output. It gets only frames while it cannot keep up, or
 * has another size than the screen, at which the output would be garbled.
 */
export class ViewerFeed {
  /** The viewer's own. */
  size: TerminalSize;
  readonly #viewer: TerminalViewer;
  readonly #screen: Screen;
  /** Null while the viewer is due a repaint instead. */
  #backlog: string | null = '';
  /** The amount of output since `#countedSince`. */
  #count = 0;
  #countedSince = performance.now();
  #state: 'open' | 'ending' | 'gone' = 'open';
  #isSending = false;

  constructor(viewer: TerminalViewer, size: TerminalSize, screen: Screen) {
    this.size = size;
    this.#viewer = viewer;
    this.#screen = screen;
  }

  get fits(): boolean {
    const { columns, rows } = this.#screen.size;
    return this.size.columns === columns && this.size.rows === rows;
  }

  start(): void {
    this.#backlog = this.fits ? this.#screen.paint({ withHistory: true }) : this.#croppedFrame();
    void this.#send();
  }

  push(output: string): void {
    if (this.#backlog !== null && performance.now() - this.#countedSince > 1000) this.#recount();
    this.#count += output.length;
    if (this.#backlog === null) return;
    const isBehind = this.#backlog.length > MAX_BACKLOG || this.#count > MAX_PER_SECOND;
    this.#backlog = isBehind || !this.fits ? null : this.#backlog + withoutQueries(output);
    void this.#send();
  }

  repaint(): void {
    this.#backlog = null;
    void this.#send();
  }

  /** Sends what is due, and then tells the viewer. It needs the screen no longer. */
  end(): void {
    if (this.#state !== 'open') return;
    if (this.fits) this.#backlog ??= this.#fullRepaint();
    else this.#backlog = this.#screen.paintCropped(this.size, null);
    this.#state = 'ending';
    void this.#send();
  }

  detach(): void {
    this.#state = 'gone';
  }

  async #send(): Promise<void> {
    if (this.#isSending) return;
    this.#isSending = true;
    try {
      while (this.#backlog !== '' && this.#state !== 'gone') {
        if (this.#backlog === null) {
          this.#recount();
          await sleep(FRAME_MS);
        }
        const data = this.#next();
        if (data !== '') await this.#viewer.write(data);
      }
    } catch {
      this.detach(); // Its connection has gone.
    }
    this.#isSending = false;
    if (this.#state !== 'ending') return;
    this.detach();
    this.#viewer.ended();
  }

  #next(): string {
    if (this.#state === 'gone') return '';
    if (this.#backlog === null && this.fits && this.#count > CALM_FRAME) {
      return this.#screen.paint({ withHistory: false });
    }
    const data = this.#backlog ?? (this.fits ? this.#fullRepaint() : this.#croppedFrame());
    this.#backlog = '';
    return data;
  }

  #fullRepaint(): string {
    // The history belongs to the normal screen, which the viewer may not be showing.
    return `${CSI}?1047l${CLEAR_HISTORY}${this.#screen.paint({ withHistory: true })}`;
  }

  #croppedFrame(): string {
    return this.#screen.paintCropped(this.size, CROPPED_NOTE) + REPORT_FOCUS_AND_CLICKS;
  }

  #recount(): void {
    this.#count = 0;
    this.#countedSince = performance.now();
  }
}
