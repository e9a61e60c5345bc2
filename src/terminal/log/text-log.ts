import type { Transcript } from '../screen/transcript';
import { LogFile } from './log-file';
import { TextFeed, type Follower } from './text-feed';

/** A crash loses the output of about this long. */
const SAVE_MS = 200;
const EARLY_SAVE_BYTES = 64 * 1024;

/** Carries a screen's transcript to its log file and to those who follow it. */
export class TextLog {
  readonly #file: LogFile;
  readonly #transcript: Transcript;
  readonly #onFinal: (text: string) => void;
  readonly #feeds = new Set<TextFeed>();
  #timer: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(path: string, transcript: Transcript, onFinal: (text: string) => void) {
    this.#file = new LogFile(path);
    this.#transcript = transcript;
    this.#onFinal = onFinal;
  }

  /** Call it after every change of the screen. */
  update(): void {
    const text = this.#transcript.take();
    if (text !== '') {
      this.#file.append(text);
      this.#onFinal(text);
      for (const feed of this.#feeds) feed.pushFinal(text);
    }
    if (this.#file.savableBytes > EARLY_SAVE_BYTES) void this.#save();
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      for (const feed of this.#feeds) feed.pushDraft(this.#transcript.passedDraft());
      void this.#save();
    }, SAVE_MS);
  }

  text(): Promise<string> {
    return this.#file.read((text) => text + this.#draft());
  }

  follow(follower: Follower): { detach(): void } {
    const feed = new TextFeed(follower);
    let isWanted = true;
    void this.#file.read((text) => {
      if (!isWanted) return;
      feed.pushFinal(text);
      if (this.#isClosed) {
        feed.end();
        return;
      }
      feed.pushDraft(this.#transcript.passedDraft());
      this.#feeds.add(feed);
    });
    return {
      detach: () => {
        isWanted = false;
        feed.detach();
        this.#feeds.delete(feed);
      },
    };
  }

  async close(): Promise<void> {
    this.#transcript.finishScreen();
    this.update();
    clearTimeout(this.#timer);
    this.#isClosed = true;
    await this.#save();
    for (const feed of this.#feeds) feed.end();
  }

  #draft(): string {
    return this.#isClosed ? '' : this.#transcript.draft();
  }

  #save(): Promise<void> {
    return this.#file.save(() => this.#draft());
  }
}
