import type { Rev } from '../../common/revisions';
import type { AgentSession, Verdict } from '../../engine/attempt';
import type { Answer } from '../../engine/model';
import type { Outcome } from '../../engine/steps';
import type { Workspace } from '../../executor/executor';
import {
  gatesKeyOf,
  questionKeyOf,
  type Gate,
  type ProgramCheck,
  type Reviewer,
  type TaskSpec,
  type WorkspaceSettings,
} from '../../plan/spec';
import { labelOf } from '../../workflow/model';
import { ask } from './ask';
import type { StepContext } from './context';
import { excerptOf } from './excerpt';
import { CHECK_VERDICTS, checkPrompt, type Reviewed } from './review-prompts';

/** A result, with all that its checks need. */
interface CheckSubject extends Omit<Reviewed, 'baseline'> {
  spec: TaskSpec;
  result: Rev;
  baseline(): Promise<string>;
  /** It holds the result. Commands run there. */
  workspace: Workspace;
  /** For the workspace of an agent that is a check. */
  settings: WorkspaceSettings;
  sessions: readonly AgentSession[];
}

/** Runs checks in their order, until one fails. An agent's error is no verdict, and ends the step. */
export async function runChecks(
  checks: ProgramCheck[],
  subject: CheckSubject,
  context: StepContext,
): Promise<Outcome> {
  const { spec, result, workspace } = subject;
  const verdicts: Verdict[] = [];
  let output = '';
  for (let check; (check = checks[verdicts.length]) && verdicts.at(-1)?.outcome !== 'fail';) {
    context.show({ stage: 'check' });
    if (check.kind === 'agent') {
      const answer = await askReviewer(check, subject, context);
      if ('kind' in answer) return answer;
      verdicts.push({ ...verdictOf(spec, check, result, null), ...verdictIn(answer, check) });
      if (answer.verdict === 'fail') output = answer.message;
      continue;
    }
    // One command may need what the one before it has written.
    const commands = commandsAtStartOf(checks.slice(verdicts.length));
    const ends = await workspace.check(commands, context, spec.cwd);
    for (const [i, { failure }] of ends.entries()) {
      const gate = { kind: 'command', command: commands[i] ?? '' } as const;
      verdicts.push(verdictOf(spec, gate, result, failure && `The check ${failure}`));
    }
    output = excerptOf(ends.at(-1)?.output ?? '');
  }
  return { kind: 'verified', verdicts, output };
}

function commandsAtStartOf([first, ...rest]: ProgramCheck[]): string[] {
  return first?.kind === 'command' ? [first.command, ...commandsAtStartOf(rest)] : [];
}

function askReviewer(
  reviewer: Reviewer,
  subject: CheckSubject,
  context: StepContext,
): Promise<Answer | Outcome> {
  const { spec, result, sessions, settings, purposes, revisions } = subject;
  const asked = JSON.stringify([
    purposes.map(({ workKey }) => workKey).sort(),
    revisions,
    spec.checkInputsKey,
  ]);
  return ask(
    {
      key: questionKeyOf(reviewer, asked, result.tree),
      agent: reviewer.agent,
      verdicts: CHECK_VERDICTS,
      task: spec.id,
      sessions,
      start: { commit: result.commit, tree: result.tree },
      workspace: settings,
      cwd: spec.cwd,
      stage: 'check',
      prompt: async () => {
        const baseline = await subject.baseline();
        return {
          text: checkPrompt(reviewer.prompt, { ...subject, baseline }),
          revisions: [baseline],
        };
      },
    },
    context,
  );
}

function verdictIn(
  { verdict, message: findings }: Answer,
  { agent }: Reviewer,
): Pick<Verdict, 'outcome' | 'detail' | 'findings'> {
  const review = `The review by ${labelOf(agent.agent)}`;
  if (verdict === 'pass') return { outcome: verdict, detail: '', findings };
  if (verdict === 'fail')
    return { outcome: verdict, detail: `${review} found fault with it.`, findings };
  const detail = `${review} ended with neither "PLAIT: pass" nor "PLAIT: fail".`;
  return { outcome: 'no-verdict', detail, findings };
}

export function verdictOf(
  spec: TaskSpec,
  gate: Gate,
  { tree }: Rev,
  failure: string | null,
): Verdict {
  const outcome = failure === null ? 'pass' : 'fail';
  return { gate, gatesKey: gatesKeyOf(spec), tree, outcome, detail: failure ?? '' };
}
