import { useReactFlow, useReactFlowStoreApi, type ReactFlowProps } from '@xyflow/react';
import { useEffect, type MouseEvent, type RefObject } from 'react';
import type { EditAction } from './keys';
import { nodeAt, nodesTouching, type Layout, type Point } from './layout/geometry';
import { edgeKey, NOTHING, only, type CanvasNode, type Editing, type Selection } from './model';
import type { NamingControls } from './name-box';
import { elementIdOf, type FlowEdge, type FlowNode } from './scene';

interface PointerOptions {
  layout: Layout;
  selection: Selection;
  naming: NamingControls;
  onSelect: (selection: Selection) => void;
  /** Selects a node and brings it into view. */
  goTo: (id: string) => void;
  onRename: () => void;
}

/** What clicks and Shift-drags do. The selection is ours, so that it outlasts unmounted nodes. */
export function usePointer(options: PointerOptions): ReactFlowProps<FlowNode, FlowEdge> {
  const { layout, selection, naming, onSelect } = options;
  const flow = useReactFlow();
  const { selectionStore } = useReactFlowStoreApi();
  const pointOf = (event: MouseEvent): Point =>
    flow.screenToFlowPosition({ x: event.clientX, y: event.clientY });

  useEffect(
    () =>
      selectionStore.subscribe(({ userSelectionRect: box }) => {
        if (!box || box.width + box.height === 0) return;
        const { x, y, zoom } = flow.getViewport();
        const corner = { x: (box.x - x) / zoom, y: (box.y - y) / zoom };
        const area = { ...corner, width: box.width / zoom, height: box.height / zoom };
        onSelect({ nodes: nodesTouching(layout, area), edges: [] });
      }),
    [selectionStore, flow, layout, onSelect],
  );

  const selectEdge = (event: MouseEvent, { data }: FlowEdge): void => {
    if (!data) return;
    const edge = { from: data.route.from, to: data.route.to };
    if (adds(event)) onSelect({ ...selection, edges: toggled(selection.edges, edge, edgeKey) });
    else onSelect({ nodes: [], edges: [edge] });
  };

  return {
    onNodeClick(event, { data: { id } }) {
      if (isOn(event, 'button')) return;
      onSelect(
        adds(event) ? { ...selection, nodes: toggled(selection.nodes, id, String) } : only(id),
      );
    },
    onNodeDoubleClick(event) {
      if (!isOn(event, 'button, .port') && !adds(event)) options.onRename();
    },
    onNodeContextMenu(_, { data: { id } }) {
      if (!selection.nodes.includes(id)) onSelect(only(id));
    },
    onEdgeClick: selectEdge,
    onEdgeContextMenu: selectEdge,
    onEdgeDoubleClick(event, { data }) {
      if (data && !isOn(event, 'button')) naming.insertOn(data.route);
    },
    onPaneClick(event) {
      // From afar the nodes are only a drawing on the pane.
      const id = nodeAt(layout, pointOf(event));
      if (id === null) onSelect(NOTHING);
      else options.goTo(id);
    },
    onPaneContextMenu: () => onSelect(NOTHING),
    onDoubleClick(event) {
      const onPane = (event.target as Element).matches('.react-flow__pane');
      if (onPane && selection.nodes.length === 0) naming.add([], 'downstream', pointOf(event));
    },
  };
}

function adds(event: MouseEvent): boolean {
  return event.ctrlKey || event.metaKey || event.shiftKey;
}

function isOn(event: MouseEvent, selector: string): boolean {
  return (event.target as Element).closest(selector) !== null;
}

function toggled<T>(items: T[], item: T, keyOf: (item: T) => string): T[] {
  const others = items.filter((other) => keyOf(other) !== keyOf(item));
  return others.length < items.length ? others : [...items, item];
}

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

/** Gives `pane` the focus whenever the page has it but none of its controls does. */
export function useDefaultFocus(pane: RefObject<HTMLElement | null>): void {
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
