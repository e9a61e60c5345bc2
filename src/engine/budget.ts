// What happens when a run, or one of its tasks, has spent its budget.
import { budgetText, isSpent, type Budget } from '../common/budget';
import { usageOf } from '../common/usage';
import { workerOf } from '../plan/spec';
import { currentSessionsOf, runningStepOf, type Step } from './activity';
import { publicTaskOf, sessionsOf, withAllCandidates, type Run, type Task } from './model';

export function isRunBudgetSpent({ settings: { budget }, spent }: Run): boolean {
  return budget !== undefined && isSpent(budget, spent);
}

function spentBudgetOf(run: Run, task: Task): Budget | undefined {
  const { budget } = task.spec;
  if (!budget) return undefined;
  const sessions = withAllCandidates(run, publicTaskOf(run, task)).flatMap(sessionsOf);
  return isSpent(budget, usageOf(sessions)) ? budget : undefined;
}

/**
 * Why a budget keeps the task from this step, if one does. A run's pauses all tasks, but lets
 * finished results be joined. A task's stops only its sessions.
 */
export function budgetObstacle(run: Run, task: Task, step: Step): string | null {
  const isPaid = startsSession(task, step);
  const { budget } = run.settings;
  if (budget && isRunBudgetSpent(run) && (isPaid || step === 'work')) {
    return `The run has spent its budget of ${budgetText(budget)}. Run it again with a higher one, in the file or with \`--budget\`.`;
  }
  const own = isPaid ? spentBudgetOf(run, task) : undefined;
  return own
    ? `It has spent its budget of ${budgetText(own)}. Raise that in the file, and run again.`
    : null;
}

function startsSession({ spec, restoring }: Task, step: Step): boolean {
  if (step === 'work') return workerOf(spec) !== null && restoring === null;
  if (step === 'verify') return spec.gates.some(({ kind }) => kind === 'agent');
  return step === 'judge' || (step === 'resolve' && spec.resolver !== null);
}

/** A session that a person has opened is theirs to end. */
export function mustBeInterrupted(run: Run, task: Task): boolean {
  const step = runningStepOf(task);
  if (!step || !(run.settings.budget ?? task.spec.budget)) return false;
  const isInSession = startsSession(task, step) && currentSessionsOf(task).at(-1)?.end === null;
  return isInSession && budgetObstacle(run, task, step) !== null;
}
