import pLimit, { type LimitFunction } from 'p-limit';
import { withCancellableGit, type Services } from './services';

interface RunningCommand {
  workflow: string | null;
  cancel: AbortController;
  done: Promise<unknown>;
}

/**
 * Commands look before they act, so those on one workflow take turns. A command may run a user's
 * hook or filter, so it never holds up another workflow, and it can be cancelled.
 */
export class CommandQueue {
  readonly #services: Services;
  readonly #turns = new Map<string | null, LimitFunction>();
  readonly #running = new Set<RunningCommand>();

  constructor(services: Services) {
    this.#services = services;
  }

  /** A null `workflow` stands for the whole repository. `clientLeft` cancels its git calls. */
  inTurn<T>(
    workflow: string | null,
    clientLeft: AbortSignal,
    command: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const turn = this.#turns.get(workflow) ?? pLimit(1);
    this.#turns.set(workflow, turn);
    return this.atOnce(workflow, clientLeft, (signal) => turn(command, signal));
  }

  /** For a command that only reads. */
  async atOnce<T>(
    workflow: string | null,
    clientLeft: AbortSignal,
    command: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const cancel = new AbortController();
    const signal = AbortSignal.any([cancel.signal, clientLeft]);
    const done = withCancellableGit(this.#services, signal, () => command(signal));
    const running = { workflow, cancel, done };
    this.#running.add(running);
    try {
      return await done;
    } finally {
      this.#running.delete(running);
    }
  }

  /** Cancels the git calls of one workflow's commands, or of all, and waits for their end. */
  async cancel(workflow?: string): Promise<void> {
    const chosen = [...this.#running].filter((it) => it.workflow === (workflow ?? it.workflow));
    for (const { cancel } of chosen) cancel.abort();
    await Promise.allSettled(chosen.map(({ done }) => done));
  }
}
