import * as vscode from 'vscode';
import { count } from '../../common/words';
import { shutDownRunner } from '../../protocol/connect';
import { cleanLines, runsOnLines } from '../../protocol/upkeep-text';
import type { AgentReport, DoctorReport } from '../../protocol/replies';
import { labelOf } from '../../workflow/model';
import { command } from '../commands/register';
import { taskTargets } from '../commands/target';
import { confirm, log, notify, withProgress } from '../messages';
import { pickProject, type Project } from '../projects/project';
import { showText } from '../text-documents';
import type { WorkspaceRuns } from '../workspace-runs';

/** The editor's `doctor`, `clean` and `shutdown`. */
export function registerMaintenance(runs: WorkspaceRuns): vscode.Disposable {
  const onProject = (name: string, act: (project: Project) => Promise<void>): vscode.Disposable =>
    command(name, async () => {
      await runs.refresh();
      await act(await pickProject(runs.projects));
    });
  return vscode.Disposable.from(
    onProject('checkSetup', checkSetup),
    onProject('clean', clean),
    onProject('shutDown', shutDown),
    command('showLog', () => log.show()),
  );
}

async function checkSetup(project: Project): Promise<void> {
  const caller = await project.caller();
  const report = await withProgress('Plait: checking', () => project.request('doctor', { caller }));
  await showText('Plait setup.txt', reportText(report));
}

function reportText({ version, git, repository, runner, agents, runsOn }: DoctorReport): string {
  const lines = [
    `Plait ${version}, git ${git.version}`,
    '',
    ...agents.flatMap(agentLines),
    ...runsOn.flatMap((it) => [
      `${it.kind === 'container' ? 'Container' : 'Kubernetes'}: ${runsOnLines(it).join('\n  ')}`,
      '',
    ]),
    `Checkout:   ${repository.checkout}`,
    `Records:    ${repository.records}`,
    `Worktrees:  ${repository.worktrees}`,
    `Runner:     process ${runner.pid}, Plait ${runner.version}, Node ${runner.node}`,
    `Runner log: ${runner.log}`,
  ];
  return `${lines.join('\n')}\n`;
}

function agentLines(agent: AgentReport): string[] {
  const { name, path, version, testedVersion, loggedIn, remedy } = agent;
  const login = loggedIn === null ? '' : `, ${loggedIn ? '' : 'not '}logged in`;
  const found = `${version ?? 'unknown version'} (tested with ${testedVersion})${login}`;
  const details = [path, remedy].flatMap((text) => (text ? `  ${text}` : []));
  return [`${labelOf(name)}: ${path ? found : 'not found'}`, ...details, ''];
}

async function clean(project: Project): Promise<void> {
  const caller = await project.caller();
  const removed = await withProgress('Plait: cleaning', () => project.request('clean', { caller }));
  void notify('info', cleanLines(removed).join(' '));
}

async function shutDown(project: Project): Promise<void> {
  const live = taskTargets(project.workflows).filter(({ task }) => task.live).length;
  if (live > 0) {
    const detail = `This stops ${count(live, 'live task')}. Run goes on from their work.`;
    await confirm("Shut down Plait's runner?", detail, 'Shut Down');
  }
  const wasUp = await shutDownRunner(await project.repository());
  void notify('info', wasUp ? 'The runner has shut down.' : 'No runner is running.');
}
