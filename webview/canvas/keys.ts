const EDIT_ACTIONS = [
  'add',
  'rename',
  'duplicate',
  'remove',
  'add-dependency',
  'add-dependent',
] as const;
export type EditAction = (typeof EDIT_ACTIONS)[number];

export type ViewAction =
  | 'open'
  | 'menu'
  | 'select-all'
  | 'dismiss'
  | 'first'
  | 'last'
  | 'find'
  | 'fit'
  | 'zoom-in'
  | 'zoom-out';

export type CanvasAction = EditAction | ViewAction;

export function isEditAction(action: CanvasAction): action is EditAction {
  return EDIT_ACTIONS.some((edit) => edit === action);
}

/** By `chordOf`. The table in docs/graph-editor.md lists the same keys. */
export const CANVAS_KEYS: Partial<Record<string, CanvasAction>> = {
  n: 'add',
  f2: 'rename',
  'ctrl+d': 'duplicate',
  delete: 'remove',
  backspace: 'remove',
  'ctrl+backspace': 'remove',
  d: 'add-dependency',
  c: 'add-dependent',
  enter: 'open',
  'shift+f10': 'menu',
  contextmenu: 'menu',
  'ctrl+a': 'select-all',
  escape: 'dismiss',
  home: 'first',
  end: 'last',
  '0': 'fit',
  '+': 'zoom-in',
  '=': 'zoom-in',
  '-': 'zoom-out',
};
