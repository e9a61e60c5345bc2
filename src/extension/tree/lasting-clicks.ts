import * as vscode from 'vscode';

/**
 * VS Code drops the arguments of a row's command the moment that the row is redrawn, so a click
 * that is already on its way fails. A command without arguments lasts; this makes one for each use.
 */
export class LastingClicks implements vscode.Disposable {
  readonly #registered = new Map<string, { id: string; registration: vscode.Disposable }>();

  standIn({ title, command, arguments: args = [] }: vscode.Command): vscode.Command {
    const key = JSON.stringify([command, args]);
    const known = this.#registered.get(key);
    if (known) return { title, command: known.id };
    // The underscore keeps it out of the list of commands that keys can be bound to.
    const id = `_plait.click.${this.#registered.size}`;
    const registration = vscode.commands.registerCommand(id, () =>
      vscode.commands.executeCommand(command, ...(args as unknown[])),
    );
    this.#registered.set(key, { id, registration });
    return { title, command: id };
  }

  dispose(): void {
    for (const { registration } of this.#registered.values()) registration.dispose();
  }
}
