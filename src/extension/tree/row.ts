import * as vscode from 'vscode';
import type { Reference } from '../commands/target';

/** The fields of a tree item, as plain data. */
export type Look = Pick<vscode.TreeItem, keyof vscode.TreeItem>;

/** A row of a tree. Its menu passes it to a command, which reads it as a reference. */
export interface Row extends Partial<Reference> {
  item(): Look | Promise<Look>;
  children?(): Row[] | Promise<Row[]>;
}

export async function treeItemOf(row: Row): Promise<vscode.TreeItem> {
  const look = await row.item();
  const item = look.resourceUri ? new vscode.TreeItem(look.resourceUri) : new vscode.TreeItem('');
  return Object.assign(item, look);
}
