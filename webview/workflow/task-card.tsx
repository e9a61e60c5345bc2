import { memo, useEffect, useReducer, type ReactNode } from 'react';
import { elapsedWords } from '../../src/common/words';
import type { GraphSetup, TaskProgress } from '../../src/protocol/graph-messages';
import { descriptorOf, INTEGRATION } from '../../src/workflow/model';
import { whereText } from '../../src/workflow/runs-on';
import { Icon } from '../controls/icon';
import { itemsText, STATE_STYLES, type Card } from './cards';
import { CommandButton, commandsOf, mainCommandOf } from './commands';

const KINDS: Record<Card['kind'], { icon: string; shortLabel: string }> = {
  agent: { icon: 'sparkle', shortLabel: 'Agent' },
  command: { icon: 'terminal', shortLabel: 'Command' },
  merge: { icon: 'git-merge', shortLabel: 'Merge' },
};

/** These get a button when they apply. The context menu has the rest too. */
export const QUICK_COMMANDS = [
  'compareCandidates',
  'showChanges',
  'accept',
  'revise',
  'finish',
  'redo',
  'skip',
  'stop',
];

interface TaskCardProps {
  setup: GraphSetup;
  card: Card;
  progress: TaskProgress | undefined;
  /** Why its accepted result is outdated, if so. */
  outdated: string | undefined;
}

export const TaskCard = memo(function TaskCard({
  setup,
  card,
  progress,
  outdated,
}: TaskCardProps): ReactNode {
  const { id, title } = card;
  const agent = card.agent ?? (card.kind === 'agent' && card.candidates === 0 && progress?.agent);
  const kind = agent ? descriptorOf({ agent }) : KINDS[card.kind];
  const isOutdated = outdated !== undefined;
  const items = itemsText(card, progress);
  return (
    <CardFrame
      setup={setup}
      id={id}
      title={title}
      shownId={title === id || id === INTEGRATION ? null : id}
      icon={
        progress ? (
          <StateIcon progress={progress} outdated={isOutdated} />
        ) : (
          <Icon name={kind.icon} />
        )
      }
      tooltip={[
        title === id ? id : `${title} (${id})`,
        outdated && `Outdated: ${outdated}`,
        progress?.message,
      ]}
      stateText={isOutdated ? 'outdated' : progress?.stateText}
      progress={progress}
      outdated={isOutdated}
      commands={commandsOf(id, progress)}
      main={mainCommandOf(id, progress)}
      quick={QUICK_COMMANDS}
    >
      <span>
        {kind.shortLabel}
        {card.candidates > 0 && ` ×${card.candidates}`}
      </span>
      {items && (
        <span className="card-items">
          <Icon name="layers" label="One task for each item" />
          {items}
        </span>
      )}
      <Marks card={card} />
      {progress?.published && !progress.landed && (
        <span className="card-published" data-current={progress.published.current}>
          <Icon name="git-pull-request" label={progress.published.text} />
        </span>
      )}
    </CardFrame>
  );
});

function Marks({ card }: { card: Card }): ReactNode {
  const { review, checks, fullAccess, elsewhere, problems } = card;
  const severity = problems.some((problem) => problem.severity === 'error') ? 'error' : 'warning';
  return (
    <>
      {review && <Icon name="eye" label="Stops for your review" />}
      {checks.length > 0 && <Icon name="beaker" label={`Checked by ${checks.join(', ')}`} />}
      {fullAccess && <Icon name="unlock" label="Full access: does anything without asking" />}
      {elsewhere && (
        <Icon
          name={elsewhere.kind === 'container' ? 'package' : 'cloud'}
          label={`Runs ${whereText(elsewhere)}`}
        />
      )}
      {problems.length > 0 && (
        <span className="card-problems" data-severity={severity}>
          <Icon name={severity} label={problems.map((problem) => problem.message).join('\n')} />
          {problems.length}
        </span>
      )}
    </>
  );
}

interface CardFrameProps {
  setup: GraphSetup;
  id: string;
  title: string;
  /** Null if the title says as much. */
  shownId: string | null;
  icon: ReactNode;
  /** Its lines. Those that are empty are left out. */
  tooltip: (string | null | undefined)[];
  stateText: string | undefined;
  progress: TaskProgress | undefined;
  outdated?: boolean;
  /** All that apply. The context menu has them. */
  commands: string[];
  main: string | undefined;
  /** These get a button too, when they apply. */
  quick: string[];
  /** Shown before its state. */
  children: ReactNode;
}

/** A title of more characters may not fit on two lines, and gets three smaller ones. */
const LONG_TITLE = 48;

/** The inside of a node. Its buttons are not tab stops: the inspector and the menu have them too. */
export function CardFrame(props: CardFrameProps): ReactNode {
  const { setup, id, progress, commands, main } = props;
  const quick = props.quick.filter((command) => command !== main && commands.includes(command));
  // The card has no room for the whole text, whose last word matters most.
  const stateText = progress?.overridden && !props.outdated ? 'overridden' : props.stateText;
  const menuContext = {
    webviewSection: id === INTEGRATION ? 'integration' : 'task',
    uri: setup.uri,
    task: id,
    ...progress?.shown,
    plaitCommands: commands.join(' '),
  };
  const button = (command: string): ReactNode => (
    <CommandButton
      key={command}
      setup={setup}
      command={command}
      task={id}
      shown={progress?.shown}
      tabIndex={-1}
    />
  );

  return (
    <div
      className="card"
      data-task={id}
      data-state={progress?.state ?? 'none'}
      data-outdated={props.outdated || undefined}
      data-landed={progress?.landed || undefined}
      data-overridden={progress?.overridden}
      data-vscode-context={JSON.stringify(menuContext)}
      title={[...props.tooltip, progress?.workSoFar, ...(progress?.forecast ?? [])]
        .filter(Boolean)
        .join('\n')}
    >
      <span className="card-icon toned">{props.icon}</span>
      <span
        className="card-title"
        dir="auto"
        data-long={props.title.length > LONG_TITLE || undefined}
      >
        {props.title}
      </span>
      <span className="card-main">{main && button(main)}</span>
      {progress?.workSoFar ? (
        <span className="card-id card-work">{progress.workSoFar}</span>
      ) : (
        props.shownId !== null && <span className="card-id">{props.shownId}</span>
      )}
      <span className="card-details">
        {props.children}
        {!!progress?.forecast.length && (
          <span className="card-forecast">
            <Icon name="git-compare" label={progress.forecast.join('\n')} />
            conflict
          </span>
        )}
        <span className="card-state toned">{stateText}</span>
        {progress && <Elapsed progress={progress} />}
      </span>
      {quick.length > 0 && <span className="card-actions floating">{quick.map(button)}</span>}
    </div>
  );
}

export function StateIcon({
  progress,
  outdated,
}: {
  progress: TaskProgress;
  outdated: boolean;
}): ReactNode {
  const icon = progress.landed ? 'git-merge' : STATE_STYLES[progress.state].icon;
  return <Icon name={outdated ? 'history' : icon} spin={progress.state === 'running'} />;
}

/** The time at work, which ticks by itself so that nothing else need be drawn again. */
export function Elapsed({ progress }: { progress: TaskProgress }): ReactNode {
  const [, tick] = useReducer((ticks: number) => ticks + 1, 0);
  const working = progress.workingSince !== null;
  useEffect(() => {
    if (!working) return;
    const timer = setInterval(tick, 1000);
    return () => clearInterval(timer);
  }, [working]);
  const text = elapsedWords(progress);
  return text && <span className="elapsed">{text}</span>;
}
