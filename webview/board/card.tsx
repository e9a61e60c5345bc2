import { memo, type ReactNode } from 'react';
import type { GraphSetup } from '../../src/protocol/graph-messages';
import { Icon } from '../controls/icon';
import { CardFrame } from '../workflow/card-frame';
import { mainCommandOf } from '../workflow/commands';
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
  return (
    <CardFrame
      setup={setup}
      id={id}
      title={title}
      icon={<Icon name={card.icon} spin={progress?.state === 'running'} />}
      tooltip={[title, card.details, progress?.message]}
      standing={card.standing}
      progress={progress}
      commands={commands}
      main={main}
      quick={QUICK}
    >
      <span className="card-id">{implied ? 'Merge' : `#${id}`}</span>
      {problems.length > 0 && (
        <span className="card-problems" data-severity="warning">
          <Icon name="warning" label={problems.join('\n')} />
        </span>
      )}
    </CardFrame>
  );
});
