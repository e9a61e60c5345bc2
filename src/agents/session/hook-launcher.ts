import { posix, win32 } from 'node:path';
import { batchCommand, batchFile } from '../../common/batch-file';
import { pathVariable, type Environment } from '../../common/environment';
import { forSh } from '../../common/shell-quoting';

/** How an agent starts the hook program. */
export interface HookLauncher {
  file: string;
  args: string[];
  /** The same, for an agent that runs hooks through a shell. */
  line: string;
  /** A folder that `line` needs on the agent's PATH. */
  onPath?: string;
}

const NAME = 'plait-hook';

/**
 * Also gives the scripts to write, by their paths. A script starts the program, so that only the
 * hook sees the variable that makes Electron act as Node.
 */
export function hookLauncher(
  folder: string,
  words: string[],
  env: Environment,
  platform: NodeJS.Platform,
): HookLauncher & { scripts: Record<string, string> } {
  const sh = `#!/bin/sh\nELECTRON_RUN_AS_NODE=1 NODE_OPTIONS= exec ${words.map(forSh).join(' ')}\n`;
  if (platform !== 'win32') {
    const script = posix.join(folder, 'hook.sh');
    const line = `/bin/sh ${forSh(script)}`;
    return { file: '/bin/sh', args: [script], line, scripts: { [script]: sh } };
  }

  const bin = win32.join(folder, 'bin');
  const script = win32.join(bin, NAME);
  const paths = Object.fromEntries(words.map((word, index) => [`PLAIT_HOOK_${index}`, word]));
  const command = Object.keys(paths).map((name) => `"%${name}%"`);
  const cmd = ['set ELECTRON_RUN_AS_NODE=1', 'set NODE_OPTIONS=', command.join(' ')];
  return {
    ...batchCommand(`${script}.cmd`, env),
    // The shell may be PowerShell, Git Bash or cmd.exe. No way to quote a path suits all three.
    line: NAME,
    onPath: bin,
    scripts: { [script]: sh, [`${script}.cmd`]: batchFile(bin, paths, cmd) },
  };
}

/** What an agent needs besides `env` to run the hook's `line`. */
export function hookVariables({ onPath }: HookLauncher, env: Environment): Environment {
  if (onPath === undefined) return {};
  const name = pathVariable(env);
  return { [name]: [onPath, env[name] ?? []].flat().join(win32.delimiter) };
}
