import { relative, sep } from 'node:path';
import isInside from 'is-path-inside';
import { listed } from '../../common/words';
import { realPathOf } from '../../project/files';
import type { StepContext } from './context';

/**
 * Warns of the files that an agent edits in the user's checkout instead of its worktree: of the
 * first at once, and of all others together, so that fifty edits are not fifty warnings.
 */
export class CheckoutEdits {
  readonly #context: StepContext;
  readonly #worktree: string;
  /** By checkout, the files in it that have yet to be reported. */
  readonly #unreported = new Map<string, string[]>();
  readonly #seen = new Set<string>();

  constructor(context: StepContext, worktree: string) {
    this.#context = context;
    this.#worktree = worktree;
  }

  add(files: string[]): void {
    const context = this.#context;
    const checkouts = [context.checkout(), context.repository.mainCheckout].map(realPathOf);
    const worktree = realPathOf(this.#worktree);
    const first = this.#seen.size === 0;
    for (const file of files.map(realPathOf)) {
      const checkout = checkouts.find((folder) => isInside(file, folder));
      if (!checkout || isInside(file, worktree) || this.#seen.has(file)) continue;
      this.#seen.add(file);
      const path = relative(checkout, file).replaceAll(sep, '/');
      this.#unreported.set(checkout, [...(this.#unreported.get(checkout) ?? []), path]);
    }
    if (first) this.report();
  }

  report(): void {
    for (const [checkout, paths] of this.#unreported) {
      const message = `The agent edited ${listed(paths)} in your checkout (${checkout}), not in its worktree. These edits are not in the task's result. Look at them with \`git status\` there, and use relative paths in the prompt.`;
      this.#context.warn({ code: 'checkout-edited', message, paths });
    }
    this.#unreported.clear();
  }
}
