import { createElement, type ComponentType } from 'react';
import { createRoot } from 'react-dom/client';

declare function acquireVsCodeApi(): { postMessage(message: unknown): void };

export interface ViewPageProps<View, Message> {
  view: View;
  post: (message: Message) => void;
}

/** Starts a page that keeps no state: the extension sends it a whole view on each change. */
export function startViewPage<View, Message>(
  page: ComponentType<ViewPageProps<View, Message>>,
): void {
  const vscode = acquireVsCodeApi();
  const post = (message: Message): void => vscode.postMessage(message);
  const container = document.getElementById('root');
  const root = container && createRoot(container);
  addEventListener('message', (event: MessageEvent<View>) => {
    if (event.origin === origin) root?.render(createElement(page, { view: event.data, post }));
  });
  vscode.postMessage({ type: 'ready' });
}
