import * as vscode from 'vscode';
import type { RunStarter } from '../commands/run-starter';
import type { WorkspaceRuns } from '../workspace-runs';
import { RunExecution } from './run-execution';

const TYPE = 'plait';

/** Lists workflows under Run Task, and runs the `plait` tasks of tasks.json. */
export function registerTaskProvider(runs: WorkspaceRuns, starter: RunStarter): vscode.Disposable {
  const executions = new Set<RunExecution>();

  const taskFor = (
    definition: vscode.TaskDefinition,
    folder: vscode.WorkspaceFolder,
    name: string,
  ): vscode.Task => {
    // Only the definition that the callback gets has its variables substituted.
    const execution = new vscode.CustomExecution((resolved) => {
      const started = new RunExecution({ definition: resolved, folder, runs, starter });
      executions.add(started);
      started.onDidClose(() => executions.delete(started));
      return Promise.resolve(started);
    });
    return new vscode.Task(definition, folder, name, TYPE, execution, []);
  };

  const provider = vscode.tasks.registerTaskProvider(TYPE, {
    async provideTasks() {
      await runs.refresh();
      return (vscode.workspace.workspaceFolders ?? []).flatMap((folder) =>
        (runs.projectOf(folder)?.workflows ?? [])
          .filter(({ file }) => file !== null)
          .map(({ name }) => taskFor({ type: TYPE, workflow: name }, folder, name)),
      );
    },
    resolveTask({ definition, scope, name }) {
      const folder = typeof scope === 'object' ? scope : vscode.workspace.workspaceFolders?.[0];
      return folder && taskFor(definition, folder, name);
    },
  });

  return new vscode.Disposable(() => {
    provider.dispose();
    for (const execution of executions) execution.abandon();
  });
}
