import pLimit from 'p-limit';
import type { Result, Rev } from '../common/revisions';
import { assess } from '../engine/assess';
import type { RunEvent } from '../engine/events';
import { resultOf, type MergeInput, type Run, type Task } from '../engine/model';
import { joinedTasksOf } from '../engine/steps';
import { carryWork } from '../git/carry';
import { commitTree, keepCommit, messageOf } from '../git/commits';
import { fileAt, patchOrSummary } from '../git/diff';
import {
  andThen,
  carryEdit,
  carryOnto,
  joinCommits,
  type Joined,
  type MergeMemory,
} from '../git/join';
import { branchTip } from '../git/refs';
import type { Repository } from '../git/repository';
import { isAncestor, missingPaths } from '../git/revisions';
import { snapshotCommit } from '../git/snapshots';
import { TASK_TRAILER, WORKFLOW_TRAILER } from '../git/trailers';
import { treeChanges, treeEntries } from '../git/trees';
import { runPrefix, taskPrefix } from '../plan/names';
import { publicIdOf, type TaskSpec } from '../plan/spec';
import { baseCommitsOf, withoutUndoneEdits } from './base-branch';
import { lostLandings } from './landed-ancestors';
import { mergeMemoryOf } from './merge-memory';
import type { Change, NewResult, ResultStore } from './results';
import { baseIn } from './together';

/** In changed lines. */
const LONGEST_PATCH = 300;

const TRAILERS = new RegExp(`\\n\\n${WORKFLOW_TRAILER}: .*\\n${TASK_TRAILER}: .*\\s*$`);

/** Results are commits in the repository. */
export class GitResults implements ResultStore {
  readonly #repository: Repository;
  readonly #run: Readonly<Run>;
  readonly #record: (event: RunEvent) => void;
  /** Merges take turns, so that two tasks never make the same one side by side. */
  readonly #inTurn = pLimit(1);

  constructor(repository: Repository, run: Run, record: (event: RunEvent) => void) {
    this.#repository = repository;
    this.#run = run;
    this.#record = record;
  }

  merge(commits: string[], extras: readonly MergeInput[], signal: AbortSignal): Promise<Joined> {
    return new Promise((resolve, reject) => {
      // The merge before it may hang in a user's merge driver.
      const giveUp = (): void => reject(new Error('The merge was aborted before its turn.'));
      signal.addEventListener('abort', giveUp);
      this.#inTurn(() => {
        signal.removeEventListener('abort', giveUp);
        signal.throwIfAborted();
        return this.#merge(commits, extras, this.#memory(signal));
      }).then(resolve, reject);
    });
  }

  async commit({ spec, tree, baseline, earlier, messages }: NewResult): Promise<Result> {
    const { header } = this.#run;
    const earlierMessage = earlier && (await messageOf(this.#repository, earlier.commit));
    const message = resultMessage(header.workflow, spec, earlierMessage, messages);
    const commit = { tree, parents: [baseline.commit], message };
    const made = await commitTree(this.#repository, commit, runPrefix(header));
    return { ...made, baseline: baseline.commit };
  }

  carry(work: Change, onto: string): Promise<{ tree: string; conflicts: string[] }> {
    return carryWork(this.#repository, work, onto);
  }

  describe(change: Change): Promise<string> {
    return patchOrSummary(this.#repository, change, LONGEST_PATCH);
  }

  async changedFiles({ from, to }: Change): Promise<string[]> {
    return (await treeChanges(this.#repository.checkout, from, to)).map(({ path }) => path);
  }

  async startOf({ work }: TaskSpec, { commit, baseline }: Result): Promise<string> {
    return work.kind === 'none' ? baseIn(this.#repository, this.#run, commit) : baseline;
  }

  missingOutputs({ commit }: Result, paths: string[]): Promise<string[]> {
    return missingPaths(this.#repository, commit, paths);
  }

  async filesOf({ tree }: Rev): Promise<string[]> {
    return [...(await treeEntries(this.#repository.checkout, tree)).keys()];
  }

  read({ commit }: Rev, path: string): Promise<Uint8Array | null> {
    return fileAt(this.#repository, commit, path);
  }

  snapshot(task: string, result: Result): Promise<string> {
    return snapshotCommit(this.#repository, taskPrefix(this.#run.header, task), result);
  }

  async editOnBranch({ spec, branchTip: known }: Task): Promise<MergeInput | null> {
    const tip = known && (await branchTip(this.#repository, known.branch));
    if (!known || !tip || tip === known.commit) return null;
    if (await this.#isOwnMove(spec.id, known.commit, tip)) return null;
    await keepCommit(this.#repository, runPrefix(this.#run.header), tip);
    return { kind: 'edit', from: known.commit, to: tip };
  }

  /** Plait itself may have moved the branch just before a crash, and then its step is unfinished. */
  async #isOwnMove(task: string, from: string, to: string): Promise<boolean> {
    const { merges, tasks } = this.#run;
    const { baseline } = assess(this.#run, task);
    if (baseline?.commit === from) return false;
    if (baseline?.commit === to) return true;
    const own = [
      ...[...merges.values()].map(({ merged }) => merged),
      ...[...tasks.values()].map(resultOf),
    ];
    return own.some((rev) => rev?.commit === to) && !(await isAncestor(this.#repository, to, from));
  }

  async #merge(
    commits: string[],
    allExtras: readonly MergeInput[],
    memory: MergeMemory,
  ): Promise<Joined> {
    const [repository, run] = [this.#repository, this.#run];
    const extras = await withoutUndoneEdits(repository, allExtras);
    let joined = await joinCommits(repository, commits, memory);
    for (const [at, extra] of extras.entries()) {
      joined = await andThen(joined, async (merged) => {
        if (extra.kind === 'edit') {
          const edited = await carryEdit(repository, merged, extra, memory);
          // The check tells whether it is still needed, and then it is made anew.
          const isLeftOut = 'conflict' in edited || edited.merged.tree === merged.tree;
          return extra.isFix && isLeftOut ? { merged, resolutions: [] } : edited;
        }
        if (extra.kind === 'sync')
          return joinCommits(repository, [merged.commit, extra.to], memory);
        const from = await baseCommitsOf(repository, run, extras.slice(0, at));
        const lost = await lostLandings(repository, run, from, extra.to);
        const base = { from, to: extra.to, lost, message: runMessage(run) };
        return carryOnto(repository, merged, base, memory);
      });
    }
    return joined;
  }

  #memory(signal: AbortSignal): MergeMemory {
    const [repository, run] = [this.#repository, this.#run];
    return mergeMemoryOf(repository, run, async (key, { merged: merge, resolutions }) => {
      await keepCommit(repository, runPrefix(run.header), merge.commit);
      this.#record({ type: 'merged', key, merge, resolutions });
      signal.throwIfAborted();
    });
  }
}

const oneLine = (text: string): string => text.replace(/[\s\0]+/g, ' ').trim();

/** For one commit that stands for the results of all tasks. */
function runMessage(run: Run): string {
  const { workflow, runNumber } = run.header;
  const titles = joinedTasksOf(run).map(({ title }) => `- ${oneLine(title)}`);
  const name = oneLine(workflow);
  return `The results of ${name} (run ${runNumber})\n\n${titles.join('\n')}\n\n${WORKFLOW_TRAILER}: ${name}\n`;
}

/** The title, the agent's own commit messages, and Plait's trailers. */
function resultMessage(
  workflow: string,
  spec: TaskSpec,
  earlier: string | null,
  agentMessages: string[],
): string {
  const earlierBody = earlier?.replace(TRAILERS, '').replace(/^.*/, '').trim() ?? '';
  const added = agentMessages
    .map((message) => message.trim())
    .filter((message) => !TRAILERS.test(message) && !earlierBody.includes(message));
  const trailers = `${WORKFLOW_TRAILER}: ${oneLine(workflow)}\n${TASK_TRAILER}: ${oneLine(publicIdOf(spec))}`;
  return `${[oneLine(spec.title), earlierBody, ...added, trailers].filter(Boolean).join('\n\n')}\n`;
}
