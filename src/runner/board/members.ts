import { compareIds, idInName, type BoardSnapshot, type BoardTask } from '../../board/task';
import type { Problem } from '../../common/problem';
import type { Run, Task } from '../../engine/model';
import type { TaskSpec } from '../../plan/spec';
import { topologicalOrder } from '../../workflow/graph';
import { INTEGRATION } from '../../workflow/model';
import { isOwn } from './ownership';
import {
  hasWork,
  isReplaced,
  isSkippedAfterLanding,
  syncStatesOf,
  type BoardSyncState,
} from './sync';

/** A task of a run: as the board has it now, or `kept` as it was when its work began. */
export type RunMember =
  | ({ id: string; task: BoardTask; kept?: undefined } & Inheritance)
  | { id: string; task: BoardTask | undefined; kept: TaskSpec };

interface Inheritance {
  dependencies: string[];
  /** The results of completed blockers outside the run, landed or not. */
  commits: string[];
}

interface Admission {
  maxTasks: number;
  /**
   * Whether a person asked for the run to be brought up to date. Otherwise an edit of the board
   * leaves work that has begun alone, just as saving a workflow file does.
   */
  asked: boolean;
  /** The run whose place this one takes. It is about to give up its claims. */
  replaced?: Run;
  /** Why the task cannot start from these results, though the board has it as ready. */
  obstacleTo(task: BoardTask, commits: string[]): Problem | null;
}

/**
 * The tasks that a run can do, in order of id: those that are open, that nobody else holds, and
 * whose blockers are completed or members too. An accepted result stays, unless its id has come
 * to name another task.
 */
export function membersOf(
  board: BoardSnapshot,
  run: Run,
  admission: Admission,
): { members: RunMember[]; heldBack: Map<string, Problem> } {
  const tasks = new Map(board.tasks.map((task) => [String(task.id), task]));
  const states = syncStatesOf(run);
  const planned = new Set(run.order.file.filter((id) => id !== INTEGRATION));
  const unreadable = new Set(
    board.problems.filter(({ code }) => code === 'broken-file').map(({ file }) => idInName(file)),
  );

  const nodes = [...new Set([...tasks.keys(), ...planned])].sort(compareIds).map((id) => {
    const [task, record] = [tasks.get(id), planned.has(id) ? run.tasks.get(id) : undefined];
    const open = task !== undefined && isOpenTo(run, task, admission);
    const begun = record !== undefined && hasWork(run, record);
    const replaced = task !== undefined && (open || task.reopened > 0) && isReplaced(run, task);
    const stays =
      (states.get(id)?.kind === 'accepted' && !(replaced && admission.asked)) ||
      (!task && unreadable.has(id)) ||
      (open && begun && !admission.asked);
    const kept = stays ? record?.spec : undefined;
    const dependencies = kept?.dependencies ?? task?.blockedBy.map(String) ?? [];
    const hasPlace = record !== undefined && (begun || stays || !admission.asked);
    const paidFor = begun && !replaced ? record.spec : undefined;
    // The work that stays is not this task's, so it must not let those that it blocks begin.
    return { id, dependencies, task, open: open && !(replaced && kept), kept, paidFor, hasPlace };
  });

  let freePlaces = admission.maxTasks - nodes.filter(({ hasPlace }) => hasPlace).length;
  const members = new Map<string, RunMember>();
  /** What each task gives those that it blocks. One that is not here holds them back. */
  const provided = new Map<string, Inheritance>();
  const heldBack = new Map<string, Problem>();
  const canStay = (spec: TaskSpec | undefined): spec is TaskSpec =>
    !!spec?.dependencies.every((each) => members.has(each) && !run.tasks.get(each)?.skipped);
  for (const { id, task, open, kept, paidFor, hasPlace } of topologicalOrder(nodes)) {
    const blockers = task?.blockedBy.map(String) ?? [];
    if (canStay(kept)) {
      members.set(id, { id, task, kept });
    } else if (task && open && blockers.every((blocker) => provided.has(blocker))) {
      const given = combined(blockers, provided);
      const obstacle = admission.obstacleTo(task, given.commits);
      if (obstacle) {
        heldBack.set(id, obstacle);
        if (canStay(paidFor)) members.set(id, { id, task, kept: paidFor });
      } else if (hasPlace || freePlaces-- > 0) members.set(id, { id, task, ...given });
    }

    if (members.has(id) && willComplete(run.tasks.get(id), task, states.get(id), open)) {
      provided.set(id, { dependencies: [id], commits: [] });
    } else if (task?.status === 'completed' && !open) {
      // A result holds its own upstream. A task that was done by hand passes on what it was given.
      const { commit } = task;
      provided.set(
        id,
        commit ? { dependencies: [], commits: [commit] } : combined(blockers, provided),
      );
    }
  }
  return { members: nodes.flatMap(({ id }) => members.get(id) ?? []), heldBack };
}

function isOpenTo(run: Run, task: BoardTask, { replaced }: Admission): boolean {
  // What this run has completed, it can take back.
  if (task.status === 'completed') return isOwn(run, task) && !isSkippedAfterLanding(run, task);
  if (String(task.id).startsWith('@') || task.manual || task.proposed) return false;
  return task.status === 'pending' || isOwn(run, task) || (!!replaced && isOwn(replaced, task));
}

function willComplete(
  record: Task | undefined,
  task: BoardTask | undefined,
  state: BoardSyncState | undefined,
  open: boolean,
): boolean {
  if (record?.skipped) return false;
  return open || (state?.kind === 'accepted' && task?.status === 'completed');
}

function combined(blockers: string[], provided: Map<string, Inheritance>): Inheritance {
  const given = blockers.flatMap((blocker) => provided.get(blocker) ?? []);
  return {
    dependencies: [...new Set(given.flatMap(({ dependencies }) => dependencies))],
    commits: [...new Set(given.flatMap(({ commits }) => commits))],
  };
}
