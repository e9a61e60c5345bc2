import { mkdir } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import type * as vscode from 'vscode';
import { pathVariable, type Environment } from '../../common/environment';
import { replaceFile } from '../../common/replace-file';
import { cli } from '../environment';
import { batchLauncher, shellLauncher } from './launchers';

let cliFolder: string | undefined;

/** Puts `plait` on the PATH of terminals and tasks. It needs no Node besides the editor's. */
export async function putCliOnPath(context: vscode.ExtensionContext): Promise<void> {
  cliFolder = folderOf(context);
  const variables = context.environmentVariableCollection;
  variables.description = 'Adds the `plait` command';
  // Again once the shell has started, because a login script may set PATH anew.
  variables.prepend('PATH', cliFolder + delimiter, {
    applyAtProcessCreation: true,
    applyAtShellIntegration: true,
  });
  await writeLauncher(context);
}

/** For tasks: an agent without the board's tools files its tasks with the command. */
export function withCliOnPath(env: Environment): Environment {
  const name = pathVariable(env);
  return { ...env, [name]: [env[name], cliFolder].filter(Boolean).join(delimiter) };
}

/** Writes `plait` and `plait.cmd`, and gives the path of the first, which no update changes. */
export async function writeLauncher(context: vscode.ExtensionContext): Promise<string> {
  const anyVersion = join(dirname(context.extensionPath), `${context.extension.id}-`);
  const paths = { ...cli, anyVersion };
  const folder = folderOf(context);
  const launcher = join(folder, 'plait');
  await mkdir(folder, { recursive: true });
  await replaceFile(launcher, shellLauncher(paths), { mode: 0o755 });
  await replaceFile(`${launcher}.cmd`, batchLauncher(folder, paths));
  return launcher;
}

function folderOf(context: vscode.ExtensionContext): string {
  return join(context.globalStorageUri.fsPath, 'bin');
}
