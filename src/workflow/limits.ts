const MIB = 1024 * 1024;

export const MAX_FILE_BYTES = 8 * MIB;
export const MAX_PROMPT_BYTES = MIB;
/** Each task counts its own, also where several share a file. */
export const MAX_PROMPT_FILES_LENGTH = 64 * MIB;
/** Linux starts no program with a longer argument or `NAME=value`: 128 KiB, with a closing NUL. */
export const MAX_ARGUMENT_BYTES = 128 * 1024 - 1;
/** Half of what Linux usually allows a program in all. The command and the user's variables need the rest. */
export const MAX_ENV_BYTES = MIB;
export const MAX_TASKS = 10_000;
export const MAX_CANDIDATES = 20;
export const MAX_ITEM_LENGTH = 1000;
export const MAX_DEPTH = 100;
/** Keys and values in all, with every alias expanded. */
export const MAX_VALUES = 1_000_000;
/** Characters in all, with every alias expanded. */
export const MAX_EXPANDED_LENGTH = 64 * MIB;

export const LIMIT_MESSAGES = {
  file: 'A workflow file may have at most 8 MiB. Move long prompts to files with promptFile, or split the workflow.',
  prompt:
    'A prompt may have at most 1 MiB. Commit the material as a file and name it in the prompt.',
  promptFiles:
    'The prompt files of all tasks may have at most 64 MiB together. Commit the material as a file and name it in the prompts.',
  command:
    'A command must be shorter than 128 KiB, or the system cannot start it. Commit it as a script, and run that.',
  variable:
    'A variable with its name must be shorter than 128 KiB, or the system cannot start a program with it. Put the value in a file.',
  env: 'The variables of a task, with those of defaults, may have at most 1 MiB together. Put the long values in files.',
  tasks: 'A workflow may have at most 10,000 tasks. Split it into several.',
  item: 'An item is one line of at most 1,000 characters, without tabs.',
  input:
    'An input with its name must be shorter than 128 KiB, and all together at most 1 MiB. Commit the material as a file, and give its path.',
  depth: 'Values may be nested at most 100 levels deep, aliases included. Flatten this part.',
  values: 'A workflow may have at most 1,000,000 keys and values. Split it into several.',
  aliases:
    'Aliases may expand a workflow to at most 1,000,000 keys and values and 64 MiB. Use defaults for what many tasks share.',
};

export function exceedsBytes(text: string, limit: number): boolean {
  if (text.length > limit) return true;
  // One UTF-16 unit takes at most three bytes, so most texts need no encoding.
  return text.length * 3 > limit && bytesOf(text) > limit;
}

export function bytesOf(text: string): number {
  return new TextEncoder().encode(text).length;
}
