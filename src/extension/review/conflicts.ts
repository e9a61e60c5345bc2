import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { Problem } from '../../common/problem';
import { conflictSides, conflictVersions, unmergedPaths } from '../../git/inspect';
import { refTo, requestAbout, type TaskTarget } from '../commands/target';
import { answered, runsCommand, notify } from '../messages';
import { plainText } from '../wording';
import { reviewUri } from './review-uri';
import { allTabs, mergeTabSchema } from './tabs';
import { giveTab } from './worktree-tabs';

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
    await chooseSide(target, path);
    void notify('info', `${path} is resolved. When all files are, choose Finish.`, {
      Finish: runsCommand('plait.finish', refTo(target)),
    });
    return;
  }
  const at = (blob: string): vscode.Uri => reviewUri(target, path, { blob });
  giveTab(output, target);
  // The command behind the built-in git extension's "Resolve in Merge Editor".
  await vscode.commands.executeCommand('_open.mergeEditor', {
    base: sides.base ? at(sides.base) : reviewUri(target, path, 'nothing'),
    input1: { uri: at(sides.theirs.blob), title: 'Incoming', detail: sides.theirs.subject },
    input2: { uri: at(sides.ours.blob), title: 'Current', detail: sides.ours.subject },
    output,
  });
}

/**
 * Asks what is still to be asked. The merge editor shows a conflict that is still open as the
 * base's lines, without markers, and completing it asks the person about any that remain.
 */
export async function prepareToFinish(target: TaskTarget): Promise<void> {
  const { worktree, conflicts, reason } = target.task;
  if (!worktree || reason !== 'conflict') return;
  const merging = allTabs().flatMap(
    ({ input }) => mergeTabSchema.safeParse(input).data?.result.fsPath ?? [],
  );
  const unmerged = await unmergedPaths(worktree);
  for (const path of conflicts) {
    const file = vscode.Uri.file(join(worktree, path)).fsPath;
    if (merging.includes(file)) await completeMergeEditor({ ...target, path });
    else if (unmerged.includes(path) && !(await conflictSides(worktree, path)))
      await chooseSide(target, path);
  }
}

/** For a file that cannot be merged line by line. */
async function chooseSide(target: TaskTarget, path: string): Promise<void> {
  const {
    workflow: { project },
    task,
  } = target;
  const versions = await conflictVersions(task.worktree ?? '', path);
  const items = (['ours', 'theirs'] as const).map((side) => ({
    side,
    label: `Take ${side === 'ours' ? 'Current' : 'Incoming'}`,
    description: versions[side].blob ? undefined : 'deletes the file',
    detail: plainText(versions[side].subject),
  }));
  const asItIs = { side: 'worktree' as const, label: 'Keep It as It Is in the Worktree' };
  const title = `${path} is binary, or one side deleted or moved it`;
  const { side } = await answered(vscode.window.showQuickPick([...items, asItIs], { title }));
  await project.request('chooseSide', {
    ...requestAbout(target),
    task: task.id,
    caller: await project.caller(),
    path,
    side,
  });
}

async function completeMergeEditor(target: TaskTarget): Promise<void> {
  // The command acts on the active editor.
  await resolveConflict(target);
  const outcome = await vscode.commands.executeCommand('mergeEditor.acceptMerge');
  if (!completedSchema.safeParse(outcome).success) throw new vscode.CancellationError();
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
