import * as vscode from 'vscode';
import { Problem } from '../../common/problem';
import { answered } from '../messages';
import { literal } from '../wording';
import type { Project } from './project';

/** Asks only if the window has several. */
export async function pickProject(
  projects: Project[],
  asking: vscode.QuickPickOptions = {},
): Promise<Project> {
  const [first, second] = projects;
  if (!first) throw new Problem('no-folder', 'Plait works in a repository.', 'Open one first.');
  if (!second) return first;
  const items = projects.map((project) => ({
    project,
    label: literal(project.name),
    description: literal(project.root),
  }));
  const options = { ...asking, placeHolder: 'Select a repository' };
  return (await answered(vscode.window.showQuickPick(items, options))).project;
}
