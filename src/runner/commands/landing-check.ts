import { Problem } from '../../common/problem';
import { attemptOf, finalTaskOf, resultOf, type Run } from '../../engine/model';
import { commitTree } from '../../git/commits';
import type { PlannedMerge } from '../../git/land';
import { taskPrefix } from '../../plan/names';
import { INTEGRATION } from '../../workflow/model';
import type { RunController } from '../controller';
import type { LaunchContext } from '../launch-context';
import type { StepContext } from '../steps/context';

/** The final checks that passed on other files than the merge has. One that was overridden stays so. */
export function checksFor(run: Run, { tree, head }: PlannedMerge): string[] {
  const integration = finalTaskOf(run);
  if (tree === resultOf(integration)?.tree || tree === head.tree) return [];
  return (attemptOf(integration)?.verdicts ?? []).flatMap(({ gate, outcome }) =>
    gate.kind === 'command' && outcome === 'pass' ? gate.command : [],
  );
}

/** Runs the final checks on a merge, in a worktree. Whatever comes of it, the run stays as it is. */
export async function checkMerge(
  controller: RunController,
  merge: PlannedMerge,
  { launchContext, signal }: { launchContext: LaunchContext; signal: AbortSignal },
): Promise<void> {
  const { run } = controller;
  const { timeoutMs } = finalTaskOf(run).spec;
  const timeout = timeoutMs === null ? [] : [AbortSignal.timeout(timeoutMs)];
  controller.launchContext = launchContext;
  controller.showLandingCheck(merge.branch);
  const failure = await controller
    .runnerOf(INTEGRATION)
    .lend([signal, ...timeout], (context) =>
      runChecks(run, merge, context).catch((error: unknown) => {
        if (!context.signal.aborted) throw error;
        if (timeout[0]?.aborted) return 'The check ran for longer than its timeout.';
        throw new Problem(
          'cancelled',
          'The check was interrupted, so nothing was landed.',
          'Land again.',
        );
      }),
    )
    .finally(() => controller.showLandingCheck(null));
  if (failure === null) return;
  throw new Problem(
    'check-failed',
    `${merge.branch} has moved since finalCheck passed, and the merge with it does not pass, so nothing was landed. ${failure}`,
    `\`plait logs <workflow> ${INTEGRATION}\` has the output. \`plait sync\` brings the new commits into the run, where you can fix it; \`plait land --no-check\` lands all the same.`,
  );
}

async function runChecks(
  run: Run,
  merge: PlannedMerge,
  context: StepContext,
): Promise<string | null> {
  const { tree, head, commit, branch } = merge;
  const message = `Merge into ${branch}, to check it before landing`;
  const start = await commitTree(context.repository, {
    tree,
    parents: [head.commit, commit],
    message,
  });
  context.terminal().print(`Checking the merge with ${branch} before landing.`);
  const snapshotPrefix = taskPrefix(run.header, INTEGRATION);
  const place = { start, branch: null, snapshotPrefix, checkout: context.checkout() };
  const workspace = await context.executor.open({ ...run.settings.workspace, ...place }, context);
  try {
    const failure = (await workspace.check(checksFor(run, merge), context)).at(-1)?.failure;
    return failure ? `The check ${failure}` : null;
  } finally {
    await context.executor.release(workspace.ref);
  }
}
