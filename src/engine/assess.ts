import { isDeepStrictEqual } from 'node:util';
import type { Rev } from '../common/revisions';
import { workerOf } from '../plan/spec';
import type { TaskStateView } from '../protocol/status';
import type { UpstreamPolicy } from '../workflow/model';
import { activityOf } from './activity';
import { AssessmentCache } from './assessment-cache';
import type { Attempt } from './attempt';
import {
  attemptOf,
  baseOf,
  conflictOf,
  taskOf,
  winnerOf,
  type Resolution,
  type Run,
  type Task,
} from './model';
import { hasCurrentVerdicts } from './verdicts';

/**
 * All that follows from a task's record and its upstream. Scheduling, status, actions and the dry
 * run read this. None of it is stored, so none of it goes stale.
 */
interface Assessment {
  need: Need;
  /** While the baseline is unknown, this assumes that it will come out unchanged. */
  progress: AttemptProgress;
  /** The attempt, if it is known to be current. */
  current: Attempt | null;
  /** The upstream results to merge; null while one of them is yet to be made. */
  inputs: readonly Rev[] | null;
  baseline: Rev | null;
  /** What goes downstream. It is known before `need` is `nothing` if only a check is pending. */
  provides: readonly Rev[] | null;
}

/** What comes next on a task's way to being accepted. */
type Need =
  | 'upstream'
  | 'merge'
  | 'resolution'
  | 'start'
  | 'restart'
  | 'carry'
  | 'work'
  | 'capture'
  | 'verify'
  | 'recommit'
  | 'decision'
  /** Their work, or the choice among them. */
  | 'candidates'
  /** The winner's result. */
  | 'take'
  /** The items of its `forEach`. */
  | 'list'
  | 'nothing';

export type AttemptProgress = keyof typeof NEEDS;

const NEEDS = {
  'not-started': 'start',
  'work-changed': 'restart',
  // Also half a command, which cannot be continued.
  abandoned: 'restart',
  // Unless the task's policy is to redo it.
  'baseline-changed': 'carry',
  working: 'work',
  finished: 'capture',
  captured: 'verify',
  // A person may have edited the workspace, and the checks must see what would be accepted.
  rejected: 'capture',
  'review-outdated': 'capture',
  review: 'decision',
  'accepted-outdated': 'verify',
  accepted: 'nothing',
} as const satisfies Record<string, Need>;

/** A task that is no longer planned has no upstream, and so waits for ever. */
export function assess(run: Run, id: string): Assessment {
  return cacheOf(run).assessments.get(id) ?? withoutInputs(taskOf(run, id));
}

export function isPlanned(run: Run, id: string): boolean {
  return cacheOf(run).assessments.has(id);
}

/** The tasks that are neither done nor waiting for their upstream, longest chain first. */
export function unsettledTasksOf(run: Run): Iterable<string> {
  return cacheOf(run).unsettled;
}

/** Each task, once for each time that it was assessed. A new plan begins a new list. */
export function assessmentLogOf(run: Run): readonly string[] {
  return cacheOf(run).log;
}

/** The state that a task has whatever its upstream does. Null if it is idle and needs nobody. */
export function ownStateOf(run: Run, task: Task): TaskStateView | null {
  const activity = activityOf(task);
  switch (activity.kind) {
    case 'running':
      return activity.attention
        ? { state: 'needs-input', reason: activity.attention.reason }
        : { state: 'running', reason: activity.stage };
    case 'rate-limited':
      return { state: 'waiting', reason: 'rate-limit' };
    case 'failed':
      return { state: 'failed', reason: activity.reason };
    case 'stopped':
      return { state: 'stopped', reason: activity.reason };
    case 'idle': {
      const [conflict, phase] = [conflictOf(run, task), attemptOf(task)?.phase];
      if (conflict?.handedOver && conflict.owner === task.spec.id) {
        return { state: 'needs-input', reason: 'conflict' };
      }
      return phase?.kind === 'review' ? { state: 'review', reason: phase.reason } : null;
    }
  }
}

/** What becomes of the task's work when its baseline changes. */
export function policyOf({ spec, policyOverride, restoring }: Task): UpstreamPolicy {
  // A command costs no model time, and a snapshot that is being restored is simply applied again.
  if (spec.work.kind !== 'agent' || restoring !== null) return 'redo';
  return policyOverride ?? spec.onUpstreamChange;
}

/** The conflicts that were resolved to make the task's present baseline. */
export function resolutionsOf(run: Run, task: Task): Resolution[] {
  const { last } = task.merge;
  const isCurrent =
    last && 'baseline' in last && last.baseline === assess(run, task.spec.id).baseline;
  return isCurrent ? last.resolutions.flatMap((key) => run.resolutions.get(key) ?? []) : [];
}

/** Names what a baseline is made of, to tell later whether it is still the one needed. */
export function mergeInputsOf({ merge }: Task, inputs: readonly Rev[]): string[] {
  return [...inputs.map(({ commit }) => commit), ...merge.extraInputs.map(({ to }) => to)];
}

function assessTask(run: Run, task: Task, known: ReadonlyMap<string, Assessment>): Assessment {
  const { dependencies, inherits } = task.spec;
  if (run.settings.after?.result === null) return withoutInputs(task);
  let upstreamSettled = true;
  const provided: (readonly Rev[])[] = [];
  for (const id of dependencies) {
    const upstream = known.get(id);
    if (!upstream?.provides) return withoutInputs(task);
    upstreamSettled &&= upstream.need === 'nothing';
    provided.push(upstream.provides);
  }
  if (inherits.length > 0) provided.push([run.header.base, ...inherits]);
  const assessment = withInputs(run, task, distinct(provided, run.header.base), known);
  return upstreamSettled ? assessment : { ...assessment, need: 'upstream' };
}

function distinct(lists: (readonly Rev[])[], base: Rev): readonly Rev[] {
  if (lists.length <= 1) return lists[0] ?? [base];
  return [...new Map(lists.flat().map((rev) => [rev.commit, rev])).values()];
}

function withoutInputs(task: Task): Assessment {
  const unknown = { current: null, inputs: null, baseline: null, provides: null };
  return { need: 'upstream', progress: progressOf(task, null), ...unknown };
}

function withInputs(
  run: Run,
  task: Task,
  upstream: readonly Rev[],
  known: ReadonlyMap<string, Assessment>,
): Assessment {
  // A skipped task passes on no base of its own: that would outdate the results after it.
  if (task.skipped || task.spec.forEach?.source.kind === 'list') {
    return { ...withoutInputs(task), need: 'nothing', inputs: upstream, provides: upstream };
  }
  const inputs = onBase(upstream, run.header.base, baseOf(task));
  const baseline = baselineOf(run, task, inputs);
  if (task.spec.forEach) return { ...asItsList(task, baseline), inputs, provides: upstream };
  if (typeof baseline === 'string') return { ...withoutInputs(task), need: baseline, inputs };
  if (task.spec.candidates.length > 0)
    return { ...asItsWinner(run, task, known), inputs, baseline };

  const progress = progressOf(task, baseline);
  const next =
    NEEDS[progress] === 'carry' && policyOf(task) === 'redo' ? 'restart' : NEEDS[progress];
  const current = next === 'restart' || next === 'carry' ? null : attemptOf(task);
  const phase = current?.phase;
  const result = phase?.kind === 'working' || phase?.kind === 'capturing' ? null : phase?.result;
  // On another commit with the same tree, later merges would take the wrong history as their base.
  const need = result && result.baseline !== baseline.commit ? 'recommit' : next;
  const provides = phase?.kind === 'accepted' && need !== 'recommit' ? [phase.result] : null;
  return { need, progress, current, inputs, baseline, provides };
}

/** A task with a `forEach` passes its upstream on to its items, also while it lists them anew. */
function asItsList(task: Task, baseline: Rev | 'merge' | 'resolution'): Assessment {
  if (typeof baseline === 'string') return { ...withoutInputs(task), need: baseline };
  const { listing, spec } = task;
  const isListed =
    listing?.tree === baseline.tree && isDeepStrictEqual(listing.source, spec.forEach?.source);
  return { ...withoutInputs(task), need: isListed ? 'nothing' : 'list', baseline };
}

/** A task with candidates does no work. It is as far as the one that has been chosen. */
function asItsWinner(
  run: Run,
  task: Task,
  known: ReadonlyMap<string, Assessment>,
): Omit<Assessment, 'inputs' | 'baseline'> {
  const [attempt, winner] = [attemptOf(task), winnerOf(run, task)];
  const nothing = { current: null, provides: null };
  if (attempt?.takenFrom === null) return { ...nothing, need: 'restart', progress: 'work-changed' };
  const won = winner && known.get(winner.spec.id);
  if (!won?.provides) return { ...nothing, need: 'candidates', progress: 'not-started' };

  const phase = attempt?.phase;
  const isTaken = phase?.kind === 'accepted' && phase.result.commit === won.provides[0]?.commit;
  const isUpToDate = isTaken && isDeepStrictEqual(attempt?.verdicts, won.current?.verdicts);
  const need = won.need !== 'nothing' ? 'candidates' : isUpToDate ? 'nothing' : 'take';
  return isTaken
    ? { need, progress: 'accepted', current: attempt, provides: [phase.result] }
    : { ...nothing, need, progress: 'not-started' };
}

/** A newer base takes the place of the run's first. */
function onBase(inputs: readonly Rev[], first: Rev, base: Rev): readonly Rev[] {
  if (base.commit === first.commit) return inputs;
  return [...inputs.filter(({ commit }) => commit !== first.commit), base];
}

function baselineOf(run: Run, task: Task, inputs: readonly Rev[]): Rev | 'merge' | 'resolution' {
  const wanted = mergeInputsOf(task, inputs);
  if (wanted.length === 1 && inputs[0]) return inputs[0];
  const { last } = task.merge;
  if (!last || !haveSameItems(last.inputs, wanted)) return 'merge';
  if ('baseline' in last) return last.baseline;
  return conflictOf(run, task) ? 'resolution' : 'merge';
}

function progressOf(task: Task, baseline: Rev | null): AttemptProgress {
  const [{ spec }, attempt] = [task, attemptOf(task)];
  if (!attempt) return 'not-started';
  if (attempt.workKey !== spec.workKey) return 'work-changed';
  const { phase, activity } = attempt;
  if (phase.kind === 'abandoned' || phase.kind === 'discarded') return 'abandoned';
  const canGoOn = workerOf(spec) !== null || activity.kind === 'running';
  if (phase.kind === 'working' && !canGoOn) return 'abandoned';
  if (baseline && baseline.tree !== attempt.baselineTree) return 'baseline-changed';
  switch (phase.kind) {
    case 'capturing':
      return 'finished';
    case 'checking':
      return 'captured';
    case 'review':
      return hasCurrentVerdicts(spec, attempt) ? 'review' : 'review-outdated';
    case 'accepted':
      return hasCurrentVerdicts(spec, attempt) ? 'accepted' : 'accepted-outdated';
    default:
      return phase.kind;
  }
}

const caches = new WeakMap<Run, AssessmentCache<Assessment>>();

function cacheOf(run: Run): AssessmentCache<Assessment> {
  let cache = caches.get(run);
  if (cache?.order !== run.order) caches.set(run, (cache = new AssessmentCache(run, RULES)));
  cache.refresh();
  return cache;
}

const RULES = {
  assess: assessTask,
  differsDownstream,
  isUnsettled: ({ need }: Assessment): boolean => need !== 'upstream' && need !== 'nothing',
};

function differsDownstream(before: Assessment | undefined, after: Assessment): boolean {
  return (
    (before?.need === 'nothing') !== (after.need === 'nothing') ||
    !haveSameItems(before?.provides ?? [], after.provides ?? [])
  );
}

function haveSameItems<T>(a: readonly T[], b: readonly T[]): boolean {
  return a.length === b.length && a.every((item, i) => item === b[i]);
}
