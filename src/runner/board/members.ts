import { isRunOwner, runOwner } from '../../board/session';
import { compareIds, idInName, type BoardSnapshot, type BoardTask } from '../../board/task';
import { singleSpaced } from '../../common/words';
import type { TaskPlan } from '../../engine/plan';
import type { Run, TaskRecord } from '../../engine/run';
import { topologicalOrder } from '../../workflow/graph';
import { INTEGRATION } from '../../workflow/model';
import { isNamesake, promptOf } from './identity';
import { hasWork, stancesOf, type Stance } from './stance';

/** What a task of the board is in a run. */
export interface Member extends Inheritance {
  id: string;
  title: string;
  prompt: string;
}

interface Inheritance {
  dependencies: string[];
  /** The results of completed blockers outside the run, landed or not. */
  commits: string[];
}

export interface Admission {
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
export function membersOf(board: BoardSnapshot, run: Run, admission: Admission): Member[] {
  const tasks = new Map(board.tasks.map((task) => [String(task.id), task]));
  const stances = stancesOf(run);
  const planned = new Set(run.graph.fileOrder.filter((id) => id !== INTEGRATION));
  const unreadable = new Set(
    board.problems.filter(({ code }) => code === 'broken-file').map(({ file }) => idInName(file)),
  );

  const nodes = [...new Set([...tasks.keys(), ...planned])].sort(compareIds).map((id) => {
    const [task, record] = [tasks.get(id), planned.has(id) ? run.tasks.get(id) : undefined];
    const open = task !== undefined && isOpenTo(run, task);
    const begun = record !== undefined && hasWork(record);
    const namesake = open && isNamesake(run, task);
    const stays =
      (stances.get(id)?.kind === 'accepted' && !(namesake && admission.asked)) ||
      (!task && unreadable.has(id)) ||
      (open && begun && !admission.asked);
    const kept = record && stays ? memberFrom(record.plan) : undefined;
    const dependencies = kept?.dependencies ?? task?.blockedBy.map(String) ?? [];
    const hasSeat = record !== undefined && (begun || stays || !admission.asked);
    // The work that stays is not this task's, so it must not let those that it blocks begin.
    return { id, dependencies, task, open: open && !(namesake && kept), kept, hasSeat };
  });

  let freeSeats = admission.maxTasks - nodes.filter(({ hasSeat }) => hasSeat).length;
  const members = new Map<string, Member>();
  /** What each task gives those that it blocks. One that is not here holds them back. */
  const handsOn = new Map<string, Inheritance>();
  for (const { id, task, open, kept, hasSeat } of topologicalOrder(nodes)) {
    const blockers = task?.blockedBy.map(String) ?? [];
    if (kept?.dependencies.every((each) => members.has(each) && !run.tasks.get(each)?.skipped)) {
      members.set(id, kept);
    } else if (task && open && blockers.every((blocker) => handsOn.has(blocker))) {
      if (!hasSeat && freeSeats-- <= 0) continue;
      members.set(id, { id, ...wordsOf(task), ...combined(blockers, handsOn) });
    }

    if (members.has(id) && willComplete(run.tasks.get(id), task, stances.get(id), open)) {
      handsOn.set(id, { dependencies: [id], commits: [] });
    } else if (task?.status === 'completed' && !open) {
      // A result holds its own upstream. A task that was done by hand passes on what it was given.
      const { commit } = task;
      handsOn.set(
        id,
        commit ? { dependencies: [], commits: [commit] } : combined(blockers, handsOn),
      );
    }
  }
  return nodes.flatMap(({ id }) => members.get(id) ?? []);
}

function isOpenTo({ origin, tasks }: Run, { id, status, owner }: BoardTask): boolean {
  if (String(id).startsWith('@')) return false;
  // What this run has completed, it can take back.
  if (status === 'completed') return owner === runOwner(origin.runNumber) && tasks.has(String(id));
  return status === 'pending' || isRunOwner(owner);
}

function willComplete(
  record: TaskRecord | undefined,
  task: BoardTask | undefined,
  stance: Stance | undefined,
  open: boolean,
): boolean {
  if (record?.skipped) return false;
  return open || (stance?.kind === 'accepted' && task?.status === 'completed');
}

function wordsOf(task: BoardTask): Pick<Member, 'title' | 'prompt'> {
  return { title: singleSpaced(task.subject).slice(0, 200), prompt: promptOf(task) };
}

function memberFrom({ id, title, work, dependencies, inherits = [] }: TaskPlan): Member {
  const prompt = work.kind === 'agent' ? work.prompt : '';
  return { id, title, prompt, dependencies, commits: inherits.map(({ commit }) => commit) };
}

function combined(blockers: string[], handsOn: Map<string, Inheritance>): Inheritance {
  const given = blockers.flatMap((blocker) => handsOn.get(blocker) ?? []);
  return {
    dependencies: [...new Set(given.flatMap(({ dependencies }) => dependencies))],
    commits: [...new Set(given.flatMap(({ commits }) => commits))],
  };
}
