import * as vscode from 'vscode';
import { Problem } from '../../common/problem';
import { createWorkflow } from '../../project/init';
import { listWorkflows, newNameProblem } from '../../project/workflow-files';
import { oneLine } from '../../workflow/spelling';
import { TEMPLATES } from '../../workflow/templates';
import { answered } from '../messages';
import type { Project } from '../projects/project';
import { literal } from '../wording';
import type { WorkspaceRuns } from '../workspace-runs';

const ASKING = { title: 'New Workflow', ignoreFocusOut: true };

export async function newWorkflow(runs: WorkspaceRuns): Promise<void> {
  await runs.refresh();
  const project = await pickProject(runs.projects);
  const template = await answered(
    vscode.window.showQuickPick(TEMPLATES, { ...ASKING, placeHolder: 'Select a template' }),
  );
  const goal = await answered(
    vscode.window.showInputBox({
      ...ASKING,
      prompt: 'What should get done? This starts the first prompt, where you can say more.',
      placeHolder: 'Add a search page that finds recipes by ingredient',
      validateInput: (typed) => (typed.trim() === '' ? 'Say it in a sentence.' : null),
    }),
  );
  const existing = await listWorkflows(project.root);
  const typedName = await answered(
    vscode.window.showInputBox({
      ...ASKING,
      prompt: 'Name the workflow. Its file and its branches are called this.',
      placeHolder: 'search',
      validateInput: (typed) => newNameProblem(typed.trim(), existing),
    }),
  );
  const name = typedName.trim();
  const text = template.write(oneLine(goal).trim(), `docs/${name}`);
  const file = await createWorkflow(project.root, name, text);
  await project.refresh();
  await vscode.window.showTextDocument(vscode.Uri.file(file), { preview: false });
}

async function pickProject(projects: Project[]): Promise<Project> {
  const [first, second] = projects;
  if (!first)
    throw new Problem('no-folder', 'A workflow belongs to a repository.', 'Open one first.');
  if (!second) return first;
  const items = projects.map((project) => ({
    project,
    label: literal(project.name),
    description: literal(project.root),
  }));
  const options = { ...ASKING, placeHolder: 'Select a repository' };
  return (await answered(vscode.window.showQuickPick(items, options))).project;
}
