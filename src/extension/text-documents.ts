import * as vscode from 'vscode';
import { Problem } from '../common/problem';

const SCHEME = 'plait-text';

const texts = new Map<string, string>();
const changed = new vscode.EventEmitter<vscode.Uri>();

/** Opens `text` in a read-only editor. Showing the same name again replaces its text. */
export async function showText(name: string, text: string): Promise<vscode.TextEditor> {
  const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${fileName(name)}` });
  texts.set(uri.path, text);
  changed.fire(uri);
  return vscode.window.showTextDocument(uri);
}

/** A tab shows only what follows the last slash. */
function fileName(name: string): string {
  return name.replaceAll('/', '\u2215');
}

export function registerTextDocuments(): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: changed.event,
      provideTextDocumentContent: ({ path }) =>
        texts.get(path) ?? 'Run the command again to see this.',
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri, isClosed }) => {
      if (uri.scheme === SCHEME && isClosed) texts.delete(uri.path);
    }),
  );
}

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
