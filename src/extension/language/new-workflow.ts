import * as vscode from 'vscode';
import { createWorkflow } from '../../project/init';
import { proposeSetup } from '../../project/lock-files';
import { listWorkflows, newNameProblem } from '../../project/workflow-files';
import { oneLine } from '../../workflow/spelling';
import { TEMPLATES } from '../../workflow/templates';
import { VIEW_TYPE } from '../graph/graph-editor';
import { answered, notify } from '../messages';
import { pickProject } from '../projects/project';
import type { WorkspaceRuns } from '../workspace-runs';

const INPUT_OPTIONS = { title: 'New Workflow', ignoreFocusOut: true };

export async function newWorkflow(runs: WorkspaceRuns): Promise<void> {
  await runs.refresh();
  const project = await pickProject(runs.projects, INPUT_OPTIONS);
  const template = await answered(
    vscode.window.showQuickPick(TEMPLATES, { ...INPUT_OPTIONS, placeHolder: 'Select a template' }),
  );
  const goal = await answered(
    vscode.window.showInputBox({
      ...INPUT_OPTIONS,
      prompt: 'What should get done? This starts the first prompt, where you can say more.',
      placeHolder: 'Add a search page that finds recipes by ingredient',
      validateInput: (typed) => (typed.trim() === '' ? 'Say it in a sentence.' : null),
    }),
  );
  const existing = await listWorkflows(project.root);
  const typedName = await answered(
    vscode.window.showInputBox({
      ...INPUT_OPTIONS,
      prompt: 'Name the workflow. Its file and its branches are called this.',
      placeHolder: 'search',
      validateInput: (typed) => newNameProblem(typed.trim(), existing),
    }),
  );
  const name = typedName.trim();
  // It asks git, which needs trust and a repository. A workflow can be written without either.
  const proposed = vscode.workspace.isTrusted
    ? await proposeSetup(project.root).catch(() => null)
    : null;
  const text = template.write(oneLine(goal).trim(), `docs/${name}`, proposed);
  const file = await createWorkflow(project.root, name, text);
  await project.refresh();
  await vscode.commands.executeCommand('vscode.openWith', vscode.Uri.file(file), VIEW_TYPE, {
    preview: false,
  });
  // The graph does not show it without scrolling, and it will run.
  if (proposed) {
    void notify(
      'info',
      `From your lock files, "${name}" sets up its worktrees with: ${proposed.setup}`,
    );
  }
}
