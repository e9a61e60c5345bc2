import { isDeepStrictEqual } from 'node:util';
import { REVIEW_WARNINGS } from '../common/warning';
import { listed } from '../common/words';
import { gatesKeyOf, isCheck, type Gate, type TaskSpec } from '../plan/spec';
import type { ReviewReason } from '../protocol/status';
import type { Attempt, Verdict } from './attempt';

/** Whether the attempt's verdicts are about its result and about the gates that apply now. */
export function hasCurrentVerdicts(spec: TaskSpec, { verdicts, phase }: Attempt): boolean {
  if (verdicts.length === 0) return !spec.gates.some(isCheck);
  const key = gatesKeyOf(spec);
  return verdicts.every(({ gatesKey, tree }) => gatesKey === key && tree === phase.result?.tree);
}

/** What makes a person look at this tree, whatever the task's gates say. */
export function concernWith(
  { blocked, warnings, baselineTree, verdicts }: Attempt,
  tree: string,
): { reason: ReviewReason; message: string } | null {
  if (blocked && (blocked.kind === 'stated' || tree !== baselineTree)) {
    return { reason: 'blocked', message: blocked.why };
  }
  for (const reason of REVIEW_WARNINGS) {
    const warning = warnings.findLast(({ code }) => code === reason);
    if (warning) return { reason, message: warning.message };
  }
  const open = verdicts.find((it) => it.outcome === 'no-verdict' && it.tree === tree);
  return open ? { reason: 'no-verdict', message: open.detail } : null;
}

/** Why only a person can accept this tree, if so. */
export function reviewReasonFor(
  { gates }: TaskSpec,
  attempt: Attempt,
  tree: string,
): ReviewReason | null {
  const has = (kind: Gate['kind']): boolean => gates.some((gate) => gate.kind === kind);
  const concern = concernWith(attempt, tree);
  if (concern) return concern.reason;
  if (has('changed') && tree === attempt.baselineTree) return 'no-changes';
  return has('person') ? 'requested' : null;
}

/** A person accepts `tree`. A check that has not passed on that very tree is overridden. */
export function acceptanceOf(spec: TaskSpec, known: readonly Verdict[], tree: string): Verdict[] {
  const gatesKey = gatesKeyOf(spec);
  return spec.gates.flatMap((gate): Verdict[] => {
    const verdict = { gate, gatesKey, tree, outcome: 'pass', detail: '' } as const;
    if (!isCheck(gate)) return gate.kind === 'person' ? [verdict] : [];
    const given = known.filter((each) => isDeepStrictEqual(each.gate, gate));
    const onTree = given.findLast((each) => each.tree === tree);
    if (onTree?.outcome === 'pass') return [{ ...onTree, gatesKey }];
    const failure = given.findLast(({ outcome }) => outcome !== 'pass');
    const detail = failure?.detail ?? 'The check did not run on the accepted files.';
    return [{ ...failure, ...verdict, outcome: 'overridden', detail }];
  });
}

/** What a person has overridden by accepting the attempt's result, if anything. */
export function overrideOf({ verdicts, conflicts }: Attempt): { detail: string } | undefined {
  if (conflicts.length > 0) return { detail: markersRemain(conflicts) };
  return verdicts.find(({ outcome }) => outcome === 'overridden');
}

export function markersRemain(files: readonly string[]): string {
  return `Conflict markers remain in ${listed(files)}.`;
}
