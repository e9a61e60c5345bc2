import type { Result } from '../../common/revisions';
import { shorten } from '../../common/words';
import type { Verdict } from '../../engine/model';
import type { AttemptInput, Outcome } from '../../engine/steps';
import { reviewReasonFor } from '../../engine/verdicts';
import { checkCommandsOf, gatesKeyOf, type Gate, type TaskSpec } from '../../plan/spec';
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

  const commands = checkCommandsOf(spec);
  if (commands.length === 0) {
    // A merge, or work that was kept, has had no workspace so far, and a reviewer may want to edit it.
    const isReviewed =
      attempt.phase.kind !== 'accepted' && reviewReasonFor(spec, attempt, result.tree) !== null;
    if (isReviewed && !attempt.workspace) await openWorkspace(input, context);
    return { kind: 'verified', verdicts, output: '' };
  }

  const { workspace, setupFailure } = await openWorkspace(input, context);
  const gateAt = (i: number): Gate => ({ kind: 'command', command: commands[i] ?? '' });
  if (setupFailure !== null) {
    verdicts.push(verdictOf(spec, gateAt(0), result, setupFailure));
    return { kind: 'verified', verdicts, output: '' };
  }
  context.show({ stage: 'check' });
  const ends = await workspace.check(commands, context);
  for (const [i, { failure }] of ends.entries()) {
    verdicts.push(verdictOf(spec, gateAt(i), result, failure && `The check ${failure}`));
  }
  const output = excerptOf(ends.at(-1)?.output ?? '');
  context.report({ type: 'check-ran', output });
  return { kind: 'verified', verdicts, output };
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

function verdictOf(spec: TaskSpec, gate: Gate, { tree }: Result, failure: string | null): Verdict {
  const outcome = failure === null ? 'pass' : 'fail';
  return { gate, gatesKey: gatesKeyOf(spec), tree, outcome, detail: failure ?? '' };
}

const HEAD_LINES = 10;
const TAIL_LINES = 60;
const EARLIER_LINES = 40;
const LINES_AFTER_A_SIGN = 2;
const LONGEST_LINE = 300;
const SIGN_OF_FAILURE = /error|fail|panic|exception|assert|not ok|✗|✘|×/i;
/** The name of a test that passed may well speak of errors. */
const SIGN_OF_SUCCESS = /^\s*(✓|✔|√|ok\b|PASS\b)|(\bPASSED|\.\.\. ok)\b/;

/** The useful part of a command's output: its start, its end, and the first signs of failure. */
export function excerptOf(output: string): string {
  const lines = output.trimEnd().split('\n');
  const tailStart = Math.max(0, lines.length - TAIL_LINES);
  const kept = new Set<number>();
  for (let i = 0; i < tailStart && kept.size < EARLIER_LINES; i++) {
    const line = lines[i] ?? '';
    if (!SIGN_OF_FAILURE.test(line) || SIGN_OF_SUCCESS.test(line)) continue;
    for (let after = 0; after <= LINES_AFTER_A_SIGN; after++) kept.add(i + after);
  }
  const isKept = (i: number): boolean => i < HEAD_LINES || i >= tailStart || kept.has(i);
  return lines
    .flatMap((line, i) => {
      if (isKept(i)) return shorten(line, LONGEST_LINE);
      return isKept(i - 1) ? '[…]' : [];
    })
    .join('\n');
}
