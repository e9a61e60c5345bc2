import { dirname, resolve, sep } from 'node:path';
import { checkText, scopeOf } from '../workflow/expression-checks';
import type { Prompt } from '../workflow/hand-offs';
import { LIMIT_MESSAGES, MAX_PROMPT_BYTES, MAX_PROMPT_FILES_LENGTH } from '../workflow/limits';
import type { WrittenWorkflow } from '../workflow/parse';
import type { Report } from '../workflow/report';
import { quote } from '../workflow/spelling';
import { reviewersOf, scalarOf, type WrittenTask } from '../workflow/written-tasks';
import { pathInside, readText, realOrSame, realPathOf, type TextRead } from './files';

const LIMIT = { bytes: MAX_PROMPT_BYTES, message: LIMIT_MESSAGES.prompt };

interface WorkflowPlace {
  workflowFile: string;
  checkout: string | null;
}

/** The paths of prompt files start from `folder`, and stay inside `boundary`. */
export interface PromptHome {
  folder: string;
  boundary: string;
}

export function promptHomeOf(place: WorkflowPlace): PromptHome {
  const folder = realOrSame(dirname(place.workflowFile));
  const checkout = place.checkout === null ? null : realOrSame(place.checkout);
  const boundary = checkout !== null && pathInside(checkout, folder) !== null ? checkout : folder;
  return { folder, boundary };
}

/** Null if it is outside the boundary, or inside `.git`. It need not exist. */
export function promptPathOf(typed: string, { folder, boundary }: PromptHome): string | null {
  const file = realPathOf(resolve(folder, typed.replaceAll('\\', '/')));
  const inside = pathInside(boundary, file);
  return inside === null || inside.toLowerCase().split(sep).includes('.git') ? null : file;
}

interface PromptFiles {
  /** By path, as it was typed. */
  texts: Map<string, string>;
  /** The prompts of the tasks themselves. */
  ofTasks: Prompt[];
}

/** Reads every `promptFile`, and reports those that cannot be used. */
export async function readPromptFiles(
  { reading: workflow, tasks }: WrittenWorkflow,
  place: WorkflowPlace,
  report: Report,
): Promise<PromptFiles> {
  const home = promptHomeOf(place);
  const reads = new Map<string, TextRead>();
  const files: PromptFiles = { texts: new Map(), ofTasks: [] };
  const own = tasks.map(({ id, reading }) => ({ role: 'task', task: id, reading }) as const);
  const byId = new Map<string | undefined, WrittenTask>(tasks.map((task) => [task.id, task]));
  let length = 0;
  for (const { role, task, reading } of [...own, ...reviewersOf(workflow, tasks)]) {
    const node = scalarOf(reading, 'promptFile');
    if (!node) continue;
    const read = reads.get(node.text) ?? (await readPromptFile(node.text, home));
    reads.set(node.text, read);
    if (!('text' in read)) {
      report.error(node, read.code, read.message, { task });
      continue;
    }
    if ((length += read.text.length) > MAX_PROMPT_FILES_LENGTH) {
      report.error(node, 'limit', LIMIT_MESSAGES.promptFiles, { task });
      break;
    }
    checkText(read.text, scopeOf(workflow, byId.get(task)), { locate: () => node }, report);
    files.texts.set(node.text, read.text);
    if (role === 'task') files.ofTasks.push({ task, text: read.text, locate: () => node });
  }
  return files;
}

export async function readPromptFile(typed: string, home: PromptHome): Promise<TextRead> {
  const name = `The prompt file ${quote(typed)} (from ${home.folder})`;
  const file = promptPathOf(typed, home);
  if (file === null) {
    const message = `${name} is outside ${home.boundary}, or inside .git. Move it into that folder.`;
    return { code: 'outside-path', message };
  }
  const read = await readText(file, name, LIMIT);
  if (!('text' in read)) return read;
  if (read.text.trim() === '') {
    return {
      code: 'missing-prompt',
      message: `${name} is empty. Write the prompt in it.`,
    };
  }
  if (read.text.includes('\0')) {
    const message = `${name} contains a NUL character, which a prompt cannot have. Save it as UTF-8 text.`;
    return { code: 'invalid-value', message };
  }
  // A checkout with other line ends must not count as a changed prompt.
  return { text: read.text.replaceAll('\r\n', '\n') };
}
