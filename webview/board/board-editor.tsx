import { useEffect, useEffectEvent, useMemo, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import type { BoardGraphInfo, HostMessage } from '../../src/protocol/graph-messages';
import { previewEdit } from '../../src/workflow/edits/preview-edit';
import { NOTHING } from '../canvas/model';
import { Icon, IconButton } from '../controls/icon';
import { listen, remember, useRemembered } from '../host';
import { EditorFrame, Welcome } from '../workflow/editor-frame';
import { useFrame } from '../workflow/use-frame';
import type { WorkflowEditorProps } from '../workflow/workflow-editor';
import { boardCards, boardEditing, BoardNode, setText } from './cards';
import { BoardInspector } from './inspector';
import { useTypedAhead } from './typed-ahead';

/** A board that has completed more tasks than this opens without them. */
const MANY_COMPLETED = 100;

/** The task board on the canvas. */
export function BoardEditor(props: WorkflowEditorProps & { board: BoardGraphInfo }): ReactNode {
  const { setup, document, board, pending, progress, send } = props;
  // VS Code hands this back when it restores the tab.
  useEffect(() => remember('uri', setup.uri), [setup]);

  const cards = useMemo(() => {
    // The others wait for the board: it gives out the ids, and asks before it deletes.
    const previewed = pending.filter(({ edit }) => ['connect', 'set-fields'].includes(edit.kind));
    const workflow = previewed.reduce(
      (shown, { edit }) => previewEdit(shown, edit),
      document.workflow,
    );
    return new Map(boardCards(workflow, board, progress).map((card) => [card.id, card]));
  }, [document, board, pending, progress]);
  const open = useMemo(() => [...cards.values()].filter(({ completed }) => !completed), [cards]);
  const completed = cards.size - open.length;
  const [hiding, setHiding] = useRemembered('hiding completed', completed > MANY_COMPLETED);

  const frame = useFrame(cards);
  const nodes = useMemo(() => {
    const selected = new Set(frame.selection.nodes);
    return [...cards.values()].filter(
      (card) => !hiding || !card.completed || selected.has(card.id),
    );
  }, [cards, hiding, frame.selection]);
  const typedAhead = useTypedAhead();
  const editing = document.broken ? null : boardEditing(cards, send, typedAhead.start);

  const onMessage = useEffectEvent((message: HostMessage) => {
    if (message.type !== 'select') return;
    frame.setInspecting(true);
    const [task] = message.tasks;
    const typed = message.inspect ? typedAhead.take() : '';
    // Renders first, so that the next key is added to it.
    if (task && typed) flushSync(() => setText(send, task, 'description', typed, 'typed'));
  });
  useEffect(() => listen(onMessage), []);

  return (
    <EditorFrame
      frame={frame}
      setup={setup}
      progress={progress}
      nodes={nodes}
      editing={editing}
      run={props.run}
      runLabel="Run board"
      whyNoUndo="The board has no undo, since others see each change at once."
      diagnostics={board.problems.map(() => ({ severity: 'warning' }))}
      onVisitProblems={() => {
        frame.setInspecting(true);
        frame.select(NOTHING);
      }}
      renderNode={(id) => {
        const card = cards.get(id);
        return card && <BoardNode setup={setup} card={card} />;
      }}
      tools={
        <IconButton
          icon={hiding ? 'filter-filled' : 'filter'}
          label="Hide Completed Tasks"
          pressed={hiding}
          onClick={() => setHiding(!hiding)}
        />
      }
      inspector={
        <BoardInspector
          setup={setup}
          board={board}
          workflow={document.workflow}
          cards={cards}
          frame={frame}
          editing={editing}
          send={send}
          settled={pending.length === 0}
        />
      }
    >
      {cards.size === 0 && editing && (
        <Welcome onAdd={() => frame.canvas.current?.perform('add')}>
          The board holds the tasks that people and agents share.
        </Welcome>
      )}
      {cards.size > 0 && nodes.length === 0 && (
        <p className="placeholder">Every task is completed, and completed tasks are hidden.</p>
      )}
      {document.broken && (
        <div className="banner" role="alert">
          <Icon name="error" />
          <p>{board.problems[0]?.message}</p>
        </div>
      )}
    </EditorFrame>
  );
}
