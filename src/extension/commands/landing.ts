import * as vscode from 'vscode';
import { errorCode } from '../../common/problem';
import { count } from '../../common/words';
import { currentBranch } from '../../git/inspect';
import type { Params } from '../../protocol/requests';
import { allTasksOf, isJoined, type RunStatus, type TaskStatus } from '../../protocol/status';
import { answered, confirm, notify, runsCommand, withProgress } from '../messages';
import { oneLine, overriddenText, plainText, titlesOf } from '../wording';
import type { WorkspaceRuns } from '../workspace-runs';
import { syncIntegration, syncTask } from './sync';
import {
  canLand,
  currentRunOf,
  refTo,
  requestAbout,
  runName,
  withUpstream,
  type RunTarget,
} from './target';
import { TargetCommands } from './target-commands';
import { undoLanding, undoLastLanding } from './undo-landing';

/** Bringing a run, or some of its tasks, into the person's branch. */
export function registerLanding(runs: WorkspaceRuns): vscode.Disposable {
  const commands = new TargetCommands(runs);
  return vscode.Disposable.from(
    commands.onRun('land', (target) => land(target, null)),
    commands.onTask('landTask', ({ task, ...target }) => land(target, [task])),
    commands.onRun('landAccepted', (target) => land(target, target.run.tasks.filter(canLand))),
    commands.onRun('undoLanding', undoLastLanding),
  );
}

type LandingOptions = Pick<Params<'land'>, 'squash' | 'linear' | 'mark' | 'message'>;
type LandingChoice = vscode.QuickPickItem & { options: LandingOptions | 'write-message' };

/** With a `message`, only the ways that make one commit for it. */
function landingChoices(branch: string | null, message: string | undefined): LandingChoice[] {
  const into = plainText(branch ?? 'your branch');
  const description = message && plainText(oneLine(message));
  const withOneMessage: LandingChoice[] = [
    {
      label: `$(git-merge) Merge into ${into}`,
      description,
      detail: "Keeps each task's commit.",
      options: { squash: false, mark: false, message },
    },
    {
      label: `$(git-commit) Squash into ${into}`,
      description,
      detail: 'Adds the whole change as one commit.',
      options: { squash: true, mark: false, message },
    },
  ];
  if (message) return withOneMessage;
  return [
    ...withOneMessage,
    {
      label: `$(list-ordered) One Commit per Task on ${into}`,
      detail: 'A linear history, in the order of the graph.',
      options: { squash: false, linear: true, mark: false },
    },
    {
      label: '$(check) Mark as Landed',
      detail: 'Changes nothing here: the work was merged elsewhere, such as in a pull request.',
      options: { squash: false, mark: true },
    },
    { label: '$(edit) Write the Commit Message...', options: 'write-message' },
  ];
}

async function askHowToLand(
  picker: { title: string; prompt: string | undefined },
  branch: string | null,
  message?: string,
): Promise<LandingOptions> {
  const choices = landingChoices(branch, message);
  const { options } = await answered(vscode.window.showQuickPick(choices, picker));
  if (options !== 'write-message') return options;
  const box = { title: picker.title, prompt: 'The commit message.', ignoreFocusOut: true };
  const typed = await answered(vscode.window.showInputBox(box));
  return askHowToLand(picker, branch, typed.trim() || undefined);
}

/** `chosen` is null for the whole run. Otherwise they land with their upstream. */
async function land(target: RunTarget, chosen: TaskStatus[] | null): Promise<void> {
  const { workflow, run } = target;
  const tasks = chosen && withUpstream(run, chosen);
  const { project, name } = workflow;
  const branch = await currentBranch(await project.repository());
  const subject = tasks ? `${count(tasks.length, 'task')} of ${runName(target)}` : runName(target);
  const warning = overriddenText(tasks ?? allTasksOf(run));
  const manner = chosen && chosen.length > 1 && !isJoined(run) ? ', each by itself' : '';
  const notes = [tasks && `This lands ${titlesOf(tasks)}${manner}.`, warning].filter(Boolean);
  const picker = {
    title: plainText(`Land ${subject}${branch ? ` on ${branch}` : ''}`),
    prompt: plainText(notes.join(' ')) || undefined,
  };
  const options = await askHowToLand(picker, branch);

  const request = { ...requestAbout(target), branch, caller: await project.caller(), ...options };
  const send = ({ integration }: RunStatus, check: boolean): Promise<RunStatus> => {
    const shown = chosen ? resultsOf(chosen) : { result: integration.resultId };
    return withProgress(`Plait: landing ${name}`, () =>
      project.request('land', { ...request, ...shown, check }),
    );
  };
  const after = await send(run, true).catch(async (error: unknown) => {
    if (errorCode(error) === 'check-failed') {
      // What was checked also has the person's commits on the integration branch.
      const checked = currentRunOf(workflow) ?? run;
      const [output, anyway] = ['Show Output', 'Land Without the Check'];
      const question = `The final check fails on the merge with ${branch ?? ''}.`;
      if ((await confirm(question, (error as Error).message, output, anyway)) === anyway)
        return send(checked, false);
      await runsCommand('plait.showOutput', refTo({ ...target, task: run.integration }))();
    } else if (branch && ['base-missing', 'land-conflict'].includes(errorCode(error))) {
      await offerSync(target, chosen, branch, error as Error);
    } else throw error;
    throw new vscode.CancellationError();
  });

  // Other tasks may have landed while the picker was open.
  const since = (after.taskLandings ?? []).slice(run.taskLandings?.length ?? 0);
  const made = tasks && since.filter((it) => tasks.some(({ id }) => it.tasks.includes(id)));
  const landing = made ? made.at(-1) : after.landing;
  const where = landing && landing.kind !== 'mark' ? ` on ${landing.branch}` : '';
  const landed = tasks
    ? `${titlesOf(tasks)} ${tasks.length === 1 ? 'has' : 'have'} landed${where}.`
    : `Run ${run.runNumber} of "${name}" has landed${where}.`;
  const ids = made?.flatMap((it) => it.tasks);
  const buttons = { Undo: () => undoLanding({ workflow, run: after }, ids) };
  const text = warning ? `${landed} ${warning}` : landed;
  void notify(warning ? 'warning' : 'info', text, made?.length === 0 ? {} : buttons);
}

/** Throws `refusal` where no one sync would help. Its remedy says what does. */
async function offerSync(
  target: RunTarget,
  tasks: TaskStatus[] | null,
  branch: string,
  refusal: Error,
): Promise<void> {
  const { workflow, run } = target;
  const again = 'Land again when the sync is done.';
  if (!tasks) {
    const detail = `${refusal.message}\n\nA sync repeats no task. ${again}`;
    await confirm(`Sync "${workflow.name}" onto ${branch} first?`, detail, 'Sync');
    return syncIntegration(target, branch);
  }
  const [task, other] = tasks;
  if (!task || other || isJoined(run) || branch !== run.baseBranch) throw refusal;
  await syncTask({ ...target, task }, `${refusal.message} ${again}`);
}

/** By name, not as `accepted`, so that no task lands that was accepted while the picker was open. */
function resultsOf(tasks: TaskStatus[]): Pick<Params<'land'>, 'tasks' | 'results'> {
  return {
    tasks: tasks.map(({ id }) => id),
    results: Object.fromEntries(tasks.map(({ id, resultId }) => [id, resultId])),
  };
}
