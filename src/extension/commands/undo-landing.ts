import { isDeepStrictEqual } from 'node:util';
import { Problem } from '../../common/problem';
import { listed } from '../../common/words';
import { runReplaced, type Landing, type RunStatus } from '../../protocol/status';
import { confirm, withProgress } from '../messages';
import { currentRunOf, requestAbout, runName, type RunTarget } from './target';

/** That of the whole run, or else of some tasks. */
export function undoLastLanding(target: RunTarget): Promise<void> {
  const { landing, taskLandings } = target.run;
  return undoLanding(target, landing ? undefined : taskLandings?.at(-1)?.tasks);
}

/** Takes back the landing that `target.run` shows: of these tasks, or else of the whole run. */
export async function undoLanding(target: RunTarget, tasks?: string[]): Promise<void> {
  const { project, name } = target.workflow;
  const subject = tasks ? `${listed(tasks)} in ${runName(target)}` : runName(target);
  const [landing] = landingsOf(target.run, tasks);
  const effect =
    landing?.kind === 'mark'
      ? 'No branch changes'
      : `${landing?.branch ?? 'Your branch'} goes back to where it was`;
  requireSameLandings(target, tasks);
  await confirm(
    `Take back the landing of ${subject}?`,
    `${effect}, and ${tasks ? 'the work stays accepted' : 'the run is done again'}.`,
    'Undo Landing',
  );
  const request = { ...requestAbout(target), caller: await project.caller(), tasks };
  requireSameLandings(target, tasks);
  await withProgress(`Plait: undoing the landing of ${name}`, () =>
    project.request('undoLanding', request),
  );
}

/** Those that the runner would take back. */
function landingsOf(run: RunStatus, tasks: string[] | undefined): (Landing | undefined)[] {
  const lastOf = (id: string): Landing | undefined =>
    run.taskLandings?.findLast((it) => it.tasks.includes(id));
  return tasks?.map(lastOf) ?? [run.landing];
}

/** A notification or a dialog can outlive its landing, and must not take back a later one. */
function requireSameLandings({ workflow, run }: RunTarget, tasks: string[] | undefined): void {
  const now = currentRunOf(workflow) ?? run;
  if (now.runNumber !== run.runNumber) {
    throw runReplaced(workflow.name, run.runNumber, now.runNumber);
  }
  if (isDeepStrictEqual(landingsOf(now, tasks), landingsOf(run, tasks))) return;
  throw new Problem(
    'other-landing',
    'That landing has been taken back or followed by another, so nothing was done.',
    "Undo Landing, in the workflow's menu, takes back the last one.",
  );
}
