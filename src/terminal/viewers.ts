import { setTimeout as sleep } from 'node:timers/promises';
import type { TerminalSize } from './pty/pty';
import type { Screen } from './screen/screen';
import { CSI, typedPart, withoutQueries } from './screen/sequences';

/** The screen's memory grows with its size, which comes from outside. */
const MAX_SIDE = 1000;

export interface ViewerHandle {
  input(data: string): void;
  resize(columns: number, rows: number): void;
  detach(): void;
}

/** What viewers act on. */
interface ViewerControls {
  input(data: string, typed: string): void;
  resize(size: TerminalSize): void;
}

/** The viewers of one screen. The one that last attached, typed or resized sets its size. */
export class ViewerSet {
  readonly #screen: Screen;
  readonly #controls: ViewerControls;
  /** Each with its own size; the one that acted last comes last. */
  readonly #feeds = new Map<ViewerFeed, TerminalSize>();

  constructor(screen: Screen, controls: ViewerControls) {
    this.#screen = screen;
    this.#controls = controls;
  }

  add(viewer: TerminalViewer): ViewerHandle {
    const firstSize = sizeOf(viewer.columns, viewer.rows);
    this.#fit(firstSize);
    const feed = new ViewerFeed(viewer, this.#screen);
    this.#feeds.set(feed, firstSize);
    return {
      input: (data) => {
        const size = this.#feeds.get(feed);
        if (!size) return;
        const typed = typedPart(data);
        if (typed !== '') this.#makeLatest(feed, size);
        this.#controls.input(this.#screen.withoutLateReports(data), typed);
      },
      resize: (columns, rows) => {
        if (!this.#feeds.has(feed)) return;
        this.#makeLatest(feed, sizeOf(columns, rows));
        feed.repaint();
      },
      detach: () => {
        feed.detach();
        this.#feeds.delete(feed);
        const latest = [...this.#feeds.values()].at(-1);
        if (latest) this.#fit(latest);
      },
    };
  }

  push(output: string): void {
    for (const feed of this.#feeds.keys()) feed.push(output);
  }

  end(): void {
    for (const feed of this.#feeds.keys()) feed.end();
    this.#feeds.clear();
  }

  #makeLatest(feed: ViewerFeed, size: TerminalSize): void {
    this.#feeds.delete(feed);
    this.#feeds.set(feed, size);
    this.#fit(size);
  }

  #fit(size: TerminalSize): void {
    const { columns, rows } = this.#screen.size;
    if (size.columns === columns && size.rows === rows) return;
    this.#controls.resize(size);
    for (const feed of this.#feeds.keys()) feed.repaint();
  }
}

function sizeOf(columns: number, rows: number): TerminalSize {
  const side = (length: number): number => Math.min(Math.max(Math.floor(length) || 0, 2), MAX_SIDE);
  return { columns: side(columns), rows: side(rows) };
}

const MAX_BACKLOG = 256 * 1024;
/** An editor takes data faster than it can draw it, so speed alone also counts as falling behind. */
const MAX_PER_SECOND = 1024 * 1024;
const FRAME_MS = 100;
/** With less output than this between two frames, a flood is over. */
const CALM_FRAME = 16 * 1024;
const CLEAR_HISTORY = `${CSI}3J`;

export interface TerminalViewer {
  columns: number;
  rows: number;
  /** Resolves when the viewer has taken the data. */
  write(data: string): Promise<void>;
  ended(): void;
}

/** Sends one viewer the screen and then the output, or only frames while it cannot keep up. */
class ViewerFeed {
  readonly #viewer: TerminalViewer;
  readonly #screen: Screen;
  /** Null while the viewer is due a repaint instead. */
  #backlog: string | null;
  /** The amount of output since `#countedSince`. */
  #count = 0;
  #countedSince = performance.now();
  #state: 'open' | 'ending' | 'gone' = 'open';
  #isSending = false;

  constructor(viewer: TerminalViewer, screen: Screen) {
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
