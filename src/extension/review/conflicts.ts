import { readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import * as z from 'zod';
import { Problem } from '../../common/problem';
import { conflictSides, readBlob } from '../../git/inspect';
import { refTo, type TaskTarget } from '../commands/target';
import { mergeTabSchema } from '../commands/target-commands';
import { answered, confirm, runsCommand, notify } from '../messages';
import { plainText } from '../wording';
import { reviewUri } from './review-uri';

const completedSchema = z.object({ successful: z.literal(true) });

/** Opens a file of the task's conflict in the merge editor. */
export async function resolveConflict(target: TaskTarget): Promise<void> {
  const { worktree, conflicts, title } = target.task;
  if (!worktree || conflicts.length === 0) {
    throw new Problem('no-conflict', `"${title}" has no open conflict.`, 'Nothing is left to do.');
  }
  const path = target.path ?? (await pickFile(conflicts));
  const output = vscode.Uri.file(join(worktree, path));
  const sides = await conflictSides(worktree, path);
  if (!sides) {
    const reference = refTo(target);
    const text = `${path} cannot be merged line by line: it is binary, or one side deleted or moved it. Keep, replace or delete it in the worktree, then choose Finish.`;
    void notify('info', text, {
      'Open Worktree': runsCommand('plait.openWorktree', reference),
      Finish: runsCommand('plait.finish', reference),
    });
    return;
  }
  const at = (blob: string): vscode.Uri => reviewUri(target, path, { blob });
  // The command behind the built-in git extension's "Resolve in Merge Editor".
  await vscode.commands.executeCommand('_open.mergeEditor', {
    base: sides.base ? at(sides.base) : reviewUri(target, path, 'nothing'),
    input1: { uri: at(sides.theirs.blob), title: 'Incoming', detail: sides.theirs.subject },
    input2: { uri: at(sides.ours.blob), title: 'Current', detail: sides.ours.subject },
    output,
  });
}

/**
 * The merge editor shows a conflict that is still open as the base's lines, without markers, so
 * merely saving it would drop both sides. Completing it asks the person about any that remain.
 */
export async function completeMergeEditors(target: TaskTarget): Promise<void> {
  const { worktree, conflicts } = target.task;
  if (!worktree) return;
  const merging = vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .flatMap(({ input }) => mergeTabSchema.safeParse(input).data?.result.fsPath ?? []);
  for (const path of conflicts) {
    const file = vscode.Uri.file(join(worktree, path)).fsPath;
    if (merging.includes(file)) await completeMergeEditor({ ...target, path });
    else if (await isAsAtBase(target, worktree, path)) {
      const detail =
        "Neither side's change is in it. Auto Save leaves it so when the merge editor is closed early.";
      await confirm(`Finish with ${path} as it was before both tasks?`, detail, 'Finish');
    }
  }
}

async function completeMergeEditor(target: TaskTarget): Promise<void> {
  // The command acts on the active editor.
  await resolveConflict(target);
  const outcome = await vscode.commands.executeCommand('mergeEditor.acceptMerge');
  if (!completedSchema.safeParse(outcome).success) throw new vscode.CancellationError();
}

async function isAsAtBase(
  { workflow }: TaskTarget,
  worktree: string,
  path: string,
): Promise<boolean> {
  const sides = await conflictSides(worktree, path);
  const now = await readFile(join(worktree, path)).catch(() => null);
  if (!sides || !now) return false;
  if (!sides.base) return now.length === 0;
  return now.equals(await readBlob(await workflow.project.repository(), sides.base));
}

async function pickFile(paths: string[]): Promise<string> {
  if (paths.length === 1 && paths[0]) return paths[0];
  const items = paths.map((path) => ({
    path,
    label: plainText(basename(path)),
    description: plainText(path),
  }));
  const placeHolder = 'Select a file to resolve. When all are resolved, choose Finish.';
  return (await answered(vscode.window.showQuickPick(items, { placeHolder }))).path;
}
