/** Switching a task between a prompt, a prompt file and a command, without losing its text. */
import { rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import * as vscode from 'vscode';
import { Problem } from '../../common/problem';
import { projectFolderOf } from '../../project/workflow-files';
import {
  createPromptFile,
  promptFileProblem,
  suggestPromptFile,
} from '../../project/new-prompt-file';
import {
  promptHomeOf,
  promptPathOf,
  readPromptFile,
  type PromptHome,
} from '../../project/prompt-files';
import type { WorkKind } from '../../protocol/graph-messages';
import { WORK_KINDS } from '../../workflow/model';
import type { FieldChange } from '../../workflow/edits/graph-edit';
import type { PartialTask } from '../../workflow/partial-workflow';
import { answered } from '../messages';
import { checkoutAround } from '../projects/project';

/** A task in a document that may change while a question is open. */
interface EditedTask {
  id: string;
  read(): Promise<PartialTask['fields'] | undefined>;
  /** Returns why not, if it cannot. */
  write(changes: FieldChange[]): Promise<string | null>;
}

const NOUNS: Record<WorkKind, string> = {
  prompt: 'prompt',
  promptFile: 'prompt file',
  run: 'command',
};

/** Asks whatever there is to decide, and then makes one edit. Cancelling changes nothing. */
export async function changeWork(
  workflow: vscode.Uri,
  to: WorkKind,
  task: EditedTask,
): Promise<void> {
  const home = homeOf(workflow);
  const { from, written } = workOf(await task.read(), to);
  const read = from === 'promptFile' ? await readPromptFile(written, home) : { text: written };
  const text = 'text' in read ? read.text : null;
  const staysPrompt = from !== 'run' && to !== 'run' && text !== null;
  const reused = staysPrompt || (await askToReuse(from, to, 'text' in read ? null : read.message));
  const path = reused && to === 'promptFile' ? await askForFile(task.id, home) : null;

  const fields = await task.read();
  if (fields?.[from] !== written) throw refusal(`Its ${NOUNS[from]} has changed meanwhile.`);
  const change = reused
    ? { path: [to], value: path ?? text }
    : { path: ['description'], value: withNote(fields.description, from, written) };
  const created = path === null ? null : await createPromptFile(path, written, home);
  const why = await task.write([change, { path: [from], value: null }]);
  if (why === null) return;
  if (created !== null) await rm(created);
  throw refusal(why);
}

export async function openPromptFile(workflow: vscode.Uri, typed: string): Promise<void> {
  const home = homeOf(workflow);
  const file = promptPathOf(typed, home);
  const read = await readPromptFile(typed, home);
  // Any other fault is in its text, which is where to mend it.
  if ('code' in read && ['outside-path', 'unreadable-file'].includes(read.code))
    throw new Problem(read.code, 'There is nothing to open.', read.message);
  if (file === null) return;
  await vscode.window.showTextDocument(vscode.Uri.file(file), {
    viewColumn: vscode.ViewColumn.Beside,
  });
}

function homeOf({ fsPath }: vscode.Uri): PromptHome {
  const checkout = checkoutAround(dirname(fsPath)) ?? projectFolderOf(fsPath);
  return promptHomeOf({ workflowFile: fsPath, checkout });
}

function workOf(
  fields: PartialTask['fields'] = {},
  to: WorkKind,
): { from: WorkKind; written: string } {
  if (fields[to] !== undefined) throw refusal(`It has a ${NOUNS[to]} too. Clear one of them.`);
  const from = WORK_KINDS.find((key) => fields[key] !== undefined);
  const written = from && fields[from];
  if (!from || typeof written !== 'string') throw refusal('Change it in the text.');
  return { from, written };
}

/** Whether the text becomes the new kind of work. `unreadable` is why a prompt file has none. */
async function askToReuse(
  from: WorkKind,
  to: WorkKind,
  unreadable: string | null,
): Promise<boolean> {
  const keep = {
    label: `Start with an empty ${NOUNS[to]}`,
    detail:
      from === 'promptFile'
        ? "The file's name moves to the task's description, and the file is left alone."
        : `The ${NOUNS[from]} moves to the task's description, which is only a note for people.`,
  };
  const reuse =
    to === 'run'
      ? { label: 'Use the text as the command', detail: 'A shell will run it, as it is.' }
      : { label: 'Use the text as the prompt', detail: 'An agent will read it. No shell runs it.' };
  const choice = vscode.window.showQuickPick(unreadable === null ? [keep, reuse] : [keep], {
    title: `Change the ${NOUNS[from]} to a ${NOUNS[to]}`,
    placeHolder: unreadable ?? `Select what becomes of the ${NOUNS[from]}`,
  });
  return (await answered(choice)) === reuse;
}

async function askForFile(task: string, home: PromptHome): Promise<string> {
  const typed = vscode.window.showInputBox({
    title: 'Move the Prompt to a File',
    prompt: 'Name a new file, relative to the workflow file.',
    value: suggestPromptFile(task, home),
    ignoreFocusOut: true,
    validateInput: (path) => promptFileProblem(path.trim(), home),
  });
  return (await answered(typed)).trim();
}

function withNote(description: unknown = '', from: WorkKind, text: string): string {
  if (typeof description !== 'string') throw refusal('Its description is not text.');
  return [description.trimEnd(), `Earlier ${NOUNS[from]}:\n${text}`].filter(Boolean).join('\n\n');
}

function refusal(why: string): Problem {
  return new Problem('work-not-changed', "The task's kind of work was not changed.", why);
}
