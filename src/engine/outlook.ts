import { INTEGRATION } from '../workflow/model';
import { checksOf } from './plan';
import type { Attempt, Rev } from './records';
import { conflictOf, taskOf, type Run, type TaskRecord } from './run';

/** What stands between a task and acceptance. */
type Need =
  | 'upstream'
  | 'join'
  | 'resolution'
  | 'start'
  | 'restart'
  | 'work'
  | 'collect'
  | 'verify'
  | 'recommit'
  | 'decision'
  | 'nothing';

/** Where a task stands, given its upstream. Nothing of this is stored, so none of it goes stale. */
export interface Outlook {
  need: Need;
  /** The upstream results to merge; null while one of them is yet to be made. */
  inputs: readonly Rev[] | null;
  baseline: Rev | null;
  /** What goes downstream. It is known before `need` is `nothing` if only a check is pending. */
  offer: readonly Rev[] | null;
}

interface Memo extends Pick<Run, 'graph' | 'extras' | 'revision'> {
  outlooks: Map<string, Outlook>;
  /** The record that each outlook was worked out from. */
  assessed: Map<string, TaskRecord>;
}

const memos = new WeakMap<Run, Memo>();

/** The outlook of each planned task. One that has not changed since the last call is the same object. */
export function outlooksOf(run: Run): ReadonlyMap<string, Outlook> {
  const { graph, extras } = run;
  let memo = memos.get(run);
  if (memo?.graph !== graph || memo.extras !== extras) {
    memo = { graph, extras, revision: -1, outlooks: new Map(), assessed: new Map() };
    memos.set(run, memo);
  }
  if (memo.revision !== run.revision) refresh(run, memo);
  return memo.outlooks;
}

export function outlookOf(run: Run, id: string): Outlook {
  return outlooksOf(run).get(id) ?? UNKNOWN;
}

/** Names what a join is made of, to tell later whether it is still the one needed. */
export function joinInputs(run: Run, id: string, inputs: readonly Rev[]): string[] {
  const extras = id === INTEGRATION ? run.extras : [];
  return [...inputs.map(({ commit }) => commit), ...extras.map(({ to }) => to)];
}

/** Whether the attempt was made for this instruction and this inherited tree. */
export function stands(task: TaskRecord, attempt: Attempt, baseline: Rev): boolean {
  return (
    !attempt.abandoned &&
    attempt.fingerprint === task.plan.fingerprint &&
    attempt.inherited === baseline.tree
  );
}

const UNKNOWN: Outlook = { need: 'upstream', inputs: null, baseline: null, offer: null };

function refresh(run: Run, memo: Memo): void {
  const { outlooks, assessed } = memo;
  const changed = new Set<string>();
  const hasChanged = (id: string): boolean => changed.has(id);
  for (const id of run.graph.dependencyOrder) {
    const task = taskOf(run, id);
    const metConflict = task.join !== null && 'conflict' in task.join;
    if (assessed.get(id) === task && !metConflict && !task.plan.dependencies.some(hasChanged))
      continue;
    const outlook = assess(run, task, outlooks);
    if (outlook !== outlooks.get(id)) changed.add(id);
    outlooks.set(id, outlook);
    assessed.set(id, task);
  }
  memo.revision = run.revision;
}

function assess(run: Run, task: TaskRecord, known: ReadonlyMap<string, Outlook>): Outlook {
  let upstreamSettled = true;
  const offers: (readonly Rev[])[] = [];
  for (const id of task.plan.dependencies) {
    const upstream = known.get(id);
    if (!upstream?.offer) return UNKNOWN;
    upstreamSettled &&= upstream.need === 'nothing';
    offers.push(upstream.offer);
  }
  if (task.plan.inherits) offers.push([run.origin.base, ...task.plan.inherits]);
  const outlook = assessOwn(run, task, distinct(offers, run.origin.base));
  return upstreamSettled ? outlook : { ...outlook, need: 'upstream' };
}

function distinct(offers: (readonly Rev[])[], base: Rev): readonly Rev[] {
  if (offers.length <= 1) return offers[0] ?? [base];
  return [...new Map(offers.flat().map((version) => [version.commit, version])).values()];
}

function assessOwn(run: Run, task: TaskRecord, inputs: readonly Rev[]): Outlook {
  if (task.skipped) return { need: 'nothing', inputs, baseline: null, offer: inputs };
  const baseline = baselineOf(run, task, inputs);
  if (typeof baseline === 'string') return { need: baseline, inputs, baseline: null, offer: null };

  const need = needOn(task, baseline);
  const progress = task.attempt?.progress;
  const handsOn = progress?.at === 'accepted' && (need === 'nothing' || need === 'verify');
  return { need, inputs, baseline, offer: handsOn ? [progress.result] : null };
}

function baselineOf(
  run: Run,
  task: TaskRecord,
  inputs: readonly Rev[],
): Rev | 'join' | 'resolution' {
  const wanted = joinInputs(run, task.plan.id, inputs);
  if (wanted.length === 1 && inputs[0]) return inputs[0];
  const { join } = task;
  const current =
    join?.inputs.length === wanted.length && join.inputs.every((commit, i) => commit === wanted[i]);
  if (!current) return 'join';
  if ('baseline' in join) return join.baseline;
  return conflictOf(run, task) ? 'resolution' : 'join';
}

function needOn(task: TaskRecord, baseline: Rev): Need {
  const { attempt, plan } = task;
  if (!attempt) return 'start';
  if (!stands(task, attempt, baseline)) return 'restart';
  const { progress } = attempt;
  // Half a command cannot be continued.
  if (progress.at === 'unfinished') return plan.work.kind === 'agent' ? 'work' : 'restart';
  if (progress.at === 'finished') return 'collect';
  // On another commit with the same tree, later merges would take the wrong history as their base.
  if (progress.result.baseline !== baseline.commit) return 'recommit';
  if (progress.at === 'produced') return 'verify';
  const checked = progress.checks === checksOf(plan);
  if (progress.at === 'accepted') return checked ? 'nothing' : 'verify';
  // A person may have edited the worktree meanwhile, and the check must see what would be accepted.
  return checked && progress.at === 'review' ? 'decision' : 'collect';
}
