import type { Result } from '../../common/revisions';
import type { Verdict } from '../../engine/model';
import type { AttemptInput, Outcome } from '../../engine/steps';
import { checkCommandsOf, gatesKeyOf, type Gate, type TaskSpec } from '../../plan/spec';
import type { StepContext } from './context';
import { excerptOf } from './excerpt';
import { openWorkspace } from './workspace';

/** Holds a result against the task's outputs and checks, until one fails. */
export async function verify(input: AttemptInput, context: StepContext): Promise<Outcome> {
  const { spec } = input.task;
  const { result } = input.attempt.phase;
  if (!result) throw new Error(`${spec.id} has no result to verify.`);
  const verdicts = await verifyOutputs(spec, result, context);
  if (verdicts.some(({ outcome }) => outcome === 'fail')) {
    return { kind: 'verified', verdicts, output: '' };
  }

  const commands = checkCommandsOf(spec);
  if (commands.length === 0) {
    // A task with no work has had no workspace so far, and a reviewer may want to edit it.
    const isReviewed = spec.gates.some(({ kind }) => kind === 'person');
    if (spec.work.kind === 'none' && isReviewed) await openWorkspace(input, context);
    return { kind: 'verified', verdicts, output: '' };
  }

  const { workspace } = await openWorkspace(input, context);
  context.show({ stage: 'check' });
  const ends = await workspace.check(commands, context);
  for (const [i, { failure }] of ends.entries()) {
    const gate = { kind: 'command', command: commands[i] ?? '' } as const;
    verdicts.push(verdictOf(spec, gate, result, failure && `The check ${failure}`));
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
