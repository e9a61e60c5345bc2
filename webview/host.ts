import { useCallback, useState } from 'react';
import type { HostMessage, WebviewMessage } from '../src/protocol/graph-messages';

declare function acquireVsCodeApi(): {
  postMessage(message: WebviewMessage): void;
  getState(): Record<string, unknown> | undefined;
  setState(state: Record<string, unknown>): void;
};

const vscode = acquireVsCodeApi();

export function post(message: WebviewMessage): void {
  vscode.postMessage(message);
}

/** Returns the function that stops listening. */
export function listen(listener: (message: HostMessage) => void): () => void {
  const receive = (event: MessageEvent<HostMessage>): void => {
    if (event.origin === origin) listener(event.data);
  };
  addEventListener('message', receive);
  return () => removeEventListener('message', receive);
}

/** What was remembered outlasts the page, which VS Code discards whenever its tab is hidden. */
export function recall<T>(key: string, fallback: T): T {
  return (vscode.getState()?.[key] as T | undefined) ?? fallback;
}

export function remember(key: string, value: unknown): void {
  vscode.setState({ ...vscode.getState(), [key]: value });
}

export function useRemembered<T>(key: string, fallback: T): [T, (value: T) => void] {
  const [value, setValue] = useState(() => recall(key, fallback));
  const set = useCallback(
    (next: T) => {
      remember(key, next);
      setValue(next);
    },
    [key],
  );
  return [value, set];
}
