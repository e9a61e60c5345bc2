import { windowsCommandLine } from '../../common/shell-quoting';

/** Decodes `$0` and hands it on as one more argument. Nothing in it is evaluated. */
const DECODE_AND_EXEC = 'exec "$@" "$(printf %b "$0")"';

/**
 * Starts a program in a terminal so that its last argument arrives as it is. VS Code would replace
 * `${file}` or `${env:TOKEN}` in it, and has no escape for them.
 */
export function terminalProgram(
  program: { file: string; args: string[] },
  platform: NodeJS.Platform,
): { shellPath: string; shellArgs: string[] | string } {
  const [others, text = ''] = [program.args.slice(0, -1), program.args.at(-1)];
  if (platform === 'win32') {
    // Windows has no `exec`, so an invisible character parts the two.
    const args = [...others, text.replaceAll('${', '$\u2060{')];
    // VS Code would leave a list to node-pty, which quotes some texts wrongly.
    return { shellPath: program.file, shellArgs: windowsCommandLine(args) };
  }
  const encoded = text.replaceAll('\\', '\\\\').replaceAll('$', '\\0044');
  return {
    shellPath: '/bin/sh',
    shellArgs: ['-c', DECODE_AND_EXEC, encoded, program.file, ...others],
  };
}
