import * as vscode from 'vscode';
import type { RunStarter } from '../commands/run-starter';
import type { WorkspaceRuns } from '../workspace-runs';
import { TASK_TYPE } from './definition';
import { InterruptedTasks, keyOf } from './interrupted-tasks';
import { RunExecution } from './run-execution';

/** Lists workflows under Run Task, and runs the `plait` tasks of tasks.json. */
export function registerTaskProvider(
  runs: WorkspaceRuns,
  starter: RunStarter,
  memory: vscode.Memento,
): vscode.Disposable {
  const executions = new Map<RunExecution, string>();
  const interrupted = new InterruptedTasks(memory);

  const taskFor = (
    definition: vscode.TaskDefinition,
    folder: vscode.WorkspaceFolder,
    name: string,
  ): vscode.Task => {
    // Only the definition that the callback gets has its variables substituted.
    const execution = new vscode.CustomExecution((resolved) => {
      const key = keyOf(task, folder);
      // Restart Running Task terminates it first, which must not stop what it now starts.
      for (const [earlier, its] of executions) {
        if (its !== key || !earlier.hasEnded) continue;
        earlier.abandon();
        executions.delete(earlier);
      }
      const started = new RunExecution({
        definition: resolved,
        folder,
        runs,
        starter,
        resumes: interrupted.takeResumption(task, folder),
        onFollow: (runNumber) => interrupted.follow(task, folder, runNumber),
      });
      executions.set(started, key);
      return Promise.resolve(started);
    });
    const task: vscode.Task = new vscode.Task(definition, folder, name, TASK_TYPE, execution, []);
    return task;
  };

  const provider = vscode.tasks.registerTaskProvider(TASK_TYPE, {
    async provideTasks() {
      await runs.refresh();
      return (vscode.workspace.workspaceFolders ?? []).flatMap((folder) =>
        (runs.projectOf(folder)?.workflows ?? [])
          .filter(({ file }) => file !== null)
          .map(({ name }) => taskFor({ type: TASK_TYPE, workflow: name }, folder, name)),
      );
    },
    resolveTask({ definition, scope, name }) {
      const folder = typeof scope === 'object' ? scope : vscode.workspace.workspaceFolders?.[0];
      return folder && taskFor(definition, folder, name);
    },
  });

  return new vscode.Disposable(() => {
    provider.dispose();
    interrupted.dispose();
    for (const execution of executions.keys()) execution.abandon();
  });
}
