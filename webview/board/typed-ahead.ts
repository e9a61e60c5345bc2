import { useEffect, useRef } from 'react';
import { chordOf, consume } from '../controls/keys';

interface TypedAhead {
  /** Collects what is typed from now on, until the person clicks or presses any other key. */
  start: () => void;
  /** Stops, and gives the text. */
  take: () => string;
}

/**
 * A new task has no description box until the board has given it an id. Meanwhile, letters would be
 * lost, or taken for the canvas's shortcuts.
 */
export function useTypedAhead(): TypedAhead {
  const text = useRef('');
  const collecting = useRef(false);
  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      if (!collecting.current || event.key === 'Shift') return;
      const chord = chordOf(event);
      if (chord === 'backspace') text.current = text.current.replace(/.$/su, '');
      else if (chord === 'enter') text.current += '\n';
      else if (/^(shift\+)?.$/u.test(chord)) text.current += event.key;
      else collecting.current = false;
      if (collecting.current) consume(event);
    };
    const listeners = new AbortController();
    const options = { capture: true, signal: listeners.signal };
    addEventListener('keydown', onKeyDown, options);
    addEventListener('pointerdown', () => (collecting.current = false), options);
    return () => listeners.abort();
  }, []);

  const reset = (next: boolean): string => {
    const typed = text.current;
    text.current = '';
    collecting.current = next;
    return typed;
  };
  return { start: () => void reset(true), take: () => reset(false) };
}
