import * as vscode from 'vscode';
import { notify, reportingFailure } from '../messages';

type Handler = (argument: unknown) => unknown;

/** Registers `plait.<name>`, and shows what it throws. */
export function command(name: string, handler: (...args: unknown[]) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(`plait.${name}`, (...args: unknown[]) =>
    reportingFailure(() => handler(...args)),
  );
}

/**
 * A command that is also in the menu of a tree's row. Such a menu passes the row and the selection,
 * and two blanks once the row has gone or while it is redrawn. Taken for a call from the palette,
 * that would decide about another task.
 */
export function rowCommand(name: string, handler: Handler): vscode.Disposable {
  return command(name, (...args) => {
    if (args.length !== 2 || args.some(Boolean)) return handler(args[0]);
    void notify('warning', 'The list had just changed, so nothing was done. Try again.');
  });
}

const contextValues = new Map<string, string | boolean>();

/** Sets `plait.<key>` for the manifest's `when` clauses. */
export function setContext(key: string, value: string | boolean): void {
  if (contextValues.get(key) === value) return;
  contextValues.set(key, value);
  void vscode.commands.executeCommand('setContext', `plait.${key}`, value);
}
