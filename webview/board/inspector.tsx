import type { ReactNode } from 'react';
import type { BoardGraphInfo, GraphSetup } from '../../src/protocol/graph-messages';
import { TASK_FIELDS } from '../../src/workflow/fields';
import type { PartialWorkflow } from '../../src/workflow/partial-workflow';
import { only, type Editing } from '../canvas/model';
import { Icon, IconButton } from '../controls/icon';
import { Checkbox, TextField } from '../controls/toolkit';
import { post } from '../host';
import { CommandButton, runCommand } from '../workflow/commands';
import type { SendEdit } from '../workflow/editing';
import { FieldList } from '../workflow/inspector/field-control';
import { InspectorContext, Row, useDraft } from '../workflow/inspector/field-row';
import { InspectorPane, ProblemList, RunSummary, Section } from '../workflow/inspector/parts';
import { ACCEPTANCE, AGENT, fieldsNamed } from '../workflow/inspector/task-fields';
import type { Frame } from '../workflow/use-frame';
import { subjectError, setText, type BoardCard } from './cards';

interface BoardInspectorModel {
  setup: GraphSetup;
  board: BoardGraphInfo;
  /** Its fields have the defaults of the board's settings. */
  workflow: PartialWorkflow;
  cards: ReadonlyMap<string, BoardCard>;
  frame: Frame;
  editing: Editing | null;
  send: SendEdit;
  /** Whether the board has taken every edit that was sent. */
  settled: boolean;
}

/** The selected task, or the board as a whole while none is selected. */
export function BoardInspector(model: BoardInspectorModel): ReactNode {
  const { setup, board, cards, frame } = model;
  const selected = frame.selection.nodes.length;
  const card = selected === 1 ? cards.get(frame.current ?? '') : undefined;
  const problems = board.problems.filter(
    ({ task }) => selected === 0 || (card && task === card.id),
  );
  return (
    <InspectorPane>
      <header className="inspector-header">
        <h2 dir="auto">{card?.title ?? (selected > 1 ? `${selected} tasks` : 'Board')}</h2>
        {card && !card.implied && <span className="inspector-kind">#{card.id}</span>}
        {selected > 0 && !card?.implied && (
          <>
            <IconButton
              icon="copy"
              label="Duplicate"
              keys="Ctrl+D"
              onClick={() => frame.canvas.current?.perform('duplicate')}
            />
            <IconButton
              icon="trash"
              label="Remove"
              keys="Delete"
              onClick={() => frame.canvas.current?.perform('remove')}
            />
          </>
        )}
        {card && !card.implied && (
          <IconButton
            icon="go-to-file"
            label="Open File"
            onClick={() => runCommand('board.openFile', card.id)}
          />
        )}
      </header>
      <div className="inspector-body" key={frame.subject}>
        {card?.progress && (
          <RunSummary setup={setup} progress={card.progress} outdated={undefined} />
        )}
        {card && !card.implied && <TaskFields card={card} model={model} />}
        {selected === 0 && <Overview board={board} />}
        {selected > 1 && (
          <p className="rows row-note">
            Duplicate or remove them together, or select one to edit it.
          </p>
        )}
      </div>
      <ProblemList
        problems={problems.map((problem) => ({ ...problem, severity: 'warning' as const }))}
        action="Open File"
        onOpen={({ file }) => file !== null && post({ type: 'open-file', file })}
      />
    </InspectorPane>
  );
}

function Overview({ board }: { board: BoardGraphInfo }): ReactNode {
  const counts = ['proposed', 'ready', 'in-progress', 'blocked', 'completed'].flatMap((name) => {
    const { length } = board.taskViews.filter(({ group }) => group === name);
    if (name === 'proposed' && length === 0) return [];
    return `${length.toLocaleString()} ${name.replace('-', ' ')}`;
  });
  return (
    <div className="rows">
      <p>{counts.join(' · ')}</p>
      <p className="row-note">
        Other people and agents see each change at once, so there is nothing to save and no undo.
        Run gives each ready task to a fresh session.
      </p>
      <p>
        <button className="link" onClick={() => runCommand('board.openSettings')}>
          Open Board Settings
        </button>
      </p>
    </div>
  );
}

/** The header has buttons for the rest. */
const ACTIONS = [
  'runTask',
  'board.approve',
  'board.claim',
  'board.complete',
  'board.release',
  'board.reopen',
];

const NO_CARDS = new Map<string, never>();
/** The board has its own for these. */
const SHOWN = [
  ...fieldsNamed('id', 'title', 'description', 'dependencies'),
  ...AGENT,
  ...ACCEPTANCE,
];
/** Only the board's settings say where its tasks run. */
const MORE = TASK_FIELDS.offered.filter(
  (field) => !SHOWN.includes(field) && field.key !== 'runsOn',
);

interface TaskProps {
  card: BoardCard;
  model: BoardInspectorModel;
}

function TaskFields({ card, model }: TaskProps): ReactNode {
  const { frame, send, settled } = model;
  const [subject, setSubject] = useDraft(card.title, settled);
  const [description, setDescription] = useDraft(card.description, settled);
  const refusal = subjectError(subject);
  return (
    <>
      {(!card.progress || card.progress.state === 'skipped') && (
        <BoardSummary card={card} model={model} />
      )}
      <div className="rows">
        <Row
          field={{ label: 'Subject', description: 'What is to be done, in one line.' }}
          note={
            refusal && (
              <span data-failed role="alert">
                {refusal}
              </span>
            )
          }
        >
          <TextField
            label="Subject"
            value={subject}
            onChange={(typed) => {
              setSubject(typed);
              if (!subjectError(typed)) setText(send, card.id, 'title', typed, 'typed');
            }}
          />
        </Row>
        <div className="instruction text-box">
          <TextField
            ref={frame.mainField}
            label="Description"
            placeholder="Description: all that someone new to it needs to know. In a board run, the subject and this are the prompt."
            rows={9}
            value={description}
            onChange={(typed) => {
              setDescription(typed);
              setText(send, card.id, 'description', typed, 'typed');
            }}
          />
        </div>
      </div>
      <Section title="Blocked by">
        <Blockers card={card} model={model} />
      </Section>
      <Settings card={card} model={model} />
    </>
  );
}

/** The fields of a workflow's task, in the same controls. */
function Settings({ card: { id, dependencies, fields }, model }: TaskProps): ReactNode {
  const { setup, workflow, editing, send, settled, frame } = model;
  const task = { id, dependencies: [...dependencies], fields, line: 1 };
  const { mainField, canvas } = frame;
  const goTo = (other: string): void => frame.show(only(other));
  const openFile = (): void => runCommand('board.openFile', id);
  const context = {
    setup,
    workflow,
    cards: NO_CARDS,
    editing,
    send,
    settled,
    mainField,
    canvas,
    goTo,
    openFile,
  };
  const setManual = (manual: boolean): void =>
    send({ kind: 'set-fields', task: id, changes: [{ path: ['manual'], value: manual || null }] });
  return (
    <InspectorContext value={context}>
      <Section title="Done by">
        <div
          className="row"
          title="Only a person does it: a board run leaves it out, and agents cannot claim it."
        >
          <Checkbox label="Manual" value={fields.manual === true} onChange={setManual} />
        </div>
        {fields.manual !== true && fields.run === undefined && (
          <FieldList task={task} fields={AGENT} />
        )}
      </Section>
      {fields.manual !== true && (
        <>
          <Section title="Acceptance">
            <FieldList task={task} fields={ACCEPTANCE} />
          </Section>
          <Section title="More" folded>
            <FieldList task={task} fields={MORE} />
          </Section>
        </>
      )}
    </InspectorContext>
  );
}

function BoardSummary({ card, model: { setup } }: TaskProps): ReactNode {
  const actions = ACTIONS.filter((command) => card.commands.includes(command));
  return (
    <section className="run-summary" aria-label="On the board" data-tone={card.tone}>
      <div className="run-state">
        <span className="toned">
          <Icon name={card.icon} />
        </span>
        <span className="run-state-text">{card.details}</span>
      </div>
      {actions.length > 0 && (
        <div className="run-actions">
          {actions.map((command) => (
            <CommandButton key={command} setup={setup} command={command} task={card.id} />
          ))}
        </div>
      )}
    </section>
  );
}

function Blockers({ card, model: { cards, editing, frame } }: TaskProps): ReactNode {
  return (
    <ul className="upstream" aria-label="Blockers">
      {card.dependencies.map((id) => {
        const blocker = cards.get(id);
        return (
          <li key={id}>
            <Icon name={blocker?.icon ?? 'warning'} label={blocker?.ariaText} />
            {blocker ? (
              <button className="link" onClick={() => frame.show(only(id))}>
                {blocker.title}
              </button>
            ) : (
              <span data-failed>Missing or unreadable</span>
            )}
            <span className="upstream-detail blocker-id">#{id}</span>
            <IconButton
              icon="close"
              label={`Remove Blocker ${id}`}
              onClick={() => editing?.remove({ nodes: [], edges: [{ from: id, to: card.id }] })}
            />
          </li>
        );
      })}
      <li>
        <Icon name="add" />
        <button className="link" onClick={() => editing?.pickConnection(card.id, 'upstream')}>
          Add Blocker…
        </button>
      </li>
    </ul>
  );
}
