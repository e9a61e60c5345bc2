import {
  useEffect,
  useEffectEvent,
  useMemo,
  useRef,
  useState,
  type KeyboardEvent,
  type ReactNode,
} from 'react';
import { flushSync } from 'react-dom';
import type { GraphDocument, GraphSetup, HostMessage } from '../../src/protocol/graph-messages';
import { Canvas, type CanvasHandle } from '../canvas/canvas';
import { chordOf, consume } from '../canvas/keys';
import type { Direction } from '../canvas/layout/geometry';
import { NOTHING, only, type Selection } from '../canvas/model';
import { listen, recall, remember, useRemembered } from '../host';
import { cardsOf, nodeOf } from './cards';
import { mainCommandOf, runCommand } from './commands';
import { editingOf, type SendEdit } from './editing';
import type { EditorState } from './editor-state';
import { foresee } from '../../src/workflow/edits/foresee';
import { Inspector } from './inspector/inspector';
import { BrokenTextBanner, Refusal, showText, Welcome } from './notices';
import { TaskCard } from './task-card';
import { Toolbar } from './toolbar';
import { useSelection } from './use-selection';

/** In a narrower editor the inspector lies under the canvas, and starts closed. See editor.css. */
const WIDE = 700;

type WorkflowEditorProps = EditorState & {
  setup: GraphSetup;
  document: GraphDocument;
  send: SendEdit;
};

/** A workflow file on the canvas, with its toolbar and inspector. */
export function WorkflowEditor(props: WorkflowEditorProps): ReactNode {
  const { setup, document, pending, progress, send } = props;
  const { diagnostics, broken } = document;
  const canvas = useRef<CanvasHandle>(null);
  const mainField = useRef<HTMLElement>(null);
  const [direction, setDirection] = useRemembered<Direction>('direction', 'down');
  const [inspecting, setInspecting] = useRemembered('inspecting', innerWidth >= WIDE);
  const [refusal, setRefusal] = useState<string | null>(null);

  const sketch = useMemo(
    () => pending.reduce((shown, { edit }) => foresee(shown, edit), document.sketch),
    [document, pending],
  );
  const cards = useMemo(
    () =>
      new Map(cardsOf(sketch, diagnostics, setup.preferredAgent).map((card) => [card.id, card])),
    [sketch, diagnostics, setup],
  );
  const outdatedOf = (id: string): string | undefined =>
    progress.get(id)?.state === 'accepted' ? props.outdated.get(id) : undefined;
  const nodes = useMemo(
    () =>
      [...cards.values()].map((card) =>
        nodeOf(card, progress.get(card.id), outdatedOf(card.id) !== undefined),
      ),
    [cards, progress, props.outdated],
  );

  const { selection, subject, select, renamed } = useSelection(cards);
  const current = selection.nodes.at(-1);
  const show = (next: Selection): void => {
    select(next);
    for (const id of next.nodes.slice(-1)) canvas.current?.reveal(id);
  };
  const visit = (ids: string[]): void => {
    const next = ids[(ids.indexOf(current ?? '') + 1) % ids.length];
    show(next === undefined ? NOTHING : only(next));
  };
  /** Renders first, so that the very next key already lands in the field. */
  const inspect = (): void => {
    flushSync(() => setInspecting(true));
    mainField.current?.focus();
  };
  const editing = broken
    ? null
    : editingOf(sketch, send, {
        select: show,
        renamed,
        added(id) {
          show(only(id));
          inspect();
        },
      });

  const onMessage = useEffectEvent((message: HostMessage) => {
    if (message.type === 'refused') setRefusal(message.why);
    if (message.type === 'select') show(only(message.task));
    if (message.type === 'perform') canvas.current?.perform(message.action);
  });
  useEffect(() => listen(onMessage), []);

  const onKeyDown = (event: KeyboardEvent): void => {
    const chord = chordOf(event);
    const onCanvas = (event.target as Element).matches('.react-flow');
    if (chord === 'ctrl+f') canvas.current?.perform('find');
    else if (chord === 'escape' && !event.nativeEvent.isComposing) canvas.current?.focus();
    else if (chord === 'ctrl+enter' && onCanvas) {
      const command =
        current === undefined ? 'runWorkflow' : mainCommandOf(current, progress.get(current));
      if (command) runCommand(command, current);
    } else return;
    consume(event);
  };

  const menuContext = {
    webviewSection: 'canvas',
    plaitEditable: !broken,
    preventDefaultContextMenuItems: true,
  };
  return (
    <div className="editor" onKeyDown={onKeyDown}>
      <Toolbar
        setup={setup}
        run={props.run}
        progress={progress}
        diagnostics={diagnostics}
        editable={!broken}
        empty={nodes.length === 0}
        direction={direction}
        inspecting={inspecting}
        perform={(action) => canvas.current?.perform(action)}
        onVisit={visit}
        onVisitProblems={() => {
          if (broken && diagnostics[0]) return showText(diagnostics[0]);
          setInspecting(true);
          visit([...new Set(diagnostics.map(({ task }) => task ?? ''))]);
        }}
        onDirection={setDirection}
        onInspecting={setInspecting}
      />
      <main className="canvas" data-vscode-context={JSON.stringify(menuContext)}>
        <Canvas
          ref={canvas}
          label={`Graph of ${setup.name}. Arrow keys select a task, Enter edits it, N adds one.`}
          nodes={nodes}
          renderNode={(id) => {
            const card = cards.get(id);
            return (
              card && (
                <TaskCard
                  setup={setup}
                  card={card}
                  progress={progress.get(id)}
                  outdated={outdatedOf(id)}
                />
              )
            );
          }}
          direction={direction}
          selection={selection}
          onSelect={select}
          onOpen={inspect}
          editing={editing}
          onRefuse={setRefusal}
          initialView={recall('view', null)}
          onViewChange={(view) => remember('view', view)}
        />
        {nodes.length === 0 && !broken && <Welcome onAdd={() => canvas.current?.perform('add')} />}
        {broken && <BrokenTextBanner diagnostics={diagnostics} />}
        {refusal !== null && <Refusal why={refusal} onDismiss={() => setRefusal(null)} />}
      </main>
      {inspecting && (
        <Inspector
          subject={subject}
          selection={selection}
          progress={progress.get(current ?? '')}
          outdated={outdatedOf(current ?? '')}
          diagnostics={diagnostics}
          inspection={{
            setup,
            sketch,
            cards,
            editing,
            send,
            settled: pending.length === 0,
            mainField,
            goTo: (id) => show(only(id)),
            canvas,
          }}
        />
      )}
    </div>
  );
}
