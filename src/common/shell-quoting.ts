import { printable, singleSpaced } from './words';

/** One word of a POSIX shell, whatever it holds. */
export function forSh(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** Arguments as the one line that a Windows program gets, and splits by the C runtime's rules. */
export function windowsCommandLine(args: readonly string[]): string {
  return args.map((arg) => (/^[^\s"]+$/.test(arg) ? arg : inWindowsQuotes(arg))).join(' ');
}

/** Backslashes stand for themselves, except before a quote, such as the closing one. */
function inWindowsQuotes(text: string): string {
  return `"${text.replace(/(?<!\\)\\+(?="|$)/g, '$&$&').replaceAll('"', '\\"')}"`;
}

/** An argument as it has to be typed in a shell. */
export function shellWord(word: string): string {
  return typedWord(word, process.platform);
}

export function typedWord(word: string, platform: NodeJS.Platform): string {
  const text = singleSpaced(printable(word));
  if (/^[\p{L}\p{N}_@./-]+$/u.test(text)) return text;
  return platform === 'win32' ? inWindowsQuotes(text) : forSh(text);
}

/** A whole command in backticks, for a person to paste. */
export function plaitCommand(...args: string[]): string {
  return `\`plait ${args.map(shellWord).join(' ')}\``;
}

/** The same for a command that takes a task, whose id may look like a flag. */
export function taskCommand(
  verb: string,
  workflow: string,
  task: string,
  ...flags: string[]
): string {
  if (!task.startsWith('-')) return plaitCommand(verb, workflow, task, ...flags);
  return flags[0]?.startsWith('-')
    ? plaitCommand(verb, ...flags, '--', workflow, task)
    : plaitCommand(verb, '--', workflow, task, ...flags);
}
