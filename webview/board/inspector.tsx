import type { ReactNode } from 'react';
import type { BoardPicture } from '../../src/protocol/graph-messages';
import { IconButton } from '../controls/icon';
import { post } from '../host';
import { runCommand } from '../workflow/commands';
import { InspectorPane } from '../workflow/inspector/pane';
import { ProblemList } from '../workflow/inspector/problem-list';
import { RunSummary } from '../workflow/inspector/run-summary';
import type { BoardInspection } from './inspection';
import { TaskFields } from './task-fields';

/** The selected task, or the board as a whole while none is selected. */
export function BoardInspector(inspection: BoardInspection): ReactNode {
  const { setup, board, cards, frame } = inspection;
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
        {card && !card.implied && <TaskFields card={card} inspection={inspection} />}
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

function Overview({ board }: { board: BoardPicture }): ReactNode {
  const counts = ['ready', 'in-progress', 'blocked', 'completed'].map((name) => {
    const { length } = board.taskViews.filter(({ group }) => group === name);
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
