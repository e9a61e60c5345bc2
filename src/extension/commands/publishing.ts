import * as vscode from 'vscode';
import { Problem } from '../../common/problem';
import { listRemotes } from '../../git/inspect';
import type { PublishReport } from '../../protocol/replies';
import type { Params } from '../../protocol/requests';
import { allTasksOf, type Published } from '../../protocol/status';
import { answered, notify, withProgress } from '../messages';
import { overriddenText, plainText, publishedText, titlesOf } from '../wording';
import type { WorkspaceRuns } from '../workspace-runs';
import { requestAbout, runName, withUpstream, type RunTarget } from './target';
import { TargetCommands } from './target-commands';

/** Handing a run, or one task, to other people. */
export function registerPublishing(runs: WorkspaceRuns): vscode.Disposable {
  const commands = new TargetCommands(runs);
  return vscode.Disposable.from(
    commands.onRun('publish', publish),
    commands.onTask('publishTask', publish),
    commands.onRun('openPullRequest', ({ run, task = run.integration }) =>
      openPullRequest(task.published?.pullRequest ?? ''),
    ),
    commands.onRun('openBranch', openBranch),
  );
}

type PublishOptions = Pick<Params<'publish'>, 'branch' | 'push' | 'pr'>;
type PublishChoice = vscode.QuickPickItem & { options: PublishOptions | 'name-branch' };

interface PublishQuestion {
  title: string;
  prompt: string;
  published: Published | undefined;
  canPush: boolean;
}

/** The first one, which Enter takes, pushes nothing. */
function publishChoices({ published, canPush }: PublishQuestion, named?: string): PublishChoice[] {
  const branch = named ?? published?.branch;
  const description = branch && plainText(branch);
  const earlier = branch === published?.branch ? published : undefined;
  const remote: PublishChoice[] = [
    {
      label: '$(repo-push) Push the Branch',
      description,
      detail: 'Only adds commits. Those of other people stay.',
      options: { branch, push: true, pr: false },
    },
    {
      label: `$(git-pull-request-create) Push and ${earlier?.pullRequest ? 'Update the' : 'Open a'} Pull Request`,
      description,
      detail:
        "Through your gh. Its text has the tasks, their checks and the agents' last messages.",
      options: { branch, push: true, pr: true },
    },
  ];
  return [
    {
      label: `$(git-branch) ${earlier ? 'Update the' : 'Create a'} Local Branch`,
      description,
      detail: 'Nothing is pushed.',
      options: { branch, push: false, pr: false },
    },
    ...(canPush ? remote : []),
    { label: '$(edit) Name the Branch...', options: 'name-branch' },
  ];
}

async function askHowToPublish(question: PublishQuestion, named?: string): Promise<PublishOptions> {
  const { title, prompt, published } = question;
  const choices = publishChoices(question, named);
  const { options } = await answered(vscode.window.showQuickPick(choices, { title, prompt }));
  if (options !== 'name-branch') return options;
  const value = named ?? published?.branch;
  const box = { title, value, prompt: "The branch's name.", ignoreFocusOut: true };
  const typed = await answered(vscode.window.showInputBox(box));
  return askHowToPublish(question, typed.trim() || undefined);
}

async function publish(target: RunTarget): Promise<void> {
  const { workflow, run, task } = target;
  const { project } = workflow;
  const { published, resultId } = task ?? run.integration;
  const subject = task ? `${titlesOf([task])} of ${runName(target)}` : runName(target);
  const tasks = task ? withUpstream(run, [task]) : allTasksOf(run);
  const notes = [
    task && tasks.length > 1 && `This publishes ${titlesOf(tasks)}.`,
    overriddenText(tasks),
    published
      ? publishedText(published)
      : 'The run stays open, so you can revise it and publish again.',
  ];
  const options = await askHowToPublish({
    title: plainText(`Publish ${subject}`),
    prompt: plainText(notes.filter(Boolean).join(' ')),
    published,
    canPush: (await listRemotes(await project.repository())).length > 0,
  });
  const shown = { ...requestAbout(target), task: task?.id, result: resultId };
  const request = { ...shown, caller: await project.caller(), ...options };
  const report = await withProgress(`Plait: publishing ${workflow.name}`, () =>
    project.request('publish', request),
  );
  const { pullRequest, branch } = report;
  void notify(
    'info',
    reportText(report),
    pullRequest
      ? { 'Show Pull Request': () => openPullRequest(pullRequest) }
      : { 'Copy the Branch Name': () => vscode.env.clipboard.writeText(branch) },
  );
}

function reportText({ branch, changed, remote, pullRequestAction }: PublishReport): string {
  const sentences = [
    changed ? `Published on ${branch}.` : `${branch} has this result already.`,
    remote ? `It is pushed to ${remote}.` : 'Nothing was pushed.',
    pullRequestAction === 'opened' && 'A pull request was opened.',
    pullRequestAction === 'updated' && 'Its pull request was updated.',
  ];
  return sentences.filter(Boolean).join(' ');
}

/** The address comes from a server, and one of another scheme could start a program. */
async function openPullRequest(address: string): Promise<void> {
  if (!/^https?:\/\//i.test(address)) {
    const cause = `The pull request's address, "${address}", is not a web page.`;
    throw new Problem('no-pull-request', cause, 'Look for it with `gh pr list`.');
  }
  await vscode.env.openExternal(vscode.Uri.parse(address));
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
