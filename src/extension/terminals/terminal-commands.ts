import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import * as vscode from 'vscode';
import { taskIn } from '../../protocol/status';
import { decisionAbout } from '../commands/decisions';
import type { TaskTarget } from '../commands/target';
import { TargetCommands } from '../commands/target-commands';
import { showOutput } from '../review/review-commands';
import type { WorkspaceRuns } from '../workspace-runs';
import { fileMentions, type FileMention } from './file-mentions';
import type { TaskTerminals } from './task-terminals';

type FileLink = vscode.TerminalLink & FileMention;

export function registerTerminalCommands(
  runs: WorkspaceRuns,
  terminals: TaskTerminals,
): vscode.Disposable {
  return vscode.Disposable.from(
    new TargetCommands(runs).onTask('openTerminal', (target) => openTerminal(target, terminals)),
    vscode.window.registerTerminalLinkProvider({
      provideTerminalLinks: ({ terminal, line }) => linksIn(line, terminals.targetOf(terminal)),
      async handleTerminalLink({ path, line, column }: FileLink) {
        const selection = new vscode.Range(line - 1, column - 1, line - 1, column - 1);
        await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(path), { selection });
      },
    }),
  );
}

async function openTerminal(target: TaskTarget, terminals: TaskTerminals): Promise<void> {
  const { workflow, task } = target;
  if (task.live) {
    terminals.focus(target);
  } else if (task.state === 'review' && task.agent !== null) {
    const run = await workflow.project.request('resume', await decisionAbout(target));
    terminals.focus({ workflow, run, task: taskIn(run, task.id) ?? task });
  } else {
    await showOutput(target);
  }
}

/** Left to itself, the editor would open the checkout's file of the same name. */
async function linksIn(line: string, target: TaskTarget | undefined): Promise<FileLink[]> {
  const worktree = target?.task.worktree;
  if (!worktree) return [];
  const links = fileMentions(line).map(async (mention) => {
    const path = resolve(worktree, mention.path);
    const found = await stat(path).catch(() => null);
    const link = new vscode.TerminalLink(
      mention.startIndex,
      mention.length,
      "Open in the task's worktree",
    );
    return found?.isFile() ? [Object.assign(link, mention, { path })] : [];
  });
  return (await Promise.all(links)).flat();
}
