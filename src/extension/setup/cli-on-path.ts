import { mkdir } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import type * as vscode from 'vscode';
import writeFileAtomic from 'write-file-atomic';
import { cli } from '../cli';

const forSh = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;
const forCmd = (text: string): string => `"${text.replaceAll('%', '%%')}"`;

/** Puts `plait` on the PATH of integrated terminals. It needs no Node besides the editor's. */
export async function putCliOnPath(context: vscode.ExtensionContext): Promise<void> {
  const folder = join(context.globalStorageUri.fsPath, 'bin');
  const variables = context.environmentVariableCollection;
  variables.description = 'Adds the `plait` command';
  // Again once the shell has started, because a login script may set PATH anew.
  variables.prepend('PATH', folder + delimiter, {
    applyAtProcessCreation: true,
    applyAtShellIntegration: true,
  });

  // Written at each start, because an update moves the editor and the extension.
  const program = [cli.node, cli.script];
  const sh = `#!/bin/sh\nELECTRON_RUN_AS_NODE=1 exec ${program.map(forSh).join(' ')} "$@"\n`;
  const cmd = `@setlocal\r\n@set ELECTRON_RUN_AS_NODE=1\r\n@${program.map(forCmd).join(' ')} %*\r\n`;
  await mkdir(folder, { recursive: true });
  await writeFileAtomic(join(folder, 'plait'), sh, { mode: 0o755, fsync: false });
  await writeFileAtomic(join(folder, 'plait.cmd'), cmd, { fsync: false });
}
