import { Problem } from '../../common/problem';
import { plaitCommand } from '../../common/shell-quoting';
import { listed } from '../../common/words';
import { assess } from '../../engine/assess';
import { attemptOf, finalTaskOf, resultOf, type Run } from '../../engine/model';
import { joinedTasksOf } from '../../engine/steps';
import { commitTree } from '../../git/commits';
import type { PlannedMerge } from '../../git/land';
import { programChecksOf, type ProgramCheck } from '../../plan/spec';
import { INTEGRATION } from '../../workflow/model';
import type { RunController } from '../controller';
import type { LaunchContext } from '../launch-context';
import { runChecks } from '../steps/checks';
import type { StepContext } from '../steps/context';
import { placeFor } from '../steps/workspace';

/** The final checks that have not passed on the merge's files. A whole run's overridden check stays so. */
export function checksFor(
  run: Run,
  { tree, head }: PlannedMerge,
  { isWhole }: { isWhole: boolean },
): ProgramCheck[] {
  const integration = finalTaskOf(run);
  const isKnown =
    tree === resultOf(integration)?.tree && assess(run, INTEGRATION).need === 'nothing';
  if (isKnown || tree === head.tree) return [];
  if (!isWhole) return programChecksOf(integration.spec);
  return (attemptOf(integration)?.verdicts ?? []).flatMap(({ gate, outcome }) =>
    (gate.kind === 'command' || gate.kind === 'agent') && outcome === 'pass' ? gate : [],
  );
}

interface LandingCheck {
  checks: ProgramCheck[];
  /** Null if the whole run lands. */
  tasks: string[] | null;
  syncRemedy: string;
  launchContext: LaunchContext;
  signal: AbortSignal;
}

const INTERRUPTED = Symbol('interrupted');

/**
 * Runs the final checks on a merge, in a worktree. False if they were interrupted. Whatever comes
 * of it, the run stays as it is.
 */
export async function checkMerge(
  controller: RunController,
  merge: PlannedMerge,
  { checks, tasks, syncRemedy, launchContext, signal }: LandingCheck,
): Promise<boolean> {
  const { run } = controller;
  const { timeoutMs } = finalTaskOf(run).spec;
  const timeout = timeoutMs === null ? [] : [AbortSignal.timeout(timeoutMs)];
  controller.launchContext = launchContext;
  const { branch } = merge;
  controller.showLandingCheck({ branch });
  const hasAgent = checks.some(({ kind }) => kind === 'agent');
  const show: StepContext['show'] = ({ attention }) => {
    const session = { live: true, message: attention?.message ?? null } as const;
    if (hasAgent) controller.showLandingCheck({ branch, session });
  };
  const failure = await controller
    .runnerOf(INTEGRATION)
    .lend([signal, ...timeout], (context) =>
      check(run, merge, { checks, tasks }, { ...context, show }).catch((error: unknown) => {
        if (!context.signal.aborted) throw error;
        return timeout[0]?.aborted ? 'The check ran for longer than its timeout.' : INTERRUPTED;
      }),
    )
    .finally(() => controller.showLandingCheck(null));
  if (typeof failure !== 'string') return failure === null;

  const { workflow } = run.header;
  const cause = tasks
    ? `finalCheck does not pass on ${merge.branch} with ${listed(tasks)}`
    : `${merge.branch} has moved since finalCheck passed, and the merge with it does not pass`;
  const named = tasks?.flatMap((task) => ['--task', task]) ?? [];
  const remedies = [
    `${plaitCommand('logs', workflow, INTEGRATION)} has the output.`,
    ...(tasks ? [] : [syncRemedy]),
    `${plaitCommand('land', workflow, ...named, '--no-check')} lands all the same.`,
  ];
  throw new Problem(
    'check-failed',
    `${cause}, so nothing was landed. ${failure}`,
    remedies.join(' '),
  );
}

export function interrupted(): Problem {
  return new Problem(
    'cancelled',
    'The check was interrupted, so nothing was landed.',
    'Land again.',
  );
}

async function check(
  run: Run,
  merge: PlannedMerge,
  { checks, tasks }: Pick<LandingCheck, 'checks' | 'tasks'>,
  context: StepContext,
): Promise<string | null> {
  context.signal.throwIfAborted();
  const { tree, head, commit, branch } = merge;
  const message = `Merge into ${branch}, to check it before landing`;
  const start = await commitTree(context.repository, {
    tree,
    parents: [head.commit, commit],
    message,
  });
  context.terminal().print(`Checking the merge with ${branch} before landing.`);
  const place = placeFor(INTEGRATION, start, context);
  const workspace = await context.executor.open({ ...run.settings.workspace, ...place }, context);
  try {
    const {
      spec,
      merge: { sessions },
    } = finalTaskOf(run);
    const subject = {
      spec,
      result: start,
      baseline: () => Promise.resolve(head.commit),
      purposes: joinedTasksOf(run).filter(({ id }) => tasks?.includes(id) ?? true),
      revisions: attemptOf(finalTaskOf(run))?.revisions ?? [],
      sessions,
      workspace,
      settings: run.settings.workspace,
    };
    const outcome = await runChecks(checks, subject, context);
    context.signal.throwIfAborted();
    if (outcome.kind !== 'verified') return 'message' in outcome ? outcome.message : outcome.kind;
    return outcome.verdicts.find((verdict) => verdict.outcome !== 'pass')?.detail ?? null;
  } finally {
    await context.executor.release(workspace.ref);
  }
}
