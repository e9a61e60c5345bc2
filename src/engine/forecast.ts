import type { TaskForecast } from '../protocol/status';
import { outlookOf } from './outlook';
import { checksOf } from './plan';
import type { Attempt } from './records';
import { isSelected, taskOf, type Run, type TaskRecord } from './run';

type Fate = Pick<TaskForecast, 'action' | 'why'>;

/** What will happen to each task, in file order, as the run goes on from `before` as `after`. */
export function forecast(before: Run, after: Run): TaskForecast[] {
  const fates = new Map<string, Fate>();
  /** For each task whose result may change, the task that is the cause. */
  const causes = new Map<string, string>();
  for (const id of after.graph.dependencyOrder) {
    const task = taskOf(after, id);
    const upstreamCause = task.plan.dependencies
      .map((dependency) => causes.get(dependency))
      .find((cause) => cause !== undefined);
    const fate = fateOf(after, task, upstreamCause);
    const settled = outlookOf(after, id).need === 'nothing';
    fates.set(
      id,
      isSelected(after, id) || settled ? fate : { action: 'wait', why: 'it is not selected' },
    );
    const cause = ['run', 'continue'].includes(fate.action) ? id : upstreamCause;
    const undecided = fate.action === 'maybe' || fate.action === 'wait';
    if (cause !== undefined || undecided) causes.set(id, cause ?? id);
  }

  const removed = before.graph.fileOrder.filter((id) => !fates.has(id));
  return [...after.graph.fileOrder, ...removed].map((id) => {
    const fate = fates.get(id) ?? { action: 'remove', why: 'it is no longer in the file' };
    const attempt = taskOf(after, id).attempt;
    const acceptedAgentWork = !!attempt?.choice && attempt.progress.at === 'accepted';
    const givenUp = ['run', 'maybe', 'remove'].includes(fate.action) && !attempt?.abandoned;
    return { id, ...fate, discardsAgentWork: acceptedAgentWork && givenUp };
  });
}

function fateOf(run: Run, task: TaskRecord, upstreamCause: string | undefined): Fate {
  const { attempt, plan } = task;
  if (task.skipped) return { action: 'skip', why: 'it was skipped' };
  if (task.restoring !== null) return { action: 'verify', why: 'a snapshot is being restored' };
  if (!attempt) return { action: 'run', why: 'it has not run yet' };
  if (attempt.fingerprint !== plan.fingerprint) {
    return {
      action: 'run',
      why: `its ${plan.work.kind === 'agent' ? 'prompt' : 'command'} changed`,
    };
  }
  const halfCommand = attempt.progress.at === 'unfinished' && plan.work.kind !== 'agent';
  if (attempt.abandoned || (halfCommand && task.activity.kind !== 'busy')) {
    return { action: 'run', why: 'it starts again from its baseline' };
  }
  if (upstreamCause !== undefined) {
    return { action: 'maybe', why: `only if the result of ${upstreamCause} changes` };
  }
  const { inputs, baseline } = outlookOf(run, plan.id);
  if (baseline && baseline.tree !== attempt.inherited) {
    return { action: 'run', why: 'what it inherits changed' };
  }
  if (inputs && !baseline) return { action: 'maybe', why: 'only if what it inherits changed' };
  return fateOfStanding(task, attempt);
}

function fateOfStanding({ plan, activity }: TaskRecord, { progress }: Attempt): Fate {
  if (activity.kind === 'busy' && progress.at !== 'accepted') {
    return { action: 'continue', why: 'it is at work' };
  }
  switch (progress.at) {
    case 'unfinished':
      return { action: 'continue', why: 'its session goes on' };
    case 'finished':
    case 'produced':
      return { action: 'verify', why: 'its work is done but not verified' };
    case 'rejected':
      return { action: plan.work.kind === 'agent' ? 'continue' : 'verify', why: 'it did not pass' };
    case 'review':
    case 'accepted':
      if (progress.checks !== checksOf(plan)) {
        return { action: 'verify', why: 'its check or outputs changed' };
      }
      return progress.at === 'review'
        ? { action: 'wait', why: 'it awaits a decision' }
        : { action: 'keep', why: 'its result stands' };
  }
}
