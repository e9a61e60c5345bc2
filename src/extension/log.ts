import * as vscode from 'vscode';

/** The "Plait" channel of the Output view. */
export const log = vscode.window.createOutputChannel('Plait', { log: true });
