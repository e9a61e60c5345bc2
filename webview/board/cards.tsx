import { memo, type ReactNode } from 'react';
import type {
  BoardGraphInfo,
  BoardTaskView,
  GraphSetup,
  TaskProgress,
} from '../../src/protocol/graph-messages';
import { TASK_FIELDS } from '../../src/workflow/fields';
import { lastTasksOf } from '../../src/workflow/graph';
import { INTEGRATION } from '../../src/workflow/model';
import type { PartialWorkflow } from '../../src/workflow/partial-workflow';
import type { CanvasNode, Editing, Tone } from '../canvas/model';
import { Icon } from '../controls/icon';
import { post } from '../host';
import { STATE_STYLES, textOf } from '../workflow/cards';
import { mainCommandOf } from '../workflow/commands';
import { sharedEditing, type SendEdit } from '../workflow/editing';
import { CardFrame, QUICK_COMMANDS } from '../workflow/task-card';

/** One node of the board: a task, or the integration of a board run. */
export interface BoardCard extends CanvasNode {
  description: string;
  /** With its settings, by their usual keys. */
  fields: Record<string, unknown>;
  completed: boolean;
  icon: string;
  /** Its state, short and in full. */
  stateText: string;
  details: string;
  /** Set if a board run holds it, completed it or skipped it. */
  progress: TaskProgress | undefined;
  commands: string[];
  problems: string[];
}

const GROUP_STYLES: Record<
  BoardTaskView['group'],
  { icon: string; tone: Tone; stateText: string }
> = {
  proposed: { icon: 'lightbulb', tone: 'attention', stateText: 'proposed' },
  ready: { icon: 'circle-large-outline', tone: 'idle', stateText: 'ready' },
  'in-progress': { icon: 'account', tone: 'busy', stateText: 'in progress' },
  blocked: { icon: 'circle-slash', tone: 'muted', stateText: 'blocked' },
  completed: { icon: 'pass', tone: 'success', stateText: 'completed' },
};

export function boardCards(
  workflow: PartialWorkflow,
  board: BoardGraphInfo,
  run: ReadonlyMap<string, TaskProgress>,
): BoardCard[] {
  const taskViews = new Map(board.taskViews.map((view) => [view.id, view]));
  const problems = new Map<string | undefined, string[]>();
  for (const { task, message } of board.problems)
    problems.set(task, [...(problems.get(task) ?? []), message]);

  const cards = workflow.tasks.flatMap(({ id, dependencies, fields }): BoardCard | [] => {
    const view = taskViews.get(id);
    if (!view) return [];
    const { group, note, inRun } = view;
    const skipped = run.get(id)?.state === 'skipped' && ['ready', 'blocked'].includes(group);
    const progress = inRun || skipped ? run.get(id) : undefined;
    const own = GROUP_STYLES[group];
    const details = group === 'blocked' ? note : [own.stateText, note].filter(Boolean).join(' · ');
    const brief = ['completed', 'proposed'].includes(group) ? own.stateText : note || own.stateText;
    return {
      id,
      dependencies,
      details,
      progress,
      ...(progress ? STATE_STYLES[progress.state] : { icon: own.icon, tone: own.tone }),
      title: textOf(fields.title),
      description: textOf(fields.description),
      fields: Object.fromEntries(
        Object.entries(fields).map(([key, value]) => [TASK_FIELDS.find(key)?.key ?? key, value]),
      ),
      completed: group === 'completed',
      stateText: progress?.stateText ?? brief,
      ariaText: progress?.stateText ?? details,
      implied: false,
      commands: view.commands.filter((command) => command !== 'board.edit'),
      problems: problems.get(id) ?? [],
    };
  });
  const integration = run.get(INTEGRATION);
  const members = cards.filter(({ id }) => run.has(id));
  return integration && members.length > 0
    ? [...cards, integrationCard(members, integration)]
    : cards;
}

/** It depends on every task of the run, but edges from the last ones say as much. */
function integrationCard(members: BoardCard[], progress: TaskProgress): BoardCard {
  const { stateText, state } = progress;
  return {
    ...STATE_STYLES[state],
    id: INTEGRATION,
    title: 'Integration',
    description: '',
    fields: {},
    implied: true,
    progress,
    stateText,
    details: stateText,
    ariaText: stateText,
    commands: [],
    problems: [],
    dependencies: lastTasksOf(members),
    completed: state === 'accepted',
  };
}

const QUICK = [
  'board.approve',
  'board.claim',
  'board.complete',
  'board.release',
  ...QUICK_COMMANDS,
];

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
      shownId={implied ? null : `#${id}`}
      icon={<Icon name={card.icon} spin={progress?.state === 'running'} />}
      tooltip={[title, card.details, progress?.message]}
      stateText={card.stateText}
      progress={progress}
      commands={commands}
      main={main}
      quick={QUICK}
    >
      {implied && <span>Merge</span>}
      {problems.length > 0 && (
        <span className="card-problems" data-severity="warning">
          <Icon name="warning" label={problems.join('\n')} />
        </span>
      )}
    </CardFrame>
  );
});

export function setText(
  send: SendEdit,
  task: string,
  field: 'title' | 'description',
  value: string,
  typed?: 'typed',
): void {
  const changes = [{ path: [field], value }];
  send({ kind: 'set-fields', task, changes }, typed && JSON.stringify([task, field]));
}

export function subjectError(subject: string): string | null {
  return subject.trim() === '' ? 'A task needs a subject.' : null;
}

/** The canvas's gestures, as changes of the board. A task is named by its subject. */
export function boardEditing(
  cards: ReadonlyMap<string, BoardCard>,
  send: SendEdit,
  onAdding: () => void,
): Editing {
  return {
    nameIs: 'subject',
    nameOf: (id) => cards.get(id)?.title ?? '',
    suggestName: () => 'New task',
    nameError: subjectError,
    add(subject, placement) {
      post({ type: 'create', subject, placement });
      onAdding();
    },
    rename: (id, subject) => setText(send, id, 'title', subject),
    duplicate: (ids) => send({ kind: 'duplicate', copies: ids.map((id) => ({ of: id, id })) }),
    ...sharedEditing(send),
  };
}
