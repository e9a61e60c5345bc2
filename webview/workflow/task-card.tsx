import { memo, type ReactNode } from 'react';
import type { GraphSetup, TaskProgress } from '../../src/protocol/graph-messages';
import { INTEGRATION } from '../../src/workflow/model';
import { Icon } from '../controls/icon';
import type { Card } from './cards';
import { CommandButton, commandsOf, mainCommandOf } from './commands';
import { Elapsed, StateIcon } from './standing';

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

/** The inside of a node. Its buttons are not tab stops: the inspector and the menu have them too. */
export const TaskCard = memo(function TaskCard({
  setup,
  card,
  progress,
  outdated,
}: TaskCardProps): ReactNode {
  const { id, title } = card;
  const worker = WORKERS[card.worker === 'agent' ? (progress?.agent ?? 'agent') : card.worker];
  const commands = commandsOf(id, progress);
  const main = mainCommandOf(id, progress);
  const quick = QUICK_COMMANDS.filter((command) => command !== main && commands.includes(command));
  const standing = outdated === undefined ? progress?.words : 'outdated';
  const tooltip = [
    title === id ? id : `${title} (${id})`,
    outdated && `Outdated: ${outdated}`,
    progress?.message,
  ];
  const menuContext = {
    webviewSection: id === INTEGRATION ? 'integration' : 'task',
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
      data-outdated={outdated === undefined ? undefined : true}
      data-vscode-context={JSON.stringify(menuContext)}
      title={tooltip.filter(Boolean).join('\n')}
    >
      <span className="card-icon toned">
        {progress ? (
          <StateIcon progress={progress} outdated={outdated !== undefined} />
        ) : (
          <Icon name={worker.icon} />
        )}
      </span>
      <span className="card-title" dir="auto">
        {title}
      </span>
      <span className="card-main">{main && button(main)}</span>
      <span className="card-details">
        <span>{worker.name}</span>
        <Marks card={card} />
        <span className="card-standing toned">{standing}</span>
        {progress && <Elapsed progress={progress} />}
      </span>
      {quick.length > 0 && <span className="card-actions floating">{quick.map(button)}</span>}
    </div>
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
