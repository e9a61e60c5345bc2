import { useCallback, useEffect, useEffectEvent, useReducer, useRef, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import type { EditRequest } from '../../src/protocol/graph-messages';
import { BoardEditor } from '../board/board-editor';
import { chordOf, consume, HISTORY_KEYS } from '../controls/keys';
import { listen, post } from '../host';
import type { SendEdit } from './editing';
import { reduce, INITIAL_STATE } from './editor-state';
import { WorkflowEditor } from './workflow-editor';

/** Holds the conversation with the extension, and shows the editor once there is a document. */
export function WorkflowPage(): ReactNode {
  const [state, dispatch] = useReducer(reduce, INITIAL_STATE);
  const sent = useRef(0);
  const send = useCallback<SendEdit>((edit, typingIn = null) => {
    const request: EditRequest = { type: 'edit', number: ++sent.current, edit, typingIn };
    dispatch(request);
    post(request);
  }, []);

  useEffect(() => {
    // The editor listens too, so it must be there before the message after the first document.
    const stopListening = listen((message) =>
      message.type === 'document' ? flushSync(() => dispatch(message)) : dispatch(message),
    );
    post({ type: 'ready' });
    return stopListening;
  }, []);
  useHeldEdits(state.pending.length > 0);

  const { setup, document } = state;
  if (!setup || !document) return null;
  const props = { ...state, setup, document, send };
  return document.board ? (
    <BoardEditor {...props} board={document.board} />
  ) : (
    <WorkflowEditor {...props} />
  );
}

/** Keeps VS Code's own keys from overtaking the edits that are `underWay` to the document. */
function useHeldEdits(underWay: boolean): void {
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
    const { signal } = listeners;
    addEventListener('blur', () => flush(), { capture: true, signal });
    // After the controls, which may keep a key, and before the window, where VS Code listens.
    document.addEventListener('keydown', (event) => onKeyDown(event), { signal });
    return () => listeners.abort();
  }, []);
}
