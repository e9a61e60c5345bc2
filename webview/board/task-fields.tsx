import type { ReactNode } from 'react';
import { only } from '../canvas/model';
import { Icon, IconButton } from '../controls/icon';
import { TextField } from '../controls/toolkit';
import { CommandButton } from '../workflow/commands';
import { Row } from '../workflow/inspector/field-row';
import { Section } from '../workflow/inspector/section';
import { useDraft } from '../workflow/inspector/use-draft';
import type { BoardCard } from './cards';
import { refuseSubject, setText } from './editing';
import type { BoardInspection } from './inspection';

/** The header has buttons for the rest. */
const ACTIONS = ['runTask', 'board.claim', 'board.complete', 'board.release'];

interface TaskProps {
  card: BoardCard;
  inspection: BoardInspection;
}

export function TaskFields({ card, inspection }: TaskProps): ReactNode {
  const { frame, send, settled } = inspection;
  const [subject, setSubject] = useDraft(card.title, settled);
  const [description, setDescription] = useDraft(card.description, settled);
  const refusal = refuseSubject(subject);
  return (
    <>
      {(!card.progress || card.progress.state === 'skipped') && (
        <Standing card={card} inspection={inspection} />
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
              if (!refuseSubject(typed)) setText(send, card.id, 'title', typed, 'typed');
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
        <Blockers card={card} inspection={inspection} />
      </Section>
    </>
  );
}

function Standing({ card, inspection: { setup } }: TaskProps): ReactNode {
  const actions = ACTIONS.filter((command) => card.commands.includes(command));
  return (
    <section className="run-summary" aria-label="On the board" data-tone={card.tone}>
      <div className="run-standing">
        <span className="toned">
          <Icon name={card.icon} />
        </span>
        <span className="run-words">{card.details}</span>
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

function Blockers({ card, inspection: { cards, editing, frame } }: TaskProps): ReactNode {
  return (
    <ul className="upstream" aria-label="Blockers">
      {card.dependencies.map((id) => {
        const blocker = cards.get(id);
        return (
          <li key={id}>
            <Icon name={blocker?.icon ?? 'warning'} label={blocker?.spoken} />
            {blocker ? (
              <button className="link" onClick={() => frame.show(only(id))}>
                {blocker.title}
              </button>
            ) : (
              <span data-failed>Missing or unreadable</span>
            )}
            <span className="upstream-detail card-id">#{id}</span>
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
