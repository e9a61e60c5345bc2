import * as vscode from 'vscode';
import { Problem } from '../common/problem';

/** The runner reads files from disk, so what the person sees has to be there first. */
export async function saveDocuments(matches: (path: string) => boolean): Promise<void> {
  for (const document of vscode.workspace.textDocuments) {
    if (!document.isDirty || document.uri.scheme !== 'file' || !matches(document.fileName))
      continue;
    if (await document.save()) continue;
    throw new Problem(
      'not-saved',
      `${document.fileName} could not be saved.`,
      'Save it or revert it, then try again.',
    );
  }
}
