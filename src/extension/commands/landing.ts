import * as vscode from 'vscode';
import { listRemotes } from '../../git/inspect';
import { allTasksOf } from '../../protocol/status';
import { answered, notify, withProgress } from '../messages';
import { oneLine, plainText } from '../wording';
import type { WorkspaceRuns } from '../workspace-runs';
import type { RunTarget } from './target';
import { TargetCommands } from './target-commands';

const LANDING_CHOICES = [
  {
    label: '$(git-merge) Merge',
    detail: "Merge into the branch you have checked out, keeping each task's commit.",
    options: { squash: false, mark: false },
  },
  {
    label: '$(git-commit) Squash',
    detail: 'Add the whole change to the branch you have checked out, as one commit.',
    options: { squash: true, mark: false },
  },
  {
    label: '$(check) Mark as Landed',
    detail: 'Change nothing here: the work was merged elsewhere, such as in a pull request.',
    options: { squash: false, mark: true },
  },
];

/** What a person does with a finished run. */
export function registerLanding(runs: WorkspaceRuns): vscode.Disposable {
  const commands = new TargetCommands(runs);
  return vscode.Disposable.from(
    commands.onRun('sync', sync),
    commands.onRun('land', land),
    commands.onRun('openBranch', openBranch),
  );
}

async function sync({ workflow: { project, name }, run }: RunTarget): Promise<void> {
  const request = { workflow: name, caller: await project.caller() };
  const after = await withProgress(`Plait: syncing ${name}`, () =>
    project.request('sync', request),
  );
  if (after.state === 'done' && after.integration.commit === run.integration.commit) {
    void notify('info', `"${name}" already has every commit of its base branch.`);
  }
}

async function land({ workflow: { project, name }, run }: RunTarget): Promise<void> {
  const title = `Land run ${run.runNumber} of "${name}"`;
  const overridden = allTasksOf(run).filter((task) => task.overridden);
  const names = oneLine(overridden.map((task) => `"${task.title}"`).join(', '));
  const warning = overridden.length > 0 ? `Accepted, check overridden: ${names}.` : '';
  const picker = { title, prompt: warning ? plainText(warning) : undefined };
  const { options } = await answered(vscode.window.showQuickPick(LANDING_CHOICES, picker));
  const request = { workflow: name, caller: await project.caller(), ...options };
  await withProgress(`Plait: landing ${name}`, () => project.request('land', request));
  const landed = `Run ${run.runNumber} of "${name}" has landed.`;
  void notify(warning ? 'warning' : 'info', `${landed} ${warning}`.trim());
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
