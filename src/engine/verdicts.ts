import { isDeepStrictEqual } from 'node:util';
import { gatesKeyOf, isCheck, type Gate, type TaskSpec } from '../plan/spec';
import type { Attempt, Verdict } from './model';

/** Whether the attempt's verdicts are about its result and about the gates that apply now. */
export function hasCurrentVerdicts(spec: TaskSpec, { verdicts, phase }: Attempt): boolean {
  if (verdicts.length === 0) return !spec.gates.some(isCheck);
  const key = gatesKeyOf(spec);
  return verdicts.every(({ gatesKey, tree }) => gatesKey === key && tree === phase.result?.tree);
}

/** The first gate that only a person can open for this tree, if any. */
export function reviewReasonFor(
  { gates }: TaskSpec,
  { baselineTree }: Attempt,
  tree: string,
): 'no-changes' | 'requested' | null {
  const has = (kind: Gate['kind']): boolean => gates.some((gate) => gate.kind === kind);
  if (has('changed') && tree === baselineTree) return 'no-changes';
  return has('person') ? 'requested' : null;
}

/** A person accepts `tree`. A check that has not passed on that very tree is overridden. */
export function acceptanceOf(spec: TaskSpec, known: readonly Verdict[], tree: string): Verdict[] {
  const gatesKey = gatesKeyOf(spec);
  return spec.gates.flatMap((gate): Verdict[] => {
    const verdict = { gate, gatesKey, tree, outcome: 'pass', detail: '' } as const;
    if (!isCheck(gate)) return gate.kind === 'person' ? [verdict] : [];
    const given = known.filter((each) => isDeepStrictEqual(each.gate, gate));
    if (given.findLast((each) => each.tree === tree)?.outcome === 'pass') return [verdict];
    const failure = given.findLast(({ outcome }) => outcome !== 'pass');
    const detail = failure?.detail ?? 'The check did not run on the accepted files.';
    return [{ ...verdict, outcome: 'overridden', detail }];
  });
}

export function overrideOf({ verdicts }: Attempt): Verdict | undefined {
  return verdicts.find(({ outcome }) => outcome === 'overridden');
}
