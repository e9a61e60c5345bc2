import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { Problem } from '../common/problem';
import type { Executor, Workspace } from './executor';
import { LocalWorkspace } from './local';

/** Runs tasks in the user's checkout as it is. It never resets, sets up or saves anything there. */
export class CheckoutExecutor implements Executor {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  async open(): Promise<Workspace> {
    const workspace = await this.reopen();
    if (workspace) return workspace;
    throw new Problem(
      'folder-missing',
      `This run works in ${this.#folder}, which no longer exists.`,
      'Put that checkout back, or start a new run.',
    );
  }

  prepare(): Promise<null> {
    return Promise.resolve(null);
  }

  reopen(): Promise<Workspace | null> {
    return Promise.resolve(existsSync(this.#folder) ? new CheckoutWorkspace(this.#folder) : null);
  }

  servesAnother(): boolean {
    return false;
  }

  release(): Promise<void> {
    return Promise.resolve();
  }
}

class CheckoutWorkspace extends LocalWorkspace implements Workspace {
  /** Not the path, so that the repository can be moved. */
  readonly ref = '.';

  update(): Promise<void> {
    return Promise.resolve();
  }

  fill(): Promise<void> {
    return Promise.reject(new Error("Plait never replaces the files of the user's checkout."));
  }

  /** A random id stands in for the tree, so it differs exactly when the task has run again. */
  capture(known: string | null): Promise<{ tree: string; messages: string[] }> {
    return Promise.resolve({ tree: known ?? randomUUID(), messages: [] });
  }

  settle(): Promise<null> {
    return Promise.resolve(null);
  }

  snapshot(): Promise<null> {
    return Promise.resolve(null);
  }
}
