import * as z from 'zod/mini';
import type { Params } from '../../protocol/requests';
import {
  shownTasksOf,
  withCandidates,
  type RunStatus,
  type TaskStatus,
} from '../../protocol/status';
import { upstreamOf } from '../../workflow/graph';
import type { ProjectWorkflow } from '../projects/project';

/**
 * The argument of every command. A button passes the run and the result that it showed; without
 * them, it means the current ones.
 */
export const targetRefSchema = z.object({
  uri: z.string(),
  task: z.nullish(z.string()),
  runNumber: z.optional(z.int()),
  /** The task's `resultId`, or the integration's. Null while there is none. */
  result: z.nullish(z.string()),
  /** One file of the task. */
  path: z.optional(z.string()),
});
export type TargetRef = z.infer<typeof targetRefSchema>;

/** What a command acts on: a workflow, a run of it, or a task of that run. */
export interface CommandTarget {
  workflow: ProjectWorkflow;
  run?: RunStatus;
  task?: TaskStatus;
  path?: string;
}
export type RunTarget = CommandTarget & { run: RunStatus };
export type TaskTarget = RunTarget & { task: TaskStatus };

export function currentRunOf(workflow: ProjectWorkflow): RunStatus | undefined {
  return workflow.project.statusOf(workflow.name);
}

/** Every task and candidate of the current runs of these workflows. */
export function taskTargets(workflows: readonly ProjectWorkflow[]): TaskTarget[] {
  return workflows.flatMap((workflow) => {
    const run = currentRunOf(workflow);
    return run
      ? shownTasksOf(run)
          .flatMap(withCandidates)
          .map((task) => ({ workflow, run, task }))
      : [];
  });
}

export function refTo({ workflow, run, task }: CommandTarget): TargetRef {
  const result = (task ?? run?.integration)?.resultId;
  return { uri: workflow.uri.toString(), task: task?.id, runNumber: run?.runNumber, result };
}

/** Names the run in a request, so that the runner refuses it if another has started meanwhile. */
export function requestAbout({ workflow, run }: RunTarget): Params<'pause'> {
  return { workflow: workflow.name, runNumber: run.runNumber };
}

/** For a dialog, which says what it is about. */
export function runName({ workflow, run }: RunTarget): string {
  return `run ${run.runNumber} of "${workflow.name}"`;
}

export function taskName(target: TaskTarget): string {
  return `"${target.task.title}" in ${runName(target)}`;
}

/** Equal for the same task of the same run, whatever its state. */
export function keyOf(target: CommandTarget): string {
  return JSON.stringify({ ...refTo(target), result: undefined });
}

/** Whether there is a result to compare with its baseline, or work on the way to one. */
export function hasChanges({ run, task }: RunTarget): boolean {
  if (!task) return run.integration.commit !== null || run.tasks.some(hasAcceptedCommit);
  const atWork = task.worktree !== null && task.baseline !== null;
  return task.commit !== null || (atWork && task !== run.integration);
}

function hasAcceptedCommit({ state, commit }: TaskStatus): boolean {
  return state === 'accepted' && commit !== null;
}

export function canLand(task: TaskStatus): boolean {
  return hasAcceptedCommit(task) && !task.landed;
}

/** What is delivered with these tasks. */
export function withUpstream({ tasks }: RunStatus, chosen: TaskStatus[]): TaskStatus[] {
  const ids = new Set(chosen.map(({ id }) => id));
  const upstream = upstreamOf(tasks, ids);
  return tasks.filter((task) => (ids.has(task.id) || upstream.has(task.id)) && canLand(task));
}
