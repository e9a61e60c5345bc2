import { useCallback, useEffect, useReducer, useRef, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import type { EditRequest } from '../../src/protocol/graph-messages';
import { BoardEditor } from '../board/board-editor';
import { listen, post } from '../host';
import type { SendEdit } from './editing';
import { advance, INITIAL_STATE } from './editor-state';
import { useHeldEdits } from './use-held-edits';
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
