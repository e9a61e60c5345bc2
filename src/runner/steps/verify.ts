import type { Result } from '../../common/revisions';
import type { Verdict } from '../../engine/attempt';
import type { AttemptInput, Outcome } from '../../engine/steps';
import { reviewReasonFor } from '../../engine/verdicts';
import { programChecksOf, type TaskSpec } from '../../plan/spec';
import { runChecks, verdictOf } from './checks';
import type { StepContext } from './context';
import { openWorkspace } from './workspace';

/** Holds a result against the task's outputs and checks, until one fails. */
export async function verify(input: AttemptInput, context: StepContext): Promise<Outcome> {
  const { task, attempt } = input;
  const [{ spec }, { result }] = [task, attempt.phase];
  if (!result) throw new Error(`${spec.id} has no result to verify.`);
  const verdicts = await verifyOutputs(spec, result, context);
  if (verdicts.some(({ outcome }) => outcome === 'fail')) {
    return { kind: 'verified', verdicts, output: '' };
  }

  const checks = programChecksOf(spec);
  // A merge, or work that was kept, has had no workspace so far, and a person may want to edit it.
  const isReviewed =
    attempt.phase.kind !== 'accepted' && reviewReasonFor(spec, attempt, result.tree) !== null;
  const needsWorkspace = checks.length > 0 || (isReviewed && !attempt.workspace);
  const opened = needsWorkspace ? await openWorkspace(input, context) : null;
  const [first] = checks;
  if (!opened || !first) return { kind: 'verified', verdicts, output: '' };
  if (opened.setupFailure !== null) {
    verdicts.push(verdictOf(spec, first, result, opened.setupFailure));
    return { kind: 'verified', verdicts, output: '' };
  }

  const baseline = (): Promise<string> => context.results.startOf(spec, result);
  const { purposes, workspace: settings } = input;
  const { revisions, sessions } = attempt;
  const subject = { spec, result, baseline, purposes, revisions, sessions, settings };
  const checked = await runChecks(checks, { ...subject, workspace: opened.workspace }, context);
  if (checked.kind !== 'verified') return checked;
  context.report({ type: 'check-ran', output: checked.output });
  return { ...checked, verdicts: [...verdicts, ...checked.verdicts] };
}

export function verifyOutputs(
  spec: TaskSpec,
  result: Result,
  { results }: StepContext,
): Promise<Verdict[]> {
  const gates = spec.gates.filter((gate) => gate.kind === 'outputs');
  return Promise.all(
    gates.map(async (gate) => {
      const missing = await results.missingOutputs(result, gate.paths);
      const failure = `These outputs are missing (a file that git ignores does not count): ${missing.join(', ')}`;
      return verdictOf(spec, gate, result, missing.length > 0 ? failure : null);
    }),
  );
}
