import { memo, type ReactNode } from 'react';
import type { GraphSetup, TaskProgress } from '../../src/protocol/graph-messages';
import { Icon } from '../controls/icon';
import { CardFrame } from './card-frame';
import type { Card } from './cards';
import { commandsOf, mainCommandOf } from './commands';
import { StateIcon } from './standing';

const WORKERS: Record<Card['worker'], { icon: string; name: string }> = {
  claude: { icon: 'claude', name: 'Claude' },
  codex: { icon: 'openai', name: 'Codex' },
  agent: { icon: 'sparkle', name: 'Agent' },
  command: { icon: 'terminal', name: 'Command' },
  merge: { icon: 'git-merge', name: 'Merge' },
};

/** These get a button when they apply. The context menu has the rest too. */
export const QUICK_COMMANDS = ['showChanges', 'accept', 'revise', 'finish', 'redo', 'skip', 'stop'];

interface TaskCardProps {
  setup: GraphSetup;
  card: Card;
  progress: TaskProgress | undefined;
  /** Why its accepted result no longer stands, if so. */
  outdated: string | undefined;
}

export const TaskCard = memo(function TaskCard({
  setup,
  card,
  progress,
  outdated,
}: TaskCardProps): ReactNode {
  const { id, title } = card;
  const worker = WORKERS[card.worker === 'agent' ? (progress?.agent ?? 'agent') : card.worker];
  const isOutdated = outdated !== undefined;
  return (
    <CardFrame
      setup={setup}
      id={id}
      title={title}
      icon={
        progress ? (
          <StateIcon progress={progress} outdated={isOutdated} />
        ) : (
          <Icon name={worker.icon} />
        )
      }
      tooltip={[
        title === id ? id : `${title} (${id})`,
        outdated && `Outdated: ${outdated}`,
        progress?.message,
      ]}
      standing={isOutdated ? 'outdated' : progress?.words}
      progress={progress}
      outdated={isOutdated}
      commands={commandsOf(id, progress)}
      main={mainCommandOf(id, progress)}
      quick={QUICK_COMMANDS}
    >
      <span>{worker.name}</span>
      <Marks card={card} />
    </CardFrame>
  );
});

function Marks({ card: { review, checks, fullAccess, problems } }: { card: Card }): ReactNode {
  const severity = problems.some((problem) => problem.severity === 'error') ? 'error' : 'warning';
  return (
    <>
      {review && <Icon name="eye" label="Stops for your review" />}
      {checks.length > 0 && <Icon name="beaker" label={`Checked by ${checks.join(', ')}`} />}
      {fullAccess && <Icon name="unlock" label="Full access: does anything without asking" />}
      {problems.length > 0 && (
        <span className="card-problems" data-severity={severity}>
          <Icon name={severity} label={problems.map((problem) => problem.message).join('\n')} />
          {problems.length}
        </span>
      )}
    </>
  );
}
