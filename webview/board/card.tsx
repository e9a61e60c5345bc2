import { memo, type ReactNode } from 'react';
import type { GraphSetup } from '../../src/protocol/graph-messages';
import { Icon } from '../controls/icon';
import { CommandButton, mainCommandOf } from '../workflow/commands';
import { Elapsed } from '../workflow/standing';
import { QUICK_COMMANDS } from '../workflow/task-card';
import type { BoardCard } from './cards';

const QUICK = ['board.claim', 'board.complete', 'board.release', ...QUICK_COMMANDS];

/** The inside of a node, laid out as a workflow's is. */
export const BoardNode = memo(function BoardNode({
  setup,
  card,
}: {
  setup: GraphSetup;
  card: BoardCard;
}): ReactNode {
  const { id, title, progress, problems, implied } = card;
  const commands = [...card.commands, ...(progress?.commands ?? [])];
  const main = [mainCommandOf(id, progress)].find(
    (command) => command && commands.includes(command),
  );
  const quick = QUICK.filter((command) => command !== main && commands.includes(command));
  const menuContext = {
    webviewSection: implied ? 'integration' : 'task',
    uri: setup.uri,
    task: id,
    plaitCommands: commands.join(' '),
  };
  const button = (command: string): ReactNode => (
    <CommandButton key={command} setup={setup} command={command} task={id} tabIndex={-1} />
  );
  return (
    <div
      className="card"
      data-task={id}
      data-state={progress?.state ?? 'none'}
      data-vscode-context={JSON.stringify(menuContext)}
      title={[title, card.details, progress?.message].filter(Boolean).join('\n')}
    >
      <span className="card-icon toned">
        <Icon name={card.icon} spin={progress?.state === 'running'} />
      </span>
      <span className="card-title" dir="auto">
        {title}
      </span>
      <span className="card-main">{main && button(main)}</span>
      <span className="card-details">
        <span className="card-id">{implied ? 'Merge' : `#${id}`}</span>
        {problems.length > 0 && (
          <span className="card-problems" data-severity="warning">
            <Icon name="warning" label={problems.join('\n')} />
          </span>
        )}
        <span className="card-standing toned">{card.standing}</span>
        {progress && <Elapsed progress={progress} />}
      </span>
      {quick.length > 0 && <span className="card-actions floating">{quick.map(button)}</span>}
    </div>
  );
});
