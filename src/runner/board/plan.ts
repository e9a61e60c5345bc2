import { nodeOf, recordedResultOf, type BoardSnapshot, type BoardTask } from '../../board/task';
import { Problem } from '../../common/problem';
import type { Rev } from '../../common/revisions';
import type { RunEvent } from '../../engine/events';
import type { Run, Task } from '../../engine/model';
import type { BoardRunSettings, Plan, RunSettings, TaskSpec } from '../../plan/spec';
import { missingResult } from '../../project/board-results';
import { lastTasksOf, topologicalOrder } from '../../workflow/graph';
import { membersOf, type RunMember } from './members';
import type { OtherResults } from './results';
import { specOf, type SettingsByTask } from './specs';
import { hasWork, isReplaced } from './sync';

interface PlanParts {
  run: Run;
  board: BoardSnapshot;
  settings: RunSettings & { board: BoardRunSettings };
  integration: TaskSpec;
  own: SettingsByTask;
  results: OtherResults;
  /** Whether a person asked for the run to be brought up to date. */
  asked: boolean;
  /** The run whose place this one takes. */
  replaced?: Run;
}

export interface BoardPlan {
  plan: Plan;
  /** Where the run's base has to advance to, because a blocker has landed or a task was reopened. */
  base: Rev | null;
  /** What goes with the plan. */
  events: RunEvent[];
  /** Why each of these tasks cannot start, though the board has it as ready. */
  heldBack: Map<string, Problem>;
}

export function boardPlan(parts: PlanParts): BoardPlan {
  const { run, board, settings, integration, results, asked, replaced } = parts;
  const { members, heldBack } = membersOf(board, run, {
    maxTasks: settings.board.maxTasks,
    asked,
    replaced,
    obstacleTo: (task, commits) => obstacleTo(task, commits, parts),
  });
  const tasks = members.flatMap((member) => memberSpecOf(member, parts) ?? []);
  const reopened = members.filter((it) => !it.kept && startsAgain(it.task, run));
  const carried = asked && settings.integration ? unlandedTasksOf(parts) : null;
  const inherits = carried?.flatMap((it) => results.unlanded.get(it.commit ?? '') ?? []);
  const last = { dependencies: lastTasksOf(tasks), inherits: inherits ?? integration.inherits };
  return {
    plan: { settings, tasks: [...tasks, { ...integration, ...last }] },
    base: members.some((it) => needsNewerBase(it, parts)) ? results.newerBase : null,
    events: reopened.flatMap(({ id }) =>
      results.landedTasks.has(id) ? { type: 'landings-forgotten', of: id } : [],
    ),
    heldBack,
  };
}

/** The tasks that other runs completed, whose results are here and have not landed. Blockers first. */
export function unlandedTasksOf({
  board,
  results,
}: Pick<PlanParts, 'board' | 'results'>): BoardTask[] {
  return topologicalOrder(board.tasks.map(nodeOf)).flatMap(({ task }) =>
    results.unlanded.has(recordedResultOf(task) ?? '') ? task : [],
  );
}

function memberSpecOf(member: RunMember, parts: PlanParts): TaskSpec | null {
  const { run, own, results, settings, asked } = parts;
  if (member.kept && !asked) return member.kept;
  const from = { template: settings.board.template, header: run.header, own };
  const fresh = member.task ? specOf(member.task, from) : null;
  if (member.kept) return fresh ? withWorkOf(member.kept, fresh) : member.kept;

  const had = new Map(inheritedBy(member.task, run).map((rev) => [rev.commit, rev]));
  const inherits = member.commits.flatMap((it) => had.get(it) ?? results.unlanded.get(it) ?? []);
  return fresh && { ...fresh, dependencies: member.dependencies, inherits };
}

/** Work that stays follows the settings, such as a new check, but not the task's text or blockers. */
function withWorkOf(kept: TaskSpec, fresh: TaskSpec): TaskSpec {
  const { title, dependencies, inherits, work, workKey } = kept;
  const agent = work.kind === 'agent' && fresh.work.kind === 'agent' && { agent: fresh.work.agent };
  return { ...fresh, title, dependencies, inherits, work: { ...work, ...agent }, workKey };
}

/** The run's record of the task, if its work there goes on. */
function workOn(task: BoardTask, run: Run): Task | null {
  const record = run.tasks.get(String(task.id));
  return record && hasWork(run, record) && !isReplaced(run, task) ? record : null;
}

/** Its earlier result may have landed, or been reverted. It has to see that, so it needs the branch's tip. */
function startsAgain(task: BoardTask, run: Run): boolean {
  return task.reopened > 0 && !workOn(task, run);
}

/** A task has to see what has become of a blocker that has landed, such as a revert. */
function needsNewerBase(member: RunMember, { run, results }: PlanParts): boolean {
  if (member.kept) return false;
  const { task, commits, dependencies } = member;
  return (
    startsAgain(task, run) ||
    stillNeeded(task, commits, run).some((commit) => results.landedLater.has(commit)) ||
    (!workOn(task, run) && dependencies.some((id) => results.landedTasks.has(id)))
  );
}

/** Work stays on the results that it began on, also when they land. */
function inheritedBy(task: BoardTask, run: Run): Rev[] {
  return workOn(task, run)?.spec.inherits ?? [];
}

function stillNeeded(task: BoardTask, commits: string[], run: Run): string[] {
  const had = new Set(inheritedBy(task, run).map(({ commit }) => commit));
  return commits.filter((commit) => !had.has(commit));
}

function obstacleTo(task: BoardTask, commits: string[], parts: PlanParts): Problem | null {
  const { run, board, own, results } = parts;
  const settings = own.get(String(task.id));
  if (settings instanceof Problem) return settings;
  const cannotAdvance = results.isBehind && !results.newerBase;
  if (cannotAdvance && startsAgain(task, run))
    return cannotFollow(
      run,
      `Task ${task.id} has been reopened, and has to start from the newest commit.`,
    );
  const isBeyondReach = (commit: string): boolean =>
    results.missing.has(commit) || (cannotAdvance && results.landedLater.has(commit));
  const commit = stillNeeded(task, commits, run).find(isBeyondReach);
  const blocker = commit && board.tasks.find((it) => recordedResultOf(it) === commit);
  if (!blocker) return null;
  if (results.missing.has(commit)) return missingResult(task, blocker);
  return cannotFollow(
    run,
    `Task ${task.id} waits for its blocker ${blocker.id}, which has landed since this run began.`,
  );
}

function cannotFollow({ header, baseBranch }: Run, why: string): Problem {
  return new Problem(
    'base-missing',
    `${why} Run ${header.runNumber} cannot follow, because the history of ${baseBranch ?? 'its base'} has been rewritten.`,
    'Start a new one with `plait board run --fresh`, which carries the results along.',
  );
}
