export const onMac = navigator.userAgent.includes('Mac');

type KeyPress = Pick<KeyboardEvent, 'key' | 'code' | 'ctrlKey' | 'metaKey' | 'altKey' | 'shiftKey'>;

/** Such as `ctrl+d`. On macOS `ctrl` is Cmd. Shift does not count where it makes a symbol. */
export function chordOf({ key, code, ctrlKey, metaKey, altKey, shiftKey }: KeyPress): string {
  // On a Cyrillic or Greek keyboard, a shortcut goes by the place of its key.
  const name = (/^(?!\p{sc=Latin})\p{L}$/u.test(key) && /^Key(.)$/.exec(code)?.[1]) || key;
  const shifted = shiftKey && /^[a-z]/i.test(name);
  const [ctrl, meta] = onMac ? [metaKey, ctrlKey] : [ctrlKey, metaKey];
  const parts = [ctrl && 'ctrl', meta && 'meta', altKey && 'alt', shifted && 'shift', name];
  return parts.filter(Boolean).join('+').toLowerCase();
}

export type HistoryStep = 'undo' | 'redo';

/** By `chordOf`. */
export const HISTORY_KEYS: Partial<Record<string, HistoryStep>> = {
  'ctrl+z': 'undo',
  'ctrl+shift+z': 'redo',
  'ctrl+y': 'redo',
};

/** Keeps a key from VS Code, to which a webview passes on every key that reaches its window. */
export function consume(event: Pick<Event, 'preventDefault' | 'stopPropagation'>): void {
  event.preventDefault();
  event.stopPropagation();
}
