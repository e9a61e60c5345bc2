import { useEffect, useEffectEvent, useState, type KeyboardEvent, type ReactNode } from 'react';
import type {
  GraphSetup,
  HostMessage,
  RunProgress,
  TaskProgress,
} from '../../src/protocol/graph-messages';
import type { Diagnostic } from '../../src/workflow/model';
import { bestDirection } from '../canvas/viewport';
import { Canvas } from '../canvas/canvas';
import { NOTHING, type CanvasNode, type Editing } from '../canvas/model';
import { Icon, IconButton } from '../controls/icon';
import { chordOf, consume, HISTORY_KEYS } from '../controls/keys';
import { Button } from '../controls/toolkit';
import { listen, recall, remember, useRemembered } from '../host';
import { mainCommandOf, runCommand, showText } from './commands';
import { Toolbar } from './toolbar';
import type { Frame } from './use-frame';

interface EditorFrameProps {
  frame: Frame;
  setup: GraphSetup;
  run: RunProgress | null;
  progress: ReadonlyMap<string, TaskProgress>;
  diagnostics: Pick<Diagnostic, 'severity'>[];
  onVisitProblems: () => void;
  nodes: readonly CanvasNode[];
  renderNode: (id: string) => ReactNode;
  editing: Editing | null;
  runLabel?: string;
  /** Set if the source's edits cannot be undone. */
  whyNoUndo?: string;
  /** More buttons for the toolbar. */
  tools?: ReactNode;
  inspector: ReactNode;
  /** Lies over the canvas. */
  children: ReactNode;
}

/** The toolbar, canvas and inspector around any source of tasks, with the keys that they share. */
export function EditorFrame(props: EditorFrameProps): ReactNode {
  const { frame, setup, progress, nodes, editing } = props;
  const { canvas, current } = frame;
  const [suggested] = useState(() =>
    bestDirection(nodes, { width: innerWidth, height: innerHeight }),
  );
  const [direction, setDirection] = useRemembered('direction', suggested);
  const [refusal, setRefusal] = useState<string | null>(null);

  const onMessage = useEffectEvent((message: HostMessage) => {
    if (message.type === 'refused') setRefusal(message.why);
    if (message.type === 'select') frame.show({ ...NOTHING, nodes: message.tasks });
    if (message.type === 'select' && message.inspect) frame.inspect();
    if (message.type === 'perform') canvas.current?.perform(message.action);
  });
  useEffect(() => listen(onMessage), []);

  const onKeyDown = (event: KeyboardEvent): void => {
    const chord = chordOf(event);
    const onCanvas = (event.target as Element).matches('.react-flow');
    if (chord === 'ctrl+f') canvas.current?.perform('find');
    else if (chord === 'escape' && !event.nativeEvent.isComposing) canvas.current?.focus();
    // Outside a text box, rather than the page's labels.
    else if (chord === 'ctrl+a') canvas.current?.perform('select-all');
    else if (HISTORY_KEYS[chord] && props.whyNoUndo) setRefusal(props.whyNoUndo);
    else if (chord === 'ctrl+enter' && onCanvas) {
      const command =
        current === undefined ? 'runWorkflow' : mainCommandOf(current, progress.get(current));
      if (command)
        runCommand(
          command,
          current,
          current === undefined ? undefined : progress.get(current)?.shown,
        );
    } else return;
    consume(event);
  };

  const menuContext = {
    webviewSection: 'canvas',
    plaitEditable: editing !== null,
    preventDefaultContextMenuItems: true,
  };
  return (
    <div className="editor" onKeyDown={onKeyDown}>
      <Toolbar
        setup={setup}
        run={props.run}
        progress={progress}
        diagnostics={props.diagnostics}
        runLabel={props.runLabel ?? 'Run workflow'}
        editable={editing !== null}
        empty={nodes.length === 0}
        direction={direction}
        inspecting={frame.inspecting}
        perform={(action) => canvas.current?.perform(action)}
        onVisit={frame.visit}
        onVisitProblems={props.onVisitProblems}
        onDirection={setDirection}
        onInspecting={frame.setInspecting}
      >
        {props.tools}
      </Toolbar>
      <main className="canvas" data-vscode-context={JSON.stringify(menuContext)}>
        <Canvas
          ref={canvas}
          label={`Graph of ${setup.name}. Arrow keys select a task, Enter edits it, N adds one.`}
          nodes={nodes}
          renderNode={props.renderNode}
          direction={direction}
          selection={frame.selection}
          onSelect={frame.select}
          onOpen={frame.inspect}
          editing={editing}
          onRefuse={setRefusal}
          initialView={recall('view', null)}
          onViewChange={(view) => remember('view', view)}
        />
        {props.children}
        {refusal !== null && <Refusal why={refusal} onDismiss={() => setRefusal(null)} />}
      </main>
      {frame.inspecting && props.inspector}
    </div>
  );
}

export function BrokenTextBanner({ diagnostics }: { diagnostics: Diagnostic[] }): ReactNode {
  const error = diagnostics.find(({ severity }) => severity === 'error');
  if (!error) return null;
  return (
    <div className="banner" role="alert">
      <Icon name="error" />
      <p title={error.message}>
        Read-only until line {error.line} is fixed. {error.message}
      </p>
      <Button secondary onClick={() => showText(error)}>
        Go to Error
      </Button>
    </div>
  );
}

const REFUSAL_MS = 10_000;

function Refusal({ why, onDismiss }: { why: string; onDismiss: () => void }): ReactNode {
  useEffect(() => {
    const timer = setTimeout(onDismiss, REFUSAL_MS);
    return () => clearTimeout(timer);
  }, [why]);
  return (
    <p className="notice floating" role="alert">
      <Icon name="error" /> {why}
      <IconButton icon="close" label="Dismiss" onClick={onDismiss} />
    </p>
  );
}

export function Welcome({ onAdd, children }: { onAdd: () => void; children: string }): ReactNode {
  return (
    <div className="placeholder welcome">
      <Icon name="type-hierarchy-sub" />
      <h2>No tasks yet</h2>
      <p>{children} Double-click anywhere to add one, and drag from it to add the next.</p>
      <Button onClick={onAdd}>Add the First Task</Button>
    </div>
  );
}
