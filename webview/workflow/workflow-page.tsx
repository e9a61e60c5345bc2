import { useCallback, useEffect, useReducer, useRef, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import type { EditRequest } from '../../src/protocol/graph-messages';
import { BoardEditor } from '../board/board-editor';
import { listen, post } from '../host';
import type { SendEdit } from './editing';
import { advance, INITIAL_STATE } from './editor-state';
import { WorkflowEditor } from './workflow-editor';

/** Holds the conversation with the extension, and shows the editor once there is a document. */
export function WorkflowPage(): ReactNode {
  const [state, dispatch] = useReducer(advance, INITIAL_STATE);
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
    const listeners = new AbortController();
    const flush = (): void => post({ type: 'flush' });
    const options = { capture: true, signal: listeners.signal };
    addEventListener('blur', flush, options);
    // The modifier of Ctrl+Z or Ctrl+W goes down well before the letter does.
    addEventListener('keydown', ({ key }) => ['Control', 'Meta'].includes(key) && flush(), options);
    post({ type: 'ready' });
    return () => {
      stopListening();
      listeners.abort();
    };
  }, []);

  const { setup, document } = state;
  if (!setup || !document) return null;
  const props = { ...state, setup, document, send };
  return document.board ? (
    <BoardEditor {...props} board={document.board} />
  ) : (
    <WorkflowEditor {...props} />
  );
}
