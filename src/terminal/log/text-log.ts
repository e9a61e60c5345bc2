import type { ScreenTranscript } from '../screen/transcript';
import { Backlog, LOG_CAP } from './backlog';
import { LogFile } from './log-file';

/** A crash loses the output of about this long. */
const SAVE_MS = 200;
const EARLY_SAVE_BYTES = 64 * 1024;

/** Carries a screen's transcript to its log file and to those who follow it. */
export class TextLog {
  readonly #file: LogFile;
  readonly #transcript: ScreenTranscript;
  readonly #onFinal: (text: string) => void;
  readonly #feeds = new Set<TextFeed>();
  #timer: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(path: string, transcript: ScreenTranscript, onFinal: (text: string) => void) {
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

  follow(follower: TextFollower): { detach(): void } {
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

export interface TextFollower {
  /** Resolves when the follower has taken the text. */
  write(text: string): Promise<void>;
  ended(): void;
}

/** Sends one follower a log's text, without ever making the writer wait. */
class TextFeed {
  readonly #follower: TextFollower;
  readonly #backlog = new Backlog(LOG_CAP);
  /** What was sent of the draft, so that it is not sent again when it becomes final. */
  #ahead = '';
  #state: 'open' | 'ending' | 'gone' = 'open';
  #isSending = false;

  constructor(follower: TextFollower) {
    this.#follower = follower;
  }

  pushFinal(text: string): void {
    const ahead = this.#ahead;
    this.#ahead = ahead.startsWith(text) ? ahead.slice(text.length) : '';
    this.#push(text.slice(sharedStart(ahead, text)));
  }

  /** Sends lines before they scroll off the screen, as long as none sent earlier was redrawn. */
  pushDraft(draft: string): void {
    if (!draft.startsWith(this.#ahead)) return;
    this.#push(draft.slice(this.#ahead.length));
    this.#ahead = draft;
  }

  end(): void {
    if (this.#state === 'open') this.#state = 'ending';
    void this.#send();
  }

  detach(): void {
    this.#state = 'gone';
  }

  #push(text: string): void {
    if (text === '' || this.#state !== 'open') return;
    this.#backlog.add(text);
    void this.#send();
  }

  async #send(): Promise<void> {
    if (this.#isSending) return;
    this.#isSending = true;
    try {
      while (this.#backlog.bytes > 0 && this.#state !== 'gone') {
        await this.#follower.write(this.#backlog.take());
      }
    } catch {
      this.detach(); // Its connection has gone.
    }
    this.#isSending = false;
    if (this.#state !== 'ending') return;
    this.detach();
    this.#follower.ended();
  }
}

/** How much of `text` was `sent`. A line that differs counts as unsent from its start. */
function sharedStart(sent: string, text: string): number {
  let length = 0;
  while (length < sent.length && sent[length] === text[length]) length++;
  if (length === sent.length || length === text.length) return length;
  return text.slice(0, length).lastIndexOf('\n') + 1;
}
