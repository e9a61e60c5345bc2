import type * as vscode from 'vscode';

/** Decodes `$0` and hands it on as one more argument. Nothing in it is evaluated. */
const DECODE_AND_EXEC = 'exec "$@" "$(printf %b "$0")"';

/**
 * Starts a program in a terminal so that its last argument arrives as it is. VS Code would replace
 * `${file}` or `${env:TOKEN}` in it, and has no escape for them.
 */
export function terminalProgram(program: {
  file: string;
  args: string[];
}): Pick<vscode.TerminalOptions, 'shellPath' | 'shellArgs'> {
  const [others, text = ''] = [program.args.slice(0, -1), program.args.at(-1)];
  if (process.platform === 'win32') {
    // Windows has no `exec`, so an invisible character parts the two.
    return { shellPath: program.file, shellArgs: [...others, text.replaceAll('${', '$\u2060{')] };
  }
  const encoded = text.replaceAll('\\', '\\\\').replaceAll('$', '\\0044');
  return {
    shellPath: '/bin/sh',
    shellArgs: ['-c', DECODE_AND_EXEC, encoded, program.file, ...others],
  };
}
