import { useEffect, useEffectEvent } from 'react';
import { chordOf, consume } from '../canvas/keys';
import { post } from '../host';

const HISTORY_KEYS: Partial<Record<string, 'undo' | 'redo'>> = {
  'ctrl+z': 'undo',
  'ctrl+shift+z': 'redo',
  'ctrl+y': 'redo',
};

/** Keeps VS Code's own keys from overtaking the edits that are `underWay` to the document. */
export function useHeldEdits(underWay: boolean): void {
  const flush = useEffectEvent(() => {
    if (underWay) post({ type: 'flush' });
  });
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const step = HISTORY_KEYS[chordOf(event)];
    if (step && underWay) {
      consume(event);
      post({ type: 'history', step });
    }
    // The modifier of Ctrl+W goes down well before the letter does.
    if (['Control', 'Meta'].includes(event.key)) flush();
  });
  useEffect(() => {
    const listeners = new AbortController();
    const options = { capture: true, signal: listeners.signal };
    addEventListener('blur', () => flush(), options);
    addEventListener('keydown', (event) => onKeyDown(event), options);
    return () => listeners.abort();
  }, []);
}
