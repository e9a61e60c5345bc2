import type * as vscode from 'vscode';
import type { Reference } from '../commands/target';

/** A row of a tree. Its menu passes it to a command, which reads it as a reference. */
export interface Row extends Partial<Reference> {
  item(): vscode.TreeItem | Promise<vscode.TreeItem>;
  children?(): Row[] | Promise<Row[]>;
}
