import type { ReactNode } from 'react';
import type { GraphSetup, Shown, TaskProgress } from '../../src/protocol/graph-messages';
import { INTEGRATION } from '../../src/workflow/model';
import { IconButton } from '../controls/icon';
import { post } from '../host';

export function runCommand(command: string, task?: string, shown?: Shown): void {
  post({ type: 'command', command, task, shown });
}

/** A task that is not part of a run yet can only be run. */
export function commandsOf(id: string, progress: TaskProgress | undefined): string[] {
  return progress?.commands ?? (id === INTEGRATION ? [] : ['runTask']);
}

/** Of the commands that apply, the one that a person most likely wants. */
export function mainCommandOf(id: string, progress: TaskProgress | undefined): string | undefined {
  const wanted = progress?.state === 'review' ? ['showChanges', 'compareCandidates'] : [];
  const applying = commandsOf(id, progress);
  return [...wanted, 'resolveConflict', 'openTerminal', 'retry', 'runTask', 'showChanges'].find(
    (command) => applying.includes(command),
  );
}

interface CommandButtonProps {
  setup: GraphSetup;
  command: string;
  /** Without one, the command is for the whole run. */
  task?: string;
  /** For people, if not its id. */
  name?: string;
  shown?: Shown;
  tabIndex?: number;
}

export function CommandButton({
  setup,
  command,
  task,
  name = task ?? '',
  shown,
  tabIndex,
}: CommandButtonProps): ReactNode {
  const look = setup.commands[command];
  if (!look) return null;
  const ofTask = command === 'runTask' ? `Run ${name}` : `${look.title}: ${name}`;
  return (
    <IconButton
      icon={look.icon}
      label={task === undefined ? look.title : ofTask}
      tabIndex={tabIndex}
      onClick={() => runCommand(command, task, shown)}
    />
  );
}

export function showText({ line, column = 1 }: { line: number; column?: number }): void {
  post({ type: 'show-text', line, column });
}
