import { ReactFlowProvider } from '@xyflow/react';
import {
  useImperativeHandle,
  useMemo,
  useRef,
  useState,
  type KeyboardEvent,
  type ReactNode,
  type Ref,
  type RefObject,
} from 'react';
import type { Edge } from '../../src/workflow/edits/graph-edit';
import { Icon } from '../controls/icon';
import { chordOf, consume } from '../controls/keys';
import { useCamera, ZoomControls } from './camera';
import { FindWidget } from './find-widget';
import { Flow } from './flow';
import { editSelection, openContextMenu, useDefaultFocus, usePointer } from './gestures';
import { CANVAS_KEYS, isEditAction, type CanvasAction, type ViewAction } from './keys';
import type { Direction, Layout } from './layout/geometry';
import { useGlide, useLayout } from './layout/use-layout';
import { LinkLine, useLink } from './link';
import { matchesOf } from './matches';
import { Minimap } from './minimap';
import { edgeKey, NOTHING, only, type CanvasNode, type Editing, type Selection } from './model';
import { NameBox, useNaming } from './name-box';
import { ARROWS, neighbour, readingOrder, type Arrow } from './navigation';
import {
  elementIdOf,
  emphasiseLink,
  emphasiseMatches,
  emphasiseSelection,
  SceneContext,
  type Scene,
} from './scene';
import { hasMinimap, type Viewport } from './viewport';

export interface CanvasHandle {
  perform(action: CanvasAction): void;
  insertOn(edge: Edge): void;
  reveal(id: string): void;
  focus(): void;
}

interface CanvasProps {
  ref: Ref<CanvasHandle>;
  label: string;
  nodes: readonly CanvasNode[];
  renderNode: (id: string) => ReactNode;
  direction: Direction;
  selection: Selection;
  onSelect: (selection: Selection) => void;
  /** Enter was pressed. */
  onOpen: () => void;
  /** Null while the graph can only be looked at. */
  editing: Editing | null;
  onRefuse: (why: string) => void;
  /** Where the person last left the view; null lets it follow the graph. */
  initialView: Viewport | null;
  onViewChange: (view: Viewport | null) => void;
}

/** Draws any graph of tasks, and turns gestures on it into calls. It knows nothing of files. */
export function Canvas(props: CanvasProps): ReactNode {
  const layout = useLayout(props.nodes, props.direction);
  const awaited = useRef<string | null>(null);
  if (!layout) return <LayingOut ref={props.ref} awaited={awaited} />;
  return (
    <ReactFlowProvider>
      <LaidOutCanvas {...props} layout={layout} awaited={awaited} />
    </ReactFlowProvider>
  );
}

interface Awaiting {
  /** The node to reveal once it has a place. */
  awaited: RefObject<string | null>;
}

function LayingOut({ ref, awaited }: Pick<CanvasProps, 'ref'> & Awaiting): ReactNode {
  const ignore = (): void => undefined;
  useImperativeHandle(ref, () => ({
    perform: ignore,
    focus: ignore,
    insertOn: ignore,
    reveal: (id) => (awaited.current = id),
  }));
  return (
    <p className="placeholder" role="status">
      <Icon name="loading" spin /> Laying out the graph…
    </p>
  );
}

function LaidOutCanvas(props: CanvasProps & Awaiting & { layout: Layout }): ReactNode {
  const { nodes, layout, selection, onSelect, editing } = props;
  const pane = useRef<HTMLDivElement>(null);
  const findField = useRef<HTMLElement>(null);
  const [query, setQuery] = useState<string | null>(null);
  const current = selection.nodes.at(-1);
  const camera = useCamera(layout, props.initialView, props.onViewChange, props.awaited, current);
  const naming = useNaming(layout, editing !== null);
  const linking = useLink(nodes, layout);
  const { link } = linking;

  const byId = useMemo(() => new Map(nodes.map((node) => [node.id, node])), [nodes]);
  const matches = useMemo(() => matchesOf(nodes, query ?? ''), [nodes, query]);
  const refusal = link?.outcome.kind === 'refused' ? link.outcome : null;
  const emphasis = useMemo(() => {
    if (link)
      return emphasiseLink(
        link.outcome.kind === 'connect' ? link.over : null,
        refusal?.cycle ?? null,
      );
    return matches.length > 0
      ? emphasiseMatches(matches, selection)
      : emphasiseSelection(nodes, selection);
  }, [nodes, selection, matches, link]);

  const focus = (): void => pane.current?.focus();
  useDefaultFocus(pane);
  const goTo = (id: string | undefined, extend = false): void => {
    if (id === undefined) return;
    const kept = extend ? selection.nodes.filter((other) => other !== id) : [];
    onSelect(extend ? { ...selection, nodes: [...kept, id] } : only(id));
    camera.reveal(id);
  };

  const viewActions: Record<ViewAction, () => void> = {
    open: props.onOpen,
    menu: () => openContextMenu(current, pane.current),
    'select-all'() {
      onSelect({ nodes: nodes.map((node) => node.id), edges: [] });
      focus();
    },
    dismiss() {
      if (link) linking.cancel();
      else if (naming.naming) naming.close();
      else if (query === null) onSelect(NOTHING);
      else setQuery(null);
    },
    first: () => goTo(readingOrder(layout)[0]),
    last: () => goTo(readingOrder(layout).at(-1)),
    find() {
      setQuery(query ?? '');
      findField.current?.focus();
    },
    fit: camera.fit,
    'zoom-in': () => camera.zoomBy(1.25),
    'zoom-out': () => camera.zoomBy(0.8),
  };
  const perform = (action: CanvasAction): void => {
    if (!isEditAction(action)) viewActions[action]();
    else if (editing) editSelection(action, { nodes: byId, selection, editing, naming });
  };
  useImperativeHandle(props.ref, () => ({
    perform,
    focus,
    insertOn: naming.insertOn,
    reveal: camera.reveal,
  }));

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.target !== event.currentTarget) return;
    const action = CANVAS_KEYS[chordOf(event)];
    if (action) perform(action);
    else if (!(event.key in ARROWS) || event.ctrlKey || event.metaKey || event.altKey) return;
    else if (current === undefined) perform('first');
    else goTo(neighbour(layout, current, event.key as Arrow), event.shiftKey);
    consume(event);
  };

  const onConnectEnd = (): void => {
    const last = linking.release();
    if (last?.outcome.kind === 'connect') editing?.connect(last.outcome.edge);
    if (last?.outcome.kind === 'new-task') naming.add([last.origin], last.side, last.at);
    if (last?.outcome.kind === 'refused') props.onRefuse(last.outcome.why);
  };
  const pointer = usePointer({
    layout,
    selection,
    naming,
    onSelect,
    goTo,
    onRename: () => perform('rename'),
  });

  const [edge, ...otherEdges] = selection.edges;
  const scene: Scene = {
    layout: useGlide(layout),
    nodes: byId,
    emphasis,
    editing,
    soleEdge: edge && otherEdges.length === 0 && current === undefined ? edgeKey(edge) : null,
    renderNode: props.renderNode,
    addBeside: (id, side) => naming.add([id], side),
    insertOn: naming.insertOn,
  };

  return (
    <SceneContext value={scene}>
      <Flow
        ref={pane}
        camera={camera}
        tabIndex={0}
        aria-label={props.label}
        aria-activedescendant={current === undefined ? undefined : elementIdOf(current)}
        data-linking={link ? true : undefined}
        onPointerDownCapture={focus}
        onKeyDown={onKeyDown}
        onConnectEnd={onConnectEnd}
        {...pointer}
      >
        {link && <LinkLine link={link} />}
      </Flow>
      {nodes.length > 0 && <ZoomControls perform={perform} />}
      {hasMinimap(layout) && <Minimap camera={camera} />}
      {query !== null && (
        <FindWidget
          ref={findField}
          query={query}
          matches={matches}
          current={current}
          onQuery={(text) => {
            setQuery(text);
            goTo(matchesOf(nodes, text)[0]);
          }}
          onGo={goTo}
          onClose={() => {
            setQuery(null);
            focus();
          }}
        />
      )}
      {naming.naming && editing && (
        <NameBox
          key={naming.naming.number}
          naming={naming.naming}
          editing={editing}
          size={camera.size}
          onClose={() => {
            naming.close();
            focus();
          }}
        />
      )}
      {refusal && (
        <p className="notice floating" role="alert">
          <Icon name="error" /> {refusal.why}
        </p>
      )}
    </SceneContext>
  );
}
