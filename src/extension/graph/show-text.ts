import * as vscode from 'vscode';

/** Goes to a place in the text: where that is already in view, or else beside the graph. */
export async function showText(uri: vscode.Uri, line: number, column: number): Promise<void> {
  const inView = vscode.window.visibleTextEditors.find(
    (editor) => editor.document.uri.toString() === uri.toString(),
  );
  const position = new vscode.Position(line - 1, column - 1);
  await vscode.window.showTextDocument(uri, {
    viewColumn: inView?.viewColumn ?? vscode.ViewColumn.Beside,
    selection: new vscode.Range(position, position),
  });
}
