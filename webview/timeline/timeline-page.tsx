import type { KeyboardEvent, ReactElement } from 'react';
import type { TimelineRowView, TimelineView } from '../../src/protocol/timeline-messages';

interface Opens {
  onOpen: (task: string) => void;
}

export function TimelinePage({ view, onOpen }: Opens & { view: TimelineView }): ReactElement {
  return (
    <>
      <h1>{view.title}</h1>
      <p>{view.facts}</p>
      <dl>
        {view.totals.map(({ label, value, use }) => (
          <div key={label}>
            <dt className={use}>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <table>
        <thead>
          <tr>
            <th scope="col">Task</th>
            <th scope="col" className="state">
              State
            </th>
            <th scope="col" className="chart">
              <span>0s</span>
              <span>{view.end}</span>
            </th>
            <th scope="col">At work</th>
            <th scope="col">Waited for you</th>
            <th scope="col">Cost</th>
          </tr>
        </thead>
        <tbody>
          {view.rows.map((row) => (
            <TaskRow key={row.id} row={row} onOpen={onOpen} />
          ))}
        </tbody>
      </table>
      <p>◆ marks the critical path: the chain of tasks that decided when the run ended.</p>
    </>
  );
}

/** The button is for the keyboard. Its click reaches the row, like any other. */
function TaskRow({ row, onOpen }: Opens & { row: TimelineRowView }): ReactElement {
  return (
    <tr className={row.critical ? 'critical' : undefined} onClick={() => onOpen(row.id)}>
      <th scope="row">
        {row.critical ? (
          <span role="img" aria-label="On the critical path">
            ◆
          </span>
        ) : (
          <span />
        )}
        <button type="button" title={row.title} onKeyDown={moveFocus}>
          {row.title}
        </button>
      </th>
      <td className="state">{row.state}</td>
      <td className="chart">
        <svg aria-hidden="true">
          {row.bars.map(({ use, title, x, width }, index) => (
            <rect key={index} className={use} x={x} width={width} height="100%">
              <title>{title}</title>
            </rect>
          ))}
        </svg>
      </td>
      <td>{row.worked}</td>
      <td>{row.waited}</td>
      <td>{row.cost}</td>
    </tr>
  );
}

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const row = event.currentTarget.closest('tr');
  const next = {
    ArrowUp: row?.previousElementSibling,
    ArrowDown: row?.nextElementSibling,
    Home: row?.parentElement?.firstElementChild,
    End: row?.parentElement?.lastElementChild,
  }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector('button')?.focus();
}
