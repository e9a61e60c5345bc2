import { sep } from 'node:path';
import type { Config } from '../../../git/settings';
import { mayHaveSucceeded, namesFolder, namesWorktree, operandsOf, type TracedTask } from './trace';

/** Git and its tools keep these up to date by themselves. */
const ROUTINE_KEY = /^(branch|lfs|submodule|filter\.lfs|gc|maintenance|extensions)\./;
const OPTIONS_WITH_VALUE = ['-f', '--file', '--type', '--comment', '--value', '--default'];
const NOT_A_WRITE = /^(--get.*|--list|-l|--global|--system|--worktree|--blob.*)$/;

export const isRoutineKey = (key: string): boolean => ROUTINE_KEY.test(key);

/** The values that a task's git commands gave to keys of the repository's config. */
export function configWrittenBy(task: TracedTask, before: Config, now: Config): Config {
  return new Map(configWritesOf(task, before, now));
}

/** The same, with the values that it has replaced since. Oldest first. */
export function configWritesOf(
  task: TracedTask,
  before: Config,
  now: Config,
): [string, string[]][] {
  const { folder, repository } = task.location;
  const written: Config = new Map();
  const writes: [string, string[]][] = [];
  const write = (key: string, values: string[]): void => {
    written.set(key, values);
    writes.push([key, values]);
  };
  const keys = [...new Set([...before.keys(), ...now.keys()])];
  const takeAsTheyAre = (prefix: string): void => {
    for (const key of keys) if (key.startsWith(prefix)) write(key, now.get(key) ?? []);
  };
  for (const command of task.commands.filter(mayHaveSucceeded)) {
    const { name, args } = command;
    const isHere = [folder, repository.mainCheckout].includes(command.folder ?? '');
    if (name === 'init' && isHere) {
      takeAsTheyAre('core.bare');
      takeAsTheyAre('core.worktree');
    } else if (name === 'remote' && isHere) {
      const [verb = '', ...remotes] = operandsOf(command);
      if (!/^(add|remove|rm|rename|set-url|set-branches)$/.test(verb)) continue;
      for (const remote of remotes) takeAsTheyAre(`remote.${remote}.`);
    } else if (name === 'config' && !args.some((arg) => NOT_A_WRITE.test(arg))) {
      const file = args.find(
        (arg, i) => /^(-f|--file)$/.test(args[i - 1] ?? '') || /^--file=/.test(arg),
      );
      if (file === undefined ? !isHere : !isConfigOf(task, file)) continue;
      const { action, operands } = parseConfigCommand(args);
      const [key, value] = [normalKey(operands[0] ?? ''), operands[1]];
      const earlier = written.get(key) ?? before.get(key) ?? [];
      if (action === 'section') for (const section of operands) takeAsTheyAre(`${section}.`);
      else if (action === 'unset' && value === undefined) write(key, []);
      else if (action === 'unset' || action === 'other') write(key, now.get(key) ?? []);
      else if (value !== undefined) write(key, action === 'add' ? [...earlier, value] : [value]);
    }
  }
  for (const [key, values] of now) {
    if (!written.has(key) && values.some((value) => namesWorktree(value, task))) {
      write(key, values);
    }
  }
  return writes;
}

function isConfigOf({ location }: TracedTask, file: string): boolean {
  return namesFolder(file.replaceAll('/', sep), `${location.repository.commonDir}${sep}config`);
}

/** `other` is a write whose outcome the arguments do not spell out. */
function parseConfigCommand(args: string[]): {
  action: 'set' | 'add' | 'unset' | 'section' | 'other';
  operands: string[];
} {
  const words: string[] = [];
  const operands: string[] = [];
  for (const [i, arg] of args.entries()) {
    if (operands.length === 0 && OPTIONS_WITH_VALUE.includes(args[i - 1] ?? '')) continue;
    const isVerb = i === 0 && /^(get|set|unset|list|edit|re\w+-section)$/.test(arg);
    if (isVerb || (operands.length === 0 && arg.startsWith('-'))) words.push(arg);
    else operands.push(arg);
  }
  const has = (pattern: RegExp): boolean => words.some((word) => pattern.test(word));
  if (has(/^(get|list|edit)$/)) return { action: 'set', operands: [] };
  if (has(/-section$/)) return { action: 'section', operands };
  if (has(/unset/)) return { action: 'unset', operands };
  if (operands.length > 2 || (operands.length > 1 && has(/^--(type|bool|int|value)/))) {
    return { action: 'other', operands };
  }
  return { action: has(/^--(add|append)$/) ? 'add' : 'set', operands };
}

/** Only the part between the first and the last dot keeps its letter case. */
function normalKey(key: string): string {
  return key.replace(/^[^.]*|[^.]*$/g, (part) => part.toLowerCase());
}
