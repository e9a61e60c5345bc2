import type { ReactNode } from 'react';
import type {
  CANDIDATE_COMMANDS,
  CandidateColumn,
  CandidatesMessage,
  CandidatesView,
} from '../../src/protocol/candidates-messages';
import type { ViewPageProps } from '../view-page';

type Command = (typeof CANDIDATE_COMMANDS)[number];

const MARKS = { pass: '✓', fail: '✗', 'no-verdict': '?', overridden: '!' };

export function CandidatesPage({
  view,
  post,
}: ViewPageProps<CandidatesView, CandidatesMessage>): ReactNode {
  const { title, facts, note, columns } = view;
  const button = (
    { id, number, result, commands }: CandidateColumn,
    command: Command,
    text: string,
  ): ReactNode =>
    commands.includes(command) && (
      <button
        className={command === 'choose' ? 'primary' : 'link'}
        aria-label={`${text}: candidate ${number}`}
        onClick={() => post({ type: 'command', command, id, result })}
      >
        {text}
      </button>
    );
  const differences = (column: CandidateColumn): ReactNode =>
    columns
      .filter((other) => other !== column && other.size !== null && column.size !== null)
      .map((other) => (
        <button
          key={other.id}
          className="link"
          aria-label={`Diff of candidate ${column.number} against ${other.number}`}
          onClick={() => post({ type: 'diff', from: other.id, to: column.id })}
        >
          Against {other.number}
        </button>
      ));
  const row = (heading: string, cell: (column: CandidateColumn) => ReactNode): ReactNode => (
    <tr>
      <th scope="row">{heading}</th>
      {columns.map((column) => (
        <td key={column.id} data-chosen={column.chosen} dir="auto">
          {cell(column)}
        </td>
      ))}
    </tr>
  );

  return (
    <main>
      <h1 dir="auto">{title}</h1>
      <p>{facts}</p>
      {note && <Quote text={note} />}
      <table>
        <thead>
          <tr>
            <td />
            {columns.map((column) => (
              <th key={column.id} scope="col" data-chosen={column.chosen}>
                {column.label}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {row('State', (column) => (
            <>
              <span className="state">{column.state}</span>
              {button(column, 'choose', 'Choose')}
              {column.message && <p>{column.message}</p>}
            </>
          ))}
          {row('Checks', ({ checks }) => (
            <Checks checks={checks} />
          ))}
          {row('Change', ({ size }) => size)}
          {row('Time', ({ time }) => time)}
          {row('Cost', ({ cost }) => cost)}
          {row('Look at', (column) => (
            <>
              {button(column, 'showChanges', 'Changes')}
              {differences(column)}
              {button(column, 'openTerminal', 'Terminal')}
              {button(column, 'showOutput', 'Output')}
            </>
          ))}
          {row('Last message', ({ lastMessage }) => lastMessage && <Quote text={lastMessage} />)}
        </tbody>
      </table>
    </main>
  );
}

function Checks({ checks }: Pick<CandidateColumn, 'checks'>): ReactNode {
  return checks.map(({ text, outcome, findings }, index) => (
    <div key={index}>
      <span className="mark" data-outcome={outcome} aria-hidden>
        {MARKS[outcome]}
      </span>
      {text}
      {findings && <Quote text={findings} />}
    </div>
  ));
}

function Quote({ text }: { text: string }): ReactNode {
  return (
    <blockquote dir="auto" tabIndex={0}>
      {text}
    </blockquote>
  );
}
