import * as z from 'zod';
import { allTasksOf, type RunStatus, type TaskStatus } from '../../protocol/status';
import type { ProjectWorkflow } from '../projects/project';

/** The argument of every command. Without `runNumber` it means the current run. */
export const referenceSchema = z.object({
  uri: z.string(),
  task: z.string().nullish(),
  runNumber: z.int().optional(),
  /** One file of the task. */
  path: z.string().optional(),
});
export type Reference = z.infer<typeof referenceSchema>;

/** What a command acts on: a workflow, a run of it, or a task of that run. */
export interface Target {
  workflow: ProjectWorkflow;
  run?: RunStatus;
  task?: TaskStatus;
  path?: string;
}
export type RunTarget = Target & { run: RunStatus };
export type TaskTarget = RunTarget & { task: TaskStatus };

export function currentRunOf(workflow: ProjectWorkflow): RunStatus | undefined {
  return workflow.project.statusOf(workflow.name);
}

export function isCurrent({ workflow, run }: Target): boolean {
  return run?.runNumber === currentRunOf(workflow)?.runNumber;
}

/** Every task of the current runs of these workflows. */
export function taskTargets(workflows: readonly ProjectWorkflow[]): TaskTarget[] {
  return workflows.flatMap((workflow) => {
    const run = currentRunOf(workflow);
    return run ? allTasksOf(run).map((task) => ({ workflow, run, task })) : [];
  });
}

export function referenceTo({ workflow, run, task }: Target): Reference {
  return { uri: workflow.uri.toString(), task: task?.id, runNumber: run?.runNumber };
}

/** Equal for the same task of the same run, whatever its state. */
export function keyOf(target: Target): string {
  return JSON.stringify(referenceTo(target));
}

/** Whether there is a result to compare with its baseline, or work on the way to one. */
export function hasChanges({ run, task = run.integration }: RunTarget): boolean {
  const atWork = task.worktree !== null && task.baseline !== null;
  return task.commit !== null || (atWork && task !== run.integration);
}
