import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';

export interface Page {
  bundle: 'main' | 'timeline' | 'candidates';
  title: string;
}

/** Loads one of the bundles, and nothing else. No text of the workflow is part of the page. */
export function loadPage(
  webview: vscode.Webview,
  extensionUri: vscode.Uri,
  { bundle, title }: Page,
): void {
  const assets = vscode.Uri.joinPath(extensionUri, 'dist', 'webview');
  const nonce = randomUUID();
  const urlOf = (file: string): string =>
    webview.asWebviewUri(vscode.Uri.joinPath(assets, file)).toString();
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src 'nonce-${nonce}'`,
    `font-src ${webview.cspSource}`,
    'worker-src blob:',
  ];
  webview.options = { enableScripts: true, localResourceRoots: [assets] };
  webview.html = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
    <meta property="csp-nonce" content="${nonce}">
    <title>${title}</title>
    <link rel="stylesheet" nonce="${nonce}" href="${urlOf(`${bundle}.css`)}">
  </head>
  <body>
    <div id="root"></div>
    <script nonce="${nonce}" src="${urlOf(`${bundle}.js`)}"></script>
  </body>
</html>`;
}
