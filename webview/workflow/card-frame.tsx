import type { ReactNode } from 'react';
import type { GraphSetup, TaskProgress } from '../../src/protocol/graph-messages';
import { INTEGRATION } from '../../src/workflow/model';
import { CommandButton } from './commands';
import { Elapsed } from './standing';

interface CardFrameProps {
  setup: GraphSetup;
  id: string;
  title: string;
  icon: ReactNode;
  /** Its lines. Those that are empty are left out. */
  tooltip: (string | null | undefined)[];
  standing: string | undefined;
  progress: TaskProgress | undefined;
  outdated?: boolean;
  /** All that apply. The context menu has them. */
  commands: string[];
  main: string | undefined;
  /** These get a button too, when they apply. */
  quick: string[];
  /** The details before its standing. */
  children: ReactNode;
}

/** The inside of a node. Its buttons are not tab stops: the inspector and the menu have them too. */
export function CardFrame(props: CardFrameProps): ReactNode {
  const { setup, id, progress, commands, main } = props;
  const quick = props.quick.filter((command) => command !== main && commands.includes(command));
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
      data-outdated={props.outdated || undefined}
      data-vscode-context={JSON.stringify(menuContext)}
      title={props.tooltip.filter(Boolean).join('\n')}
    >
      <span className="card-icon toned">{props.icon}</span>
      <span className="card-title" dir="auto">
        {props.title}
      </span>
      <span className="card-main">{main && button(main)}</span>
      <span className="card-details">
        {props.children}
        <span className="card-standing toned">{props.standing}</span>
        {progress && <Elapsed progress={progress} />}
      </span>
      {quick.length > 0 && <span className="card-actions floating">{quick.map(button)}</span>}
    </div>
  );
}
