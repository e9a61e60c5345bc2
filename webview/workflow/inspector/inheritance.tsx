import type { ReactNode } from 'react';
import { topologicalOrder, upstreamOf } from '../../../src/workflow/graph';
import type { PartialTask } from '../../../src/workflow/partial-workflow';
import { Icon, IconButton } from '../../controls/icon';
import { listOf, textOf } from '../values';
import { useInspection } from './inspection';

const MOST_LISTED = 12;

/** What a task starts from: its dependencies, which can be edited here, and all behind them. */
export function Inheritance({ task }: { task: PartialTask }): ReactNode {
  const { partial, cards, editing, canvas, goTo } = useInspection();
  const upstream = upstreamOf(partial.tasks, [task.id]);
  const direct = new Set(task.dependencies);
  const indirect = topologicalOrder(partial.tasks)
    .filter(({ id }) => upstream.has(id) && !direct.has(id))
    .reverse();
  const unseen = partial.tasks.filter(({ id }) => id !== task.id && !upstream.has(id)).length;
  const base = textOf(partial.fields.baseRef) || 'HEAD';
  const outputs = new Map(partial.tasks.map(({ id, fields }) => [id, fields.outputs]));

  const entry = (id: string): ReactNode => (
    <li key={id}>
      <Icon name={direct.has(id) ? 'arrow-small-right' : 'circle-small'} />
      {cards.has(id) ? (
        <button className="link" onClick={() => goTo(id)}>
          {id}
        </button>
      ) : (
        <span data-failed>{id}</span>
      )}
      <span className="upstream-detail">
        {[direct.has(id) ? '' : 'indirectly', ...listOf(outputs.get(id))]
          .filter(Boolean)
          .join(' · ')}
      </span>
      {direct.has(id) && (
        <>
          <IconButton
            icon="add"
            label={`Insert a Task After ${id}`}
            disabled={!cards.has(id)}
            onClick={() => canvas.current?.insertOn({ from: id, to: task.id })}
          />
          <IconButton
            icon="close"
            label={`Remove Dependency on ${id}`}
            onClick={() => editing?.remove({ nodes: [], edges: [{ from: id, to: task.id }] })}
          />
        </>
      )}
    </li>
  );

  return (
    <>
      <p className="row-note">
        {partial.fields.executionMode === 'shared-workspace'
          ? `Works in your checkout as it is${upstream.size > 0 ? ', after these tasks:' : '.'}`
          : `Starts from ${base}${upstream.size > 0 ? ' with the results of these tasks' : ''}${unseen > 0 ? ', and sees nothing of any other task' : ''}.`}
      </p>
      <ul className="upstream" aria-label="Upstream tasks">
        {[...direct].map(entry)}
        {indirect.slice(0, MOST_LISTED).map(({ id }) => entry(id))}
        {indirect.length > MOST_LISTED && (
          <li className="upstream-detail">and {indirect.length - MOST_LISTED} more</li>
        )}
        <li>
          <Icon name="add" />
          <button className="link" onClick={() => editing?.pickConnection(task.id, 'upstream')}>
            Add Dependency…
          </button>
        </li>
      </ul>
    </>
  );
}
