import { KnownAnswers } from './known-answers';
import type { Repository } from './repository';
import { git } from './run-git';

// The last lines of Plait's commit messages, by which it knows its commits again.

export const TASK_TRAILER = 'Plait-Task';
/** The workflow that a commit was made for. */
export const WORKFLOW_TRAILER = 'Plait-Workflow';
/** On a merge that Plait made inside a run. It names the tasks in it. */
export const MERGE_TRAILER = 'Plait-Merge';
/** On each commit that `land` made. It has the id of the run's commit that was landed. */
export const LANDING_TRAILER = 'Plait-Landing';
/** On a commit that a person picks onto a published branch. It has the id of the update that it copies. */
export const UPDATE_TRAILER = 'Plait-Update';

/** The subject that release 0.1.0 gave its merges, which have no trailer. */
export const UNNAMED_MERGE = '^Merge [0-9a-f]{8} and [0-9a-f]{8}$';

export function isOwnMerge(message: string): boolean {
  return trailerOf(message, MERGE_TRAILER) !== null || new RegExp(UNNAMED_MERGE).test(message);
}

/** The last value. A hook may have added lines after it, so all of the message is searched. */
export function trailerOf(message: string, key: string): string | null {
  const line = message.split('\n').findLast((each) => each.startsWith(`${key}: `));
  return line?.slice(key.length + 2) ?? null;
}

const landedSources = new KnownAnswers<ReadonlySet<string>>();

/** What was landed by the commits in `from..to`. It still tells after a rebase or an amend. */
export async function landedSourcesIn(
  repository: Repository,
  from: string,
  to: string,
): Promise<ReadonlySet<string>> {
  const known = landedSources.about(repository, to);
  const answer = known.get(from);
  if (answer) return answer;
  const options = [`--grep=^${LANDING_TRAILER}: `, '--no-commit-header', '--format=%B'];
  const messages = await git(repository.checkout, ['rev-list', ...options, `${from}..${to}`, '--']);
  const sources = new Set(
    messages.split('\n').flatMap((line) => trailerOf(line, LANDING_TRAILER) ?? []),
  );
  known.set(from, sources);
  return sources;
}
