import { Backlog } from './backlog';
import { LOG_CAP } from './cap';

export interface Follower {
  /** Resolves when the follower has taken the text. */
  write(text: string): Promise<void>;
  ended(): void;
}

/** Sends one follower a log's text, without ever making the writer wait. */
export class TextFeed {
  readonly #follower: Follower;
  readonly #backlog = new Backlog(LOG_CAP);
  /** What was sent of the draft, so that it is not sent again when it becomes final. */
  #ahead = '';
  #state: 'open' | 'ending' | 'gone' = 'open';
  #isSending = false;

  constructor(follower: Follower) {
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
