import type { EditAction } from './keys';
import type { CanvasNode, Editing, Selection } from './model';
import { elementIdOf } from './scene';
import type { NamingControls } from './use-naming';

interface EditContext {
  nodes: ReadonlyMap<string, CanvasNode>;
  selection: Selection;
  editing: Editing;
  naming: NamingControls;
}

/** Applies a key or a menu item to the part of the selection that can be edited. */
export function editSelection(action: EditAction, context: EditContext): void {
  const { selection, editing, naming } = context;
  const ids = selection.nodes.filter((id) => context.nodes.get(id)?.implied === false);
  const current = ids.at(-1);
  const edge = selection.edges.at(-1);

  if (action === 'add') {
    if (edge && current === undefined) naming.insertOn(edge);
    else naming.add(ids, 'downstream');
  } else if (action === 'remove') {
    if (edge || current !== undefined) editing.remove({ nodes: ids, edges: selection.edges });
  } else if (current !== undefined) {
    if (action === 'rename') naming.rename(current);
    else if (action === 'duplicate') editing.duplicate(ids);
    else editing.pickConnection(current, action === 'add-dependency' ? 'upstream' : 'downstream');
  }
}

/** The keyboard focus stays on the pane, so the browser would not open the menu on the node. */
export function openContextMenu(id: string | undefined, pane: Element | null): void {
  const node = id === undefined ? null : document.getElementById(elementIdOf(id));
  const target = node?.querySelector('[data-vscode-context]') ?? pane;
  if (!target) return;
  const { x, y, width, height } = target.getBoundingClientRect();
  const at = { clientX: x + width / 2, clientY: y + height / 2 };
  target.dispatchEvent(new MouseEvent('contextmenu', { bubbles: true, cancelable: true, ...at }));
}
