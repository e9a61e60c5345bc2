import type { Size } from './pty/pty';
import type { Screen } from './screen/screen';
import { typedPart } from './screen/sequences';
import { ViewerFeed, type Viewer } from './viewer-feed';

/** The screen's memory grows with its size, which comes from outside. */
const MAX_SIDE = 1000;

export interface Attachment {
  input(data: string): void;
  resize(columns: number, rows: number): void;
  detach(): void;
}

/** What viewers act on. */
interface Controls {
  input(data: string, typed: string): void;
  resize(size: Size): void;
}

/** The viewers of one screen. The one that last attached, typed or resized sets its size. */
export class Audience {
  readonly #screen: Screen;
  readonly #controls: Controls;
  /** Each with its own size; the one that acted last comes last. */
  readonly #feeds = new Map<ViewerFeed, Size>();

  constructor(screen: Screen, controls: Controls) {
    this.#screen = screen;
    this.#controls = controls;
  }

  add(viewer: Viewer): Attachment {
    const firstSize = sizeOf(viewer.columns, viewer.rows);
    this.#fit(firstSize);
    const feed = new ViewerFeed(viewer, this.#screen);
    this.#feeds.set(feed, firstSize);
    return {
      input: (data) => {
        const size = this.#feeds.get(feed);
        if (!size) return;
        const typed = typedPart(data);
        if (typed !== '') this.#lead(feed, size);
        this.#controls.input(this.#screen.withoutLateReports(data), typed);
      },
      resize: (columns, rows) => {
        if (!this.#feeds.has(feed)) return;
        this.#lead(feed, sizeOf(columns, rows));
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

  #lead(feed: ViewerFeed, size: Size): void {
    this.#feeds.delete(feed);
    this.#feeds.set(feed, size);
    this.#fit(size);
  }

  #fit(size: Size): void {
    const { columns, rows } = this.#screen.size;
    if (size.columns === columns && size.rows === rows) return;
    this.#controls.resize(size);
    for (const feed of this.#feeds.keys()) feed.repaint();
  }
}

function sizeOf(columns: number, rows: number): Size {
  const side = (length: number): number => Math.min(Math.max(Math.floor(length) || 0, 2), MAX_SIDE);
  return { columns: side(columns), rows: side(rows) };
}
