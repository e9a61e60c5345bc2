import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { boardSettingsFile } from '../../project/board-settings';
import type { Project } from '../projects/project';

const NEW_SETTINGS = `# How a board run does its tasks: a workflow file without \`tasks\`.
maxConcurrency: 4
# defaults:
#   agent: claude
#   mode: acceptEdits
#   check: npm test
`;

/** `file` is a name in the board's folder. */
export async function openBoardFile(project: Project, file: string): Promise<void> {
  const { folder } = await project.boardStore();
  await vscode.commands.executeCommand(
    'vscode.open',
    vscode.Uri.file(join(folder, basename(file))),
  );
}

export async function openBoardSettings({ root }: Project): Promise<void> {
  const file = boardSettingsFile(root);
  if (!existsSync(file)) {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, NEW_SETTINGS, { flag: 'wx' });
  }
  await vscode.window.showTextDocument(vscode.Uri.file(file));
}
