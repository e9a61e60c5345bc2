import type { Result } from '../../common/revisions';
import { PAIR_LABELS } from '../../engine/candidates';
import type { Outcome, StepInput } from '../../engine/steps';
import { helperCommit } from '../../git/commits';
import { ask } from './ask';
import type { StepContext } from './context';
import { judgePrompt, type Contender } from './review-prompts';
import { moveTaskBranch } from './workspace';

// The steps by which a task gets from its candidates to one result.

/** Has an agent compare two results. */
export async function judge(
  input: StepInput & { step: 'judge' },
  context: StepContext,
): Promise<Outcome> {
  const {
    task,
    judge: { agent, prompt },
    pair,
    baseline,
  } = input;
  const answer = await ask(
    {
      key: input.question,
      agent,
      verdicts: PAIR_LABELS,
      task: task.spec.id,
      sessions: task.merge.sessions,
      start: baseline,
      workspace: input.workspace,
      stage: 'judge',
      prompt: async () => {
        const contenders = await Promise.all(
          pair.map((result, at) => withoutItsMaker(result, PAIR_LABELS[at] ?? '', context)),
        );
        const text = judgePrompt(prompt, task.spec, baseline.commit, contenders);
        return { text, revisions: contenders.map(({ commit }) => commit) };
      },
    },
    context,
  );
  return 'kind' in answer ? answer : { kind: 'compared' };
}

/** A result's own commit may name the agent that made it. */
async function withoutItsMaker(
  { tree, baseline }: Result,
  label: string,
  { repository, results }: StepContext,
): Promise<Contender> {
  const commit = await helperCommit(repository, {
    tree,
    parents: [baseline],
    message: `Result ${label}`,
  });
  return { label, commit, changes: await results.describe({ from: baseline, to: tree }) };
}

/** Puts the task's branch on the winner's result. */
export async function take(
  { task, result }: StepInput & { step: 'take' },
  context: StepContext,
): Promise<Outcome> {
  await moveTaskBranch(task, result.commit, context);
  return { kind: 'taken' };
}
