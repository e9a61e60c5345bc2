import type { CSSProperties, ReactNode } from 'react';
import type { GraphSetup, TaskProgress } from '../../../src/protocol/graph-messages';
import type { Diagnostic } from '../../../src/workflow/model';
import { Icon } from '../../controls/icon';
import { Button } from '../../controls/toolkit';
import { useRemembered } from '../../host';
import { STATE_STYLES } from '../cards';
import { CommandButton, mainCommandOf, runCommand } from '../commands';
import { Elapsed, StateIcon } from '../task-card';

export function InspectorPane({ children }: { children: ReactNode }): ReactNode {
  const [width, setWidth] = useRemembered('inspector width', 330);
  return (
    <aside
      className="inspector"
      aria-label="Inspector"
      style={{ '--width': `${width}px` } as CSSProperties}
    >
      <Sash label="Inspector width" width={width} onResize={setWidth} />
      {children}
    </aside>
  );
}

interface SashProps {
  label: string;
  /** Of the pane to its right, which reaches the window's edge. */
  width: number;
  onResize: (width: number) => void;
}

const KEY_STEPS: Partial<Record<string, number>> = { ArrowLeft: 24, ArrowRight: -24 };

function Sash({ label, width, onResize }: SashProps): ReactNode {
  const resize = (wanted: number): void =>
    onResize(Math.max(260, Math.min(wanted, innerWidth - 240)));
  return (
    <div
      className="sash"
      role="separator"
      tabIndex={0}
      aria-label={label}
      aria-orientation="vertical"
      aria-valuenow={Math.round((100 * width) / innerWidth)}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={(event) => {
        if (event.currentTarget.hasPointerCapture(event.pointerId))
          resize(innerWidth - event.clientX);
      }}
      onKeyDown={({ key }) => {
        const step = KEY_STEPS[key];
        if (step) resize(width + step);
      }}
    />
  );
}

interface SectionProps {
  title: string;
  /** Whether it starts folded. What the person chooses holds for every task. */
  folded?: boolean;
  children: ReactNode;
}

export function Section({ title, folded = false, children }: SectionProps): ReactNode {
  const [open, setOpen] = useRemembered(`section ${title}`, !folded);
  return (
    <section className="section" aria-label={title}>
      <button className="section-header" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name={open ? 'chevron-down' : 'chevron-right'} />
        {title}
      </button>
      {open && <div className="rows">{children}</div>}
    </section>
  );
}

const MOST_PROBLEMS = 20;

interface ProblemListProps<Problem> {
  problems: Problem[];
  /** What a click does, for the tooltip. */
  action: string;
  onOpen: (problem: Problem) => void;
}

export function ProblemList<Problem extends Pick<Diagnostic, 'severity' | 'message'>>({
  problems,
  action,
  onOpen,
}: ProblemListProps<Problem>): ReactNode {
  if (problems.length === 0) return null;
  return (
    <ul className="problems" aria-label="Problems">
      {problems.slice(0, MOST_PROBLEMS).map((problem, index) => (
        <li key={index}>
          <button data-severity={problem.severity} title={action} onClick={() => onOpen(problem)}>
            <Icon name={problem.severity} label={problem.severity} />
            {problem.message}
          </button>
        </li>
      ))}
    </ul>
  );
}

/** The task's state in the current run, with every command that applies to it. */
export function RunSummary({
  setup,
  progress,
  outdated,
}: {
  setup: GraphSetup;
  progress: TaskProgress;
  outdated: string | undefined;
}): ReactNode {
  const { id, state, stateText, message, warnings, lastMessage, commands } = progress;
  const tone = progress.overridden ? 'attention' : STATE_STYLES[state].tone;
  const wanted = [mainCommandOf(id, progress), state === 'review' && 'accept'];
  const leading = wanted.flatMap((name) => commands.find((command) => command === name) ?? []);
  return (
    <section
      className="run-summary"
      aria-label="In this run"
      data-tone={outdated === undefined ? tone : 'muted'}
    >
      <div className="run-state">
        <span className="toned">
          <StateIcon progress={progress} outdated={outdated !== undefined} />
        </span>
        <span className="run-state-text">
          {outdated === undefined ? stateText : `outdated: ${outdated}`}
        </span>
        <Elapsed progress={progress} />
      </div>
      {message && (
        <p className="run-message" dir="auto">
          {message}
        </p>
      )}
      {[progress.workSoFar, ...progress.forecast].filter(Boolean).map((text) => (
        <p key={text} className="run-message" dir="auto">
          {text}
        </p>
      ))}
      <PartList setup={setup} name="Candidates" parts={progress.candidates} />
      <PartList setup={setup} name="Items" parts={progress.items} />
      {progress.published && <p className="run-message">{progress.published.text}</p>}
      {warnings.map((warning) => (
        <p key={warning} className="run-message" dir="auto">
          Warning: {warning}
        </p>
      ))}
      {lastMessage && (
        <blockquote
          className="run-message"
          dir="auto"
          title="The agent's last message"
          tabIndex={0}
        >
          {lastMessage}
        </blockquote>
      )}
      {progress.findings.map(({ heading, text }, index) => (
        <div key={index}>
          <p className="run-message">{heading}</p>
          <blockquote className="run-message" dir="auto" tabIndex={0}>
            {text}
          </blockquote>
        </div>
      ))}
      <div className="run-actions">
        {leading.map((command, index) => (
          <Button
            key={command}
            secondary={index > 0 || state === 'accepted'}
            onClick={() => runCommand(command, id, progress.shown)}
          >
            {setup.commands[command]?.title}
          </Button>
        ))}
        {commands
          .filter((command) => !leading.includes(command))
          .map((command) => (
            <CommandButton
              key={command}
              setup={setup}
              command={command}
              task={id}
              shown={progress.shown}
            />
          ))}
      </div>
    </section>
  );
}

const PART_BUTTONS = ['choose', 'showChanges', 'openTerminal', 'stop'];
const MOST_PARTS = 200;

/** The candidates or the items of a task. */
function PartList({
  setup,
  name,
  parts,
}: {
  setup: GraphSetup;
  name: string;
  parts: TaskProgress['items'];
}): ReactNode {
  if (parts.length === 0) return null;
  return (
    <ul className="upstream" aria-label={`${name} in this run`}>
      {parts.length > MOST_PARTS && (
        <li className="upstream-detail">
          The first {MOST_PARTS} of {parts.length}. The Workflows view has all.
        </li>
      )}
      {parts.slice(0, MOST_PARTS).map((part) => {
        const { id, label, state, stateText, commands, shown } = part;
        return (
          <li key={id} data-tone={STATE_STYLES[state].tone}>
            <span className="toned">
              <StateIcon progress={part} outdated={false} />
            </span>
            {label}
            <span className="upstream-detail">{stateText}</span>
            {PART_BUTTONS.filter((command) => commands.includes(command)).map((command) => (
              <CommandButton
                key={command}
                setup={setup}
                command={command}
                task={id}
                name={label}
                shown={shown}
              />
            ))}
          </li>
        );
      })}
    </ul>
  );
}
