import { useMemo, type ReactNode } from 'react';
import type { GraphDocument, GraphSetup } from '../../src/protocol/graph-messages';
import { previewEdit } from '../../src/workflow/edits/preview-edit';
import { only } from '../canvas/model';
import { cardsOf, nodeOf } from './cards';
import { showText } from './commands';
import { editingOf, type SendEdit } from './editing';
import { BrokenTextBanner, EditorFrame, Welcome } from './editor-frame';
import type { EditorState } from './editor-state';
import { Inspector } from './inspector/inspector';
import { TaskCard } from './task-card';
import { useFrame } from './use-frame';

export type WorkflowEditorProps = EditorState & {
  setup: GraphSetup;
  document: GraphDocument;
  send: SendEdit;
};

/** A workflow file on the canvas, with its toolbar and inspector. */
export function WorkflowEditor(props: WorkflowEditorProps): ReactNode {
  const { setup, document, pending, progress, send } = props;
  const { diagnostics, broken } = document;

  const workflow = useMemo(
    () => pending.reduce((shown, { edit }) => previewEdit(shown, edit), document.workflow),
    [document, pending],
  );
  const cards = useMemo(
    () =>
      new Map(cardsOf(workflow, diagnostics, setup.preferredAgent).map((card) => [card.id, card])),
    [workflow, diagnostics, setup],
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

  const frame = useFrame(cards);
  const { canvas, mainField, selection, subject, current, show, renamed, inspect } = frame;
  const editing = broken
    ? null
    : editingOf(workflow, send, {
        select: show,
        renamed,
        added(id) {
          show(only(id));
          inspect();
        },
      });

  return (
    <EditorFrame
      frame={frame}
      setup={setup}
      progress={progress}
      diagnostics={diagnostics}
      nodes={nodes}
      editing={editing}
      run={props.run}
      onVisitProblems={() => {
        if (broken && diagnostics[0]) {
          showText(diagnostics[0]);
          return;
        }
        frame.setInspecting(true);
        frame.visit([...new Set(diagnostics.map(({ task }) => task ?? ''))]);
      }}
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
      inspector={
        <Inspector
          subject={subject}
          selection={selection}
          progress={progress.get(current ?? '')}
          outdated={outdatedOf(current ?? '')}
          diagnostics={diagnostics}
          model={{
            setup,
            workflow,
            cards,
            editing,
            send,
            settled: pending.length === 0,
            mainField,
            goTo: (id) => show(only(id)),
            canvas,
          }}
        />
      }
    >
      {nodes.length === 0 && !broken && (
        <Welcome onAdd={() => canvas.current?.perform('add')}>
          Each task is one fresh agent session, or one command.
        </Welcome>
      )}
      {broken && <BrokenTextBanner diagnostics={diagnostics} />}
    </EditorFrame>
  );
}
