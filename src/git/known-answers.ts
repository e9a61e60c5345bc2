import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Repository } from './repository';

const MOST_KNOWN = 50_000;
const ONLY_IDS = /^[0-9a-f]{40,}([ .]+[0-9a-f]{40,})*$/;

/**
 * A commit and its history never change, so git need not be asked about them twice. Every status
 * asks what the base branch has, and the branch has seldom moved.
 */
export class KnownAnswers<T> {
  readonly #answers = new Map<string, T>();

  about(
    { commonDir }: Repository,
    commit: string,
  ): { get(question: string): T | undefined; set(question: string, answer: T): void } {
    // A shallow clone can be given more of a commit's history.
    const depth = statSync(join(commonDir, 'shallow'), { throwIfNoEntry: false });
    const subject = `${commonDir} ${depth?.ino} ${depth?.mtimeMs} ${commit}`;
    return {
      get: (question) => this.#answers.get(`${subject} ${question}`),
      set: (question, answer) => {
        // A name may mean another commit the next time.
        if (!ONLY_IDS.test(`${commit} ${question}`)) return;
        if (this.#answers.size >= MOST_KNOWN) this.#answers.clear();
        this.#answers.set(`${subject} ${question}`, answer);
      },
    };
  }
}
