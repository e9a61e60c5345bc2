import * as vscode from 'vscode';
import { errorCode } from '../../common/problem';
import { currentBranch, listRemotes } from '../../git/inspect';
import { allTasksOf, type RunStatus } from '../../protocol/status';
import { answered, confirm, notify, runsCommand, withProgress } from '../messages';
import { oneLine, plainText } from '../wording';
import type { WorkspaceRuns } from '../workspace-runs';
import { currentRunOf, refTo, requestAbout, runName, type RunTarget } from './target';
import { TargetCommands } from './target-commands';

/** What a person does with a finished run. */
export function registerLanding(runs: WorkspaceRuns): vscode.Disposable {
  const commands = new TargetCommands(runs);
  return vscode.Disposable.from(
    commands.onRun('sync', (target) => sync(target)),
    commands.onRun('land', land),
    commands.onRun('undoLanding', undoLanding),
    commands.onRun('openBranch', openBranch),
  );
}

async function sync(target: RunTarget, onto?: string): Promise<void> {
  const {
    workflow: { project, name },
    run,
  } = target;
  const request = { ...requestAbout(target), caller: await project.caller(), onto };
  const after = await withProgress(`Plait: syncing ${name}`, () =>
    project.request('sync', request),
  );
  const isSame = after.state === run.state && after.integration.commit === run.integration.commit;
  if (isSame && after.integration.commit !== null) {
    void notify(
      'info',
      `"${name}" already has every commit of ${after.baseBranch ?? 'its base branch'}.`,
    );
  }
}

type LandingChoice = vscode.QuickPickItem & { options: { squash: boolean; mark: boolean } };

function landingChoices(branch: string | null): LandingChoice[] {
  const into = plainText(branch ?? 'your branch');
  return [
    {
      label: `$(git-merge) Merge into ${into}`,
      detail: "Keeps each task's commit.",
      options: { squash: false, mark: false },
    },
    {
      label: `$(git-commit) Squash into ${into}`,
      detail: 'Adds the whole change as one commit.',
      options: { squash: true, mark: false },
    },
    {
      label: '$(check) Mark as Landed',
      detail: 'Changes nothing here: the work was merged elsewhere, such as in a pull request.',
      options: { squash: false, mark: true },
    },
  ];
}

async function land(target: RunTarget): Promise<void> {
  const {
    workflow: { project, name },
    run,
  } = target;
  const branch = await currentBranch(await project.repository());
  const title = `Land ${runName(target)}${branch ? ` on ${branch}` : ''}`;
  const overridden = allTasksOf(run).filter((task) => task.overridden);
  const names = oneLine(overridden.map((task) => `"${task.title}"`).join(', '));
  const warning = overridden.length > 0 ? `Accepted, check overridden: ${names}.` : '';
  const picker = { title, prompt: warning ? plainText(warning) : undefined };
  const { options } = await answered(vscode.window.showQuickPick(landingChoices(branch), picker));
  const shown = { ...requestAbout(target), branch };
  const request = { ...shown, caller: await project.caller(), ...options };
  const send = ({ integration }: RunStatus, check: boolean): Promise<RunStatus> =>
    withProgress(`Plait: landing ${name}`, () =>
      project.request('land', { ...request, result: integration.resultId, check }),
    );
  const { landing } = await send(run, true).catch(async (error: unknown) => {
    if (errorCode(error) === 'check-failed') {
      // What was checked also has the person's commits on the integration branch.
      const checked = currentRunOf(target.workflow) ?? run;
      const [output, anyway] = ['Show Output', 'Land Without the Check'];
      const question = `The final check fails on the merge with ${branch ?? ''}.`;
      if ((await confirm(question, (error as Error).message, output, anyway)) === anyway)
        return send(checked, false);
      await runsCommand('plait.showOutput', refTo({ ...target, task: run.integration }))();
    } else if (branch && ['base-missing', 'land-conflict'].includes(errorCode(error))) {
      const detail = `${(error as Error).message}\n\nA sync repeats no task. Land again when it is done.`;
      await confirm(`Sync "${name}" onto ${branch} first?`, detail, 'Sync');
      await sync(target, branch);
    } else throw error;
    throw new vscode.CancellationError();
  });
  const where = landing && landing.kind !== 'mark' ? ` on ${landing.branch}` : '';
  const landed = `Run ${run.runNumber} of "${name}" has landed${where}.`;
  void notify(warning ? 'warning' : 'info', `${landed} ${warning}`.trim(), {
    Undo: runsCommand('plait.undoLanding', refTo(target)),
  });
}

async function undoLanding(target: RunTarget): Promise<void> {
  const { project, name } = target.workflow;
  const { landing } = target.run;
  const effect =
    landing?.kind === 'mark'
      ? 'No branch changes'
      : `${landing?.branch ?? 'Your branch'} goes back to where it was`;
  const question = `Take back the landing of ${runName(target)}?`;
  await confirm(question, `${effect}, and the run is done again.`, 'Undo Landing');
  const request = { ...requestAbout(target), caller: await project.caller() };
  await withProgress(`Plait: undoing the landing of ${name}`, () =>
    project.request('undoLanding', request),
  );
}

async function openBranch({ workflow: { project }, run }: RunTarget): Promise<void> {
  const { branch } = run.integration;
  if (!branch) return;
  const remotes = await listRemotes(await project.repository());
  const choices = [
    ...remotes.map((remote) => ({
      label: `$(repo-push) Push to ${plainText(remote)}`,
      detail: 'Most hosts answer with a link that opens the pull request.',
      act: () => push(project.root, remote, branch),
    })),
    {
      label: '$(copy) Copy the Branch Name',
      act: () => vscode.env.clipboard.writeText(branch),
    },
  ];
  await (await answered(vscode.window.showQuickPick(choices, { title: branch }))).act();
}

/** In a terminal, where git can ask for credentials and the host's link can be clicked. */
async function push(cwd: string, remote: string, branch: string): Promise<void> {
  const args = ['push', '--set-upstream', '--', remote, branch];
  const git = new vscode.ProcessExecution('git', args, { cwd });
  const scope = vscode.TaskScope.Workspace;
  await vscode.tasks.executeTask(
    new vscode.Task({ type: 'process' }, scope, `push ${branch}`, 'git', git, []),
  );
}
