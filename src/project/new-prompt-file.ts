import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, isAbsolute } from 'node:path';
import { explain, Problem } from '../common/problem';
import { safeName } from '../common/safe-name';
import { promptPathOf, type PromptHome } from './prompt-files';

/** A path for a task's prompt that no file has yet. */
export function suggestPromptFile(task: string, home: PromptHome): string {
  for (let number = 1; ; number++) {
    const typed = `prompts/${safeName(task)}${number > 1 ? `-${number}` : ''}.md`;
    if (!existsSync(promptPathOf(typed, home) ?? '')) return typed;
  }
}

/** Why a new prompt file cannot have this path; null if it can. */
export function promptFileProblem(typed: string, home: PromptHome): string | null {
  if (/^$|\p{Cc}|(^|[/\\])\.{0,2}$/u.test(typed)) return 'Name a file, such as prompts/plan.md.';
  if (isAbsolute(typed)) return 'Write the path relative to the workflow file.';
  if (/\.(ya?ml|json)$/i.test(typed)) return 'That would look like a workflow. End it with .md.';
  const file = promptPathOf(typed, home);
  if (file === null) return `It must be inside ${home.boundary}, and not in .git.`;
  return existsSync(file) ? 'That file exists already. Choose another name.' : null;
}

/** Writes the prompt just as it is, so that its task need not run again. It never overwrites. */
export async function createPromptFile(
  typed: string,
  prompt: string,
  home: PromptHome,
): Promise<string> {
  const failure = (why: string): Problem =>
    new Problem('cannot-write', `${typed} could not be created.`, why);
  const [problem, file] = [promptFileProblem(typed, home), promptPathOf(typed, home)];
  if (problem !== null || file === null) throw failure(problem ?? 'Choose another name.');
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, prompt, { flag: 'wx' });
  } catch (error) {
    throw failure(`Choose another name, or check the folder's permissions (${explain(error)}).`);
  }
  return file;
}
