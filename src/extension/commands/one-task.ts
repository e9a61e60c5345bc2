import * as vscode from 'vscode';
import { createOneTask } from '../../project/one-task';
import { modeChoices } from '../../workflow/agent-choice';
import { labelOf, BUILT_IN_NAMES } from '../../workflow/model';
import { requireTrust } from '../environment';
import { answered } from '../messages';
import { pickProject, type ProjectWorkflow } from '../projects/project';
import type { WorkspaceRuns } from '../workspace-runs';

const ASKING = { title: 'Run One Task', ignoreFocusOut: true };

/** The editor's `plait do`. */
export async function askForOneTask(runs: WorkspaceRuns): Promise<ProjectWorkflow> {
  requireTrust();
  await runs.refresh();
  const project = await pickProject(runs.projects, ASKING);
  const prompt = await answered(
    vscode.window.showInputBox({
      ...ASKING,
      prompt:
        'What should the agent do? It works in a worktree of its own, from your latest commit.',
      validateInput: (typed) => (typed.trim() === '' ? 'Write the prompt.' : null),
    }),
  );
  const { defaultAgent } = await project.caller();
  const workers = BUILT_IN_NAMES.toSorted(
    (a, b) => Number(b === defaultAgent) - Number(a === defaultAgent),
  ).flatMap((agent) =>
    [{ value: undefined, allows: 'Its own setting.' }, ...modeChoices({ agent })].map(
      ({ value: mode, allows }) => ({
        agent,
        mode,
        label: labelOf(agent),
        description: mode,
        detail: allows,
      }),
    ),
  );
  const { agent, mode } = await answered(
    vscode.window.showQuickPick(workers, {
      ...ASKING,
      placeHolder: 'Select the agent and its mode',
      matchOnDescription: true,
    }),
  );
  const check = await answered(
    vscode.window.showInputBox({
      ...ASKING,
      prompt: 'A command that must pass, if any',
      placeHolder: 'npm test',
    }),
  );
  const task = { prompt, agent, mode, check: check.trim() === '' ? undefined : [check] };
  return project.borrowing(await createOneTask(await project.repository(), task));
}
