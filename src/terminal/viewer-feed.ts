import { setTimeout as sleep } from 'node:timers/promises';
import type { Screen } from './screen/screen';
import { CSI, withoutQueries } from './screen/sequences';

const MAX_BACKLOG = 256 * 1024;
/** An editor takes data faster than it can draw it, so speed alone also counts as falling behind. */
const MAX_PER_SECOND = 1024 * 1024;
const FRAME_MS = 100;
/** With less output than this between two frames, a flood is over. */
const CALM_FRAME = 16 * 1024;
const CLEAR_HISTORY = `${CSI}3J`;

export interface Viewer {
  columns: number;
  rows: number;
  /** Resolves when the viewer has taken the data. */
  write(data: string): Promise<void>;
  ended(): void;
}

/** Sends one viewer the screen and then the output, or only frames while it cannot keep up. */
export class ViewerFeed {
  readonly #viewer: Viewer;
  readonly #screen: Screen;
  /** Null while the viewer is due a repaint instead. */
  #backlog: string | null;
  /** The amount of output since `#countedSince`. */
  #count = 0;
  #countedSince = performance.now();
  #state: 'open' | 'ending' | 'gone' = 'open';
  #isSending = false;

  constructor(viewer: Viewer, screen: Screen) {
    this.#viewer = viewer;
    this.#screen = screen;
    this.#backlog = screen.paint({ withHistory: true });
    void this.#send();
  }

  push(output: string): void {
    if (this.#backlog !== null && performance.now() - this.#countedSince > 1000) this.#recount();
    this.#count += output.length;
    if (this.#backlog === null) return;
    const isBehind = this.#backlog.length > MAX_BACKLOG || this.#count > MAX_PER_SECOND;
    this.#backlog = isBehind ? null : this.#backlog + withoutQueries(output);
    void this.#send();
  }

  repaint(): void {
    this.#backlog = null;
    void this.#send();
  }

  /** Sends what is due, and then tells the viewer. It needs the screen no longer. */
  end(): void {
    if (this.#state !== 'open') return;
    this.#backlog ??= this.#fullRepaint();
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
    if (this.#backlog === null && this.#count > CALM_FRAME) {
      return this.#screen.paint({ withHistory: false });
    }
    const data = this.#backlog ?? this.#fullRepaint();
    this.#backlog = '';
    return data;
  }

  #fullRepaint(): string {
    // The history belongs to the normal screen, which the viewer may not be showing.
    return `${CSI}?1047l${CLEAR_HISTORY}${this.#screen.paint({ withHistory: true })}`;
  }

  #recount(): void {
    this.#count = 0;
    this.#countedSince = performance.now();
  }
}
