import { REVIEW_WARNINGS } from '../common/warning';
import { publicIdOf } from '../plan/spec';
import type { UpstreamPolicy } from '../workflow/model';
import { assess, policyOf } from './assess';
import { latestSessionOf, unsentRevisionOf, type Attempt, type Phase } from './attempt';
import {
  activityEnded,
  onAttempt,
  phaseChanged,
  type AttemptChange,
  type RunEvent,
} from './events';
import { attemptOf, type Run, type Task } from './model';
import type { AttemptOutcome } from './steps';

// An agent's work is carried to its new baseline, and then kept as it is or updated by a session.

type Carried = AttemptOutcome & { kind: 'carried' };

export function concludeCarry(task: Task, attempt: Attempt, outcome: Carried): RunEvent[] {
  const { id, work, fixAttempts } = task.spec;
  if (work.kind !== 'agent') throw new Error(`${id} has no agent's work to carry.`);
  const { baselineTree, result, conflicts, snapshot, taken } = outcome;
  const applied = result && { work: outcome.work, tree: result.tree };
  const unfinished = isUnfinished(attempt);
  const hasBegun = result !== null || latestSessionOf(attempt) !== null;
  // After several changes in a row, a session is told of them all at once.
  const from = attempt.update?.from ?? attempt.baselineTree;
  const isBack = from === baselineTree && conflicts.length === 0 && !attempt.update?.sent;
  const update = hasBegun && !isBack ? { from, applied, snapshot, unfinished, sent: false } : null;
  const phase: Phase =
    result && conflicts.length === 0 && (isBack ? !unfinished : canBeKept(task))
      ? { kind: 'capturing', result, why: 'recheck' }
      : { kind: 'working', result, followUp: unsentRevisionOf(attempt.phase) };
  const changes: AttemptChange[] = [
    { type: 'carried', baselineTree, agent: work.agent },
    { type: 'update-changed', update },
    { type: 'conflicts-changed', files: conflicts },
    { type: 'workspace-changed', workspace: null },
    { type: 'verdicts-given', verdicts: [] },
    { type: 'fixes-changed', fixesLeft: fixAttempts },
    phaseChanged(phase),
  ];
  return [
    ...(taken ? [taken] : []),
    ...(attempt.phase.kind === 'accepted' ? concernsSettled(task, attempt) : []),
    ...onAttempt(task, attempt, ...changes),
    ...activityEnded(task),
  ];
}

/** Whether the task's work needs no session on a new baseline, if it applies and passes there. */
export function canBeKept(task: Task): boolean {
  const attempt = attemptOf(task);
  return policyOf(task) === 'keep' && attempt !== null && !isUnfinished(attempt);
}

/** Work that only waits for its update is as finished as it was before. */
function isUnfinished({ phase, update, workspace }: Attempt): boolean {
  // Its last turn was in a workspace that has been deleted.
  if (phase.kind === 'capturing' && phase.why === 'work') return workspace === null;
  if (phase.kind !== 'working') return false;
  return !update || update.sent || update.unfinished || unsentRevisionOf(phase) !== null;
}

/** A person who accepted the work is not asked about the same concerns again. */
function concernsSettled(task: Task, attempt: Attempt): RunEvent[] {
  const owner = { task: task.spec.id, attempt: attempt.id };
  const codes = REVIEW_WARNINGS.filter((code) => attempt.warnings.some((it) => it.code === code));
  return [
    ...(attempt.blocked
      ? onAttempt(task, attempt, { type: 'blocked-changed', blocked: null })
      : []),
    ...codes.map((code): RunEvent => ({ type: 'warnings-withdrawn', ...owner, code })),
  ];
}

/**
 * Gives these tasks a command's policy, or else their own again. Another task's override ends
 * once the change that it was given for has reached that task.
 */
export function overridePolicy(
  run: Run,
  ids: ReadonlySet<string>,
  policy: UpstreamPolicy | undefined,
): RunEvent[] {
  return [...run.tasks].flatMap(([id, task]): RunEvent[] => {
    const remaining = task.policyOverride && awaitsChange(run, id) ? task.policyOverride : null;
    const wanted =
      ids.has(publicIdOf(task.spec)) && attemptOf(task)?.agent ? (policy ?? null) : remaining;
    return wanted === task.policyOverride
      ? []
      : [{ type: 'policy-overridden', task: id, policy: wanted }];
  });
}

function awaitsChange(run: Run, id: string): boolean {
  return ['upstream', 'merge', 'resolution', 'carry', 'restart'].includes(assess(run, id).need);
}
