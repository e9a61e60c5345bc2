import { isRunOwner, runOwner } from '../../board/session';
import { compareIds, idInName, type BoardSnapshot, type BoardTask } from '../../board/task';
import { singleSpaced } from '../../common/words';
import type { Run, Task } from '../../engine/model';
import type { TaskSpec } from '../../plan/spec';
import { topologicalOrder } from '../../workflow/graph';
import { INTEGRATION } from '../../workflow/model';
import { hasWork, isReplaced, promptOf, syncStatesOf, type BoardSyncState } from './sync';

/** What a task of the board is in a run. */
export interface RunMember extends Inheritance {
  id: string;
  title: string;
  prompt: string;
}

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
}

/**
 * The tasks that a run can do, in order of id: those that are open, that nobody else holds, and
 * whose blockers are completed or members too. An accepted result stays, unless its id has come
 * to name another task.
 */
export function membersOf(board: BoardSnapshot, run: Run, admission: Admission): RunMember[] {
  const tasks = new Map(board.tasks.map((task) => [String(task.id), task]));
  const states = syncStatesOf(run);
  const planned = new Set(run.order.file.filter((id) => id !== INTEGRATION));
  const unreadable = new Set(
    board.problems.filter(({ code }) => code === 'broken-file').map(({ file }) => idInName(file)),
  );

  const nodes = [...new Set([...tasks.keys(), ...planned])].sort(compareIds).map((id) => {
    const [task, record] = [tasks.get(id), planned.has(id) ? run.tasks.get(id) : undefined];
    const open = task !== undefined && isOpenTo(run, task);
    const begun = record !== undefined && hasWork(record);
    const replaced = open && isReplaced(run, task);
    const stays =
      (states.get(id)?.kind === 'accepted' && !(replaced && admission.asked)) ||
      (!task && unreadable.has(id)) ||
      (open && begun && !admission.asked);
    const kept = record && stays ? memberFrom(record.spec) : undefined;
    const dependencies = kept?.dependencies ?? task?.blockedBy.map(String) ?? [];
    const hasPlace = record !== undefined && (begun || stays || !admission.asked);
    // The work that stays is not this task's, so it must not let those that it blocks begin.
    return { id, dependencies, task, open: open && !(replaced && kept), kept, hasPlace };
  });

  let freePlaces = admission.maxTasks - nodes.filter(({ hasPlace }) => hasPlace).length;
  const members = new Map<string, RunMember>();
  /** What each task gives those that it blocks. One that is not here holds them back. */
  const provided = new Map<string, Inheritance>();
  for (const { id, task, open, kept, hasPlace } of topologicalOrder(nodes)) {
    const blockers = task?.blockedBy.map(String) ?? [];
    if (kept?.dependencies.every((each) => members.has(each) && !run.tasks.get(each)?.skipped)) {
      members.set(id, kept);
    } else if (task && open && blockers.every((blocker) => provided.has(blocker))) {
      if (!hasPlace && freePlaces-- <= 0) continue;
      members.set(id, { id, ...wordsOf(task), ...combined(blockers, provided) });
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
  return nodes.flatMap(({ id }) => members.get(id) ?? []);
}

function isOpenTo({ header, tasks }: Run, { id, status, owner }: BoardTask): boolean {
  if (String(id).startsWith('@')) return false;
  // What this run has completed, it can take back.
  if (status === 'completed') return owner === runOwner(header.runNumber) && tasks.has(String(id));
  return status === 'pending' || isRunOwner(owner);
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

function wordsOf(task: BoardTask): Pick<RunMember, 'title' | 'prompt'> {
  return { title: singleSpaced(task.subject).slice(0, 200), prompt: promptOf(task) };
}

function memberFrom({ id, title, work, dependencies, inherits }: TaskSpec): RunMember {
  const prompt = work.kind === 'agent' ? work.prompt : '';
  return { id, title, prompt, dependencies, commits: inherits.map(({ commit }) => commit) };
}

function combined(blockers: string[], provided: Map<string, Inheritance>): Inheritance {
  const given = blockers.flatMap((blocker) => provided.get(blocker) ?? []);
  return {
    dependencies: [...new Set(given.flatMap(({ dependencies }) => dependencies))],
    commits: [...new Set(given.flatMap(({ commits }) => commits))],
  };
}
