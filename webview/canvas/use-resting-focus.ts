import { useEffect, type RefObject } from 'react';

/** Gives `pane` the focus whenever the page has it but none of its controls does. */
export function useRestingFocus(pane: RefObject<HTMLElement | null>): void {
  const rest = (): void => {
    if (document.hasFocus() && document.activeElement === document.body)
      pane.current?.focus({ focusVisible: false });
  };
  // After every render, since one may have removed the control that had the focus.
  useEffect(rest);
  useEffect(() => {
    addEventListener('focus', rest);
    return () => removeEventListener('focus', rest);
  }, []);
}
