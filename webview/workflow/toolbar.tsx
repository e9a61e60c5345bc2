import type { ReactNode } from 'react';
import type { GraphSetup, RunProgress, TaskProgress } from '../../src/protocol/graph-messages';
import { INTEGRATION, type Diagnostic } from '../../src/workflow/model';
import type { CanvasAction } from '../canvas/keys';
import type { Direction } from '../canvas/layout/geometry';
import { Icon, IconButton } from '../controls/icon';
import { Button } from '../controls/toolkit';
import { STATE_STYLES } from './cards';
import { CommandButton, runCommand } from './commands';

const RUN_COMMANDS = ['pause', 'resume', 'stop', 'showChanges', 'land', 'landAccepted', 'publish'];

interface ToolbarProps {
  setup: GraphSetup;
  run: RunProgress | null;
  progress: ReadonlyMap<string, TaskProgress>;
  diagnostics: Pick<Diagnostic, 'severity'>[];
  runLabel: string;
  editable: boolean;
  empty: boolean;
  direction: Direction;
  inspecting: boolean;
  perform: (action: CanvasAction) => void;
  /** Selects the next of these tasks. */
  onVisit: (ids: string[]) => void;
  onVisitProblems: () => void;
  onDirection: (direction: Direction) => void;
  onInspecting: (inspecting: boolean) => void;
  children: ReactNode;
}

export function Toolbar(props: ToolbarProps): ReactNode {
  const { setup, run, diagnostics, direction, inspecting, perform } = props;
  const all = [...props.progress.values()];
  const tasks = all.filter(({ id }) => id !== INTEGRATION);
  const accepted = tasks.filter(({ state }) => state === 'accepted').length;
  const chip = (tone: string, icon: string, stateText: string): ReactNode => {
    const ids = all.filter(({ state }) => STATE_STYLES[state].tone === tone).map(({ id }) => id);
    return (
      <Chip
        tone={tone}
        icon={icon}
        count={ids.length}
        stateText={stateText}
        onClick={() => props.onVisit(ids)}
      />
    );
  };
  const errors = diagnostics.some(({ severity }) => severity === 'error');

  return (
    <div className="toolbar" role="group" aria-label="Workflow actions">
      <Button
        icon="play"
        label={props.runLabel}
        disabled={props.empty}
        onClick={() => runCommand('runWorkflow')}
      >
        Run
      </Button>
      {RUN_COMMANDS.filter((command) => run?.commands.includes(command)).map((command) => (
        <CommandButton key={command} setup={setup} command={command} shown={run?.shown} />
      ))}
      <span className="toolbar-summary" role="status">
        {run &&
          `Run ${run.shown.runNumber} · ${run.stateText} · ${accepted} of ${tasks.length} accepted`}
      </span>
      {!run?.closed && chip('attention', 'bell-dot', 'waiting for you')}
      {chip('failure', 'error', 'failed')}
      {!props.empty && (
        <Chip
          tone={errors ? 'failure' : 'attention'}
          icon={errors ? 'error' : 'warning'}
          count={diagnostics.length}
          stateText={diagnostics.length === 1 ? 'problem' : 'problems'}
          onClick={props.onVisitProblems}
        />
      )}
      {props.children}
      <IconButton
        icon="add"
        label="Add Task"
        keys="N"
        disabled={!props.editable}
        onClick={() => perform('add')}
      />
      <IconButton icon="search" label="Find" keys="Ctrl+F" onClick={() => perform('find')} />
      <IconButton
        icon={direction === 'down' ? 'arrow-right' : 'arrow-down'}
        label={direction === 'down' ? 'Lay Out Left to Right' : 'Lay Out Top to Bottom'}
        onClick={() => props.onDirection(direction === 'down' ? 'right' : 'down')}
      />
      <IconButton
        icon={inspecting ? 'layout-sidebar-right' : 'layout-sidebar-right-off'}
        label="Inspector"
        pressed={inspecting}
        onClick={() => props.onInspecting(!inspecting)}
      />
    </div>
  );
}

function Chip(props: {
  tone: string;
  icon: string;
  count: number;
  stateText: string;
  onClick: () => void;
}): ReactNode {
  const { count, stateText } = props;
  if (count === 0) return null;
  return (
    <button
      className="icon-button chip"
      data-tone={props.tone}
      aria-label={`${count} ${stateText}`}
      title="Go to the next"
      onClick={props.onClick}
    >
      <span className="toned">
        <Icon name={props.icon} />
      </span>
      {count}
      <span className="chip-text">{stateText}</span>
    </button>
  );
}
