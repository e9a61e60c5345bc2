import * as vscode from 'vscode';
import { loadPage, type Page } from './webview-page';

/** The open panels of one page, at most one for each key. */
export class Panels {
  readonly #open = new Map<string, vscode.WebviewPanel>();
  readonly #extensionUri: vscode.Uri;
  readonly #page: Page;
  readonly #options: vscode.WebviewPanelOptions | undefined;

  constructor(extensionUri: vscode.Uri, page: Page, options?: vscode.WebviewPanelOptions) {
    this.#extensionUri = extensionUri;
    this.#page = page;
    this.#options = options;
  }

  /** `feedOf` is called only for a new panel. What it returns is disposed with that panel. */
  show(
    key: string,
    title: string,
    feedOf: (panel: vscode.WebviewPanel) => { dispose(): void },
  ): void {
    const open = this.#open.get(key);
    if (open) {
      open.reveal();
      return;
    }
    const panel = vscode.window.createWebviewPanel(
      `plait.${this.#page.bundle}`,
      title,
      vscode.ViewColumn.Active,
      this.#options,
    );
    const feed = feedOf(panel);
    this.#open.set(key, panel);
    panel.onDidDispose(() => {
      feed.dispose();
      this.#open.delete(key);
    });
    loadPage(panel.webview, this.#extensionUri, this.#page);
  }
}
