import type { TerminalSize } from './pty/pty';
import type { Screen } from './screen/screen';
import { CLICK_REPORT, FOCUS_IN, FOCUS_OUT, FOCUS_REPORT, typedPart } from './screen/sequences';
import { ViewerFeed, type TerminalViewer } from './viewer-feed';

/** The screen's memory grows with its size, which comes from outside. */
const MAX_SIDE = 1000;

export interface ViewerHandle {
  input(data: string): void;
  resize(columns: number, rows: number): void;
  /** A person has turned to this viewer. */
  focus(): void;
  detach(): void;
}

/** What viewers act on. */
interface ViewerControls {
  input(data: string, typed: string): void;
  resize(size: TerminalSize): void;
}

/**
 * The viewers of one screen, which has the size of the one that a person used last. To attach or to
 * resize takes it from nobody who is using it.
 */
export class ViewerSet {
  readonly #screen: Screen;
  readonly #controls: ViewerControls;
  readonly #feeds = new Set<ViewerFeed>();
  /** Those that have set the size, the latest last. */
  #owners: { feed: ViewerFeed; isUsed: boolean }[] = [];

  constructor(screen: Screen, controls: ViewerControls) {
    this.#screen = screen;
    this.#controls = controls;
  }

  add(viewer: TerminalViewer): ViewerHandle {
    const feed = new ViewerFeed(viewer, sizeOf(viewer.columns, viewer.rows), this.#screen);
    const [owner, isAskedFor] = [this.#owners.at(-1), !viewer.background];
    if (!owner || (isAskedFor && !owner.isUsed)) this.#makeOwner(feed, isAskedFor);
    this.#feeds.add(feed);
    feed.start();

    let lastFocusReport: string | undefined;
    return {
      input: (data) => {
        if (!this.#feeds.has(feed)) return;
        // Some terminals repeat their focus on every repaint, so only a change tells of a person.
        const reports = [lastFocusReport, ...(data.match(FOCUS_REPORT) ?? [])];
        lastFocusReport = reports.at(-1);
        const gainedFocus = reports.includes(FOCUS_OUT) && lastFocusReport === FOCUS_IN;
        const typed = typedPart(data);
        // The mouse of a cropped view points at other cells than the program would think.
        const passed = feed.fits ? this.#screen.withoutLateReports(data) : typed;
        if (typed !== '' || gainedFocus || CLICK_REPORT.test(data)) this.#makeOwner(feed, true);
        this.#controls.input(passed, typed);
      },
      resize: (columns, rows) => {
        if (!this.#feeds.has(feed)) return;
        feed.size = sizeOf(columns, rows);
        if (this.#owners.length === 0) this.#makeOwner(feed, false);
        else this.#fit();
        feed.repaint();
      },
      focus: () => {
        if (this.#feeds.has(feed)) this.#makeOwner(feed, true);
      },
      detach: () => {
        feed.detach();
        this.#feeds.delete(feed);
        this.#owners = this.#owners.filter((each) => each.feed !== feed);
        this.#fit();
      },
    };
  }

  push(output: string): void {
    for (const feed of this.#feeds) feed.push(output);
  }

  end(): void {
    for (const feed of this.#feeds) feed.end();
    this.#feeds.clear();
  }

  #makeOwner(feed: ViewerFeed, isUsed: boolean): void {
    this.#owners = [...this.#owners.filter((each) => each.feed !== feed), { feed, isUsed }];
    this.#fit();
  }

  #fit(): void {
    const owner = this.#owners.at(-1)?.feed;
    if (!owner || owner.fits) return;
    this.#controls.resize(owner.size);
    for (const feed of this.#feeds) feed.repaint();
  }
}

function sizeOf(columns: number, rows: number): TerminalSize {
  const side = (length: number): number => Math.min(Math.max(Math.floor(length) || 0, 2), MAX_SIDE);
  return { columns: side(columns), rows: side(rows) };
}
