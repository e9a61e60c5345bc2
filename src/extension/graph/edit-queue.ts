import type { EditRequest } from '../../protocol/graph-messages';

/** Typing without a pause this long is one edit, and so one step of undo. */
const TYPING_PAUSE_MS = 400;

/** Hands edits on strictly one after another, holding keystrokes back until the typing pauses. */
export class EditQueue {
  readonly #apply: (request: EditRequest) => Promise<void>;
  #held: EditRequest | undefined;
  #timer: NodeJS.Timeout | undefined;
  #applied = Promise.resolve();

  /** `apply` must not reject. */
  constructor(apply: (request: EditRequest) => Promise<void>) {
    this.#apply = apply;
  }

  push(request: EditRequest): void {
    if (this.#held?.typingIn !== request.typingIn) void this.flush();
    this.#held = request;
    clearTimeout(this.#timer);
    if (request.typingIn === null) void this.flush();
    else this.#timer = setTimeout(() => void this.flush(), TYPING_PAUSE_MS);
  }

  /** Resolves once all that was pushed so far has been applied. */
  flush(): Promise<void> {
    const held = this.#held;
    this.#held = undefined;
    clearTimeout(this.#timer);
    if (held) this.#applied = this.#applied.then(() => this.#apply(held));
    return this.#applied;
  }
}
