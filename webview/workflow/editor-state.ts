import type {
  EditRequest,
  GraphDocument,
  GraphSetup,
  HostMessage,
  RunProgress,
  TaskProgress,
} from '../../src/protocol/graph-messages';

/** All that the webview has been told, and the edits that it still waits to hear back about. */
export interface EditorState {
  setup: GraphSetup | null;
  document: GraphDocument | null;
  pending: EditRequest[];
  run: RunProgress | null;
  progress: ReadonlyMap<string, TaskProgress>;
  /** Why each of these accepted results is outdated. */
  outdated: ReadonlyMap<string, string>;
}

export const INITIAL_STATE: EditorState = {
  setup: null,
  document: null,
  pending: [],
  run: null,
  progress: new Map(),
  outdated: new Map(),
};

export function reduce(state: EditorState, event: HostMessage | EditRequest): EditorState {
  switch (event.type) {
    case 'setup':
      return { ...state, setup: event.setup };
    case 'edit': {
      const replaces = event.typingIn !== null && state.pending.at(-1)?.typingIn === event.typingIn;
      return {
        ...state,
        pending: [...(replaces ? state.pending.slice(0, -1) : state.pending), event],
      };
    }
    case 'document': {
      const pending = state.pending.filter(({ number }) => number > event.handled);
      return { ...state, document: event.document, pending };
    }
    case 'run': {
      const progress = new Map(event.whole ? [] : state.progress);
      for (const task of event.tasks) progress.set(task.id, task);
      return { ...state, run: event.run, progress };
    }
    case 'outdated':
      return { ...state, outdated: new Map(event.tasks.map(({ id, why }) => [id, why])) };
    default:
      return state;
  }
}
