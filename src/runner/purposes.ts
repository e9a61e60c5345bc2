import { finalTaskOf, resultOf, type Run } from '../engine/model';
import { authorsOf } from '../engine/steps';
import { messageOf } from '../git/commits';
import type { Repository } from '../git/repository';
import { commitsTouching } from '../git/revisions';
import { isOwnMerge, trailerOf, WORKFLOW_TRAILER } from '../git/trailers';
import type { TaskSpec } from '../plan/spec';

/** What a commit set out to do: the task that made it, or else its message. */
export type Purpose = TaskSpec | string;

const COMMITS_PER_SIDE = 8;

interface KnownTasks {
  /** The author of each result of this run. */
  authors: ReadonlyMap<string, TaskSpec>;
  runsOf(workflow: string): Run[];
}

/** Why one side of a merge changed these files, oldest first. */
export async function purposesOf(
  repository: Repository,
  { side, other, files }: { side: string; other: string; files: string[] },
  known: KnownTasks,
): Promise<Purpose[]> {
  const purposeOf = async (commit: string): Promise<Purpose[]> => {
    const own = known.authors.get(commit);
    if (own) return [own];
    const message = await messageOf(repository, commit);
    const workflow = trailerOf(message, WORKFLOW_TRAILER);
    for (const run of workflow ? known.runsOf(workflow) : []) {
      const authors = authorsOf(run);
      const whole = resultOf(finalTaskOf(run))?.commit;
      const isSquash = whole && run.landing?.kind === 'squash' && run.landing.commit === commit;
      const results = isSquash
        ? await commitsTouching(repository, run.header.base.commit, whole, files)
        : [commit];
      const tasks = results.flatMap((result) => authors.get(result) ?? []);
      if (tasks.length > 0) return tasks;
    }
    return isOwnMerge(message) ? [] : [message];
  };

  const purposes: Purpose[] = [];
  for (const commit of await commitsTouching(repository, other, side, files)) {
    if (purposes.push(...(await purposeOf(commit))) >= COMMITS_PER_SIDE) break;
  }
  return purposes.slice(0, COMMITS_PER_SIDE).reverse();
}
