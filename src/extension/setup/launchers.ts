import { batchCommand, batchFile } from '../../common/batch-file';
import type { Environment } from '../../common/environment';
import { forSh } from '../../common/shell-quoting';

/**
 * An update moves the extension and can move the editor, and agents may call a launcher before
 * Plait has next started and written it anew. Then it looks for the new version beside the old.
 */
interface LauncherPaths {
  node: string;
  script: string;
  /** How the path of each version's folder begins. */
  anyVersion: string;
}

export function shellLauncher({ node, script, anyVersion }: LauncherPaths): string {
  const lines = [
    '#!/bin/sh',
    `node=${forSh(node)} script=${forSh(script)}`,
    '[ -x "$node" ] || node=node',
    `[ -f "$script" ] || for script in ${forSh(anyVersion)}*/dist/cli.js; do :; done`,
    'ELECTRON_RUN_AS_NODE=1 exec "$node" "$script" "$@"',
  ];
  return `${lines.join('\n')}\n`;
}

export function batchLauncher(folder: string, { node, script, anyVersion }: LauncherPaths): string {
  const paths = { PLAIT_PROGRAM: node, PLAIT_SCRIPT: script, PLAIT_ANY_VERSION: anyVersion };
  return batchFile(folder, paths, [
    'set ELECTRON_RUN_AS_NODE=1',
    String.raw`if not exist "%PLAIT_SCRIPT%" for /d %%v in ("%PLAIT_ANY_VERSION%*") do @set "PLAIT_SCRIPT=%%~v\dist\cli.js"`,
    '"%PLAIT_PROGRAM%" "%PLAIT_SCRIPT%" %*',
  ]);
}

/** How an agent starts `plait mcp`. `launcher` is the path of the one for `sh`. */
export function mcpCommand(
  launcher: string,
  env: Environment,
  platform: NodeJS.Platform,
): { command: string; args: string[] } {
  if (platform !== 'win32') return { command: launcher, args: ['mcp'] };
  const { file, args } = batchCommand(`${launcher}.cmd`, env);
  return { command: file, args: [...args, 'mcp'] };
}
