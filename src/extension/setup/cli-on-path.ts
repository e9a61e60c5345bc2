import { mkdir } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import type * as vscode from 'vscode';
import { replaceFile } from '../../common/replace-file';
import { forBatchFile, forSh } from '../../common/shell-quoting';
import { cli } from '../environment';

/** Puts `plait` on the PATH of integrated terminals. It needs no Node besides the editor's. */
export async function putCliOnPath(context: vscode.ExtensionContext): Promise<void> {
  const variables = context.environmentVariableCollection;
  variables.description = 'Adds the `plait` command';
  // Again once the shell has started, because a login script may set PATH anew.
  variables.prepend('PATH', folderOf(context) + delimiter, {
    applyAtProcessCreation: true,
    applyAtShellIntegration: true,
  });
  await writeLauncher(context);
}

/**
 * Writes `plait` and `plait.cmd`, and gives the path of the first, which no update changes.
 * An update moves the extension and can move the editor, and agents may call the launcher before
 * Plait has next started and written it anew. Then it looks for the new version beside the old.
 */
export async function writeLauncher(context: vscode.ExtensionContext): Promise<string> {
  const anyVersion = join(dirname(context.extensionPath), `${context.extension.id}-`);
  const sh = [
    '#!/bin/sh',
    `node=${forSh(cli.node)} script=${forSh(cli.script)}`,
    '[ -x "$node" ] || node=node',
    `[ -f "$script" ] || for script in ${forSh(anyVersion)}*/dist/cli.js; do :; done`,
    'ELECTRON_RUN_AS_NODE=1 exec "$node" "$script" "$@"',
  ];
  const cmd = [
    '@setlocal',
    '@set ELECTRON_RUN_AS_NODE=1',
    `@set ${forBatchFile(`PLAIT_SCRIPT=${cli.script}`)}`,
    `@if not exist "%PLAIT_SCRIPT%" for /d %%v in (${forBatchFile(`${anyVersion}*`)}) do @set "PLAIT_SCRIPT=%%v\\dist\\cli.js"`,
    `@${forBatchFile(cli.node)} "%PLAIT_SCRIPT%" %*`,
  ];
  const launcher = join(folderOf(context), 'plait');
  await mkdir(folderOf(context), { recursive: true });
  await replaceFile(launcher, `${sh.join('\n')}\n`, { mode: 0o755 });
  await replaceFile(`${launcher}.cmd`, `${cmd.join('\r\n')}\r\n`);
  return launcher;
}

function folderOf(context: vscode.ExtensionContext): string {
  return join(context.globalStorageUri.fsPath, 'bin');
}
