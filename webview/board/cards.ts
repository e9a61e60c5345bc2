import type { BoardPicture, BoardTaskView, TaskProgress } from '../../src/protocol/graph-messages';
import { lastTasksOf } from '../../src/workflow/graph';
import { INTEGRATION } from '../../src/workflow/model';
import type { PartialWorkflow } from '../../src/workflow/partial-workflow';
import type { CanvasNode, Tone } from '../canvas/model';
import { STATE_LOOKS } from '../workflow/cards';
import { textOf } from '../workflow/values';

/** One node of the board: a task, or the integration of a board run. */
export interface BoardCard extends CanvasNode {
  description: string;
  completed: boolean;
  icon: string;
  /** How it stands, in a few words and in full. */
  standing: string;
  details: string;
  /** Set while a board run has the say. */
  progress: TaskProgress | undefined;
  commands: string[];
  problems: string[];
}

const GROUP_LOOKS: Record<BoardTaskView['group'], { icon: string; tone: Tone; words: string }> = {
  ready: { icon: 'circle-large-outline', tone: 'idle', words: 'ready' },
  'in-progress': { icon: 'account', tone: 'busy', words: 'in progress' },
  blocked: { icon: 'circle-slash', tone: 'muted', words: 'blocked' },
  completed: { icon: 'pass', tone: 'success', words: 'completed' },
};

export function boardCards(
  partial: PartialWorkflow,
  board: BoardPicture,
  run: ReadonlyMap<string, TaskProgress>,
): BoardCard[] {
  const taskViews = new Map(board.taskViews.map((standing) => [standing.id, standing]));
  const problems = new Map<string | undefined, string[]>();
  for (const { task, message } of board.problems)
    problems.set(task, [...(problems.get(task) ?? []), message]);

  const cards = partial.tasks.flatMap(({ id, dependencies, fields }): BoardCard | [] => {
    const standing = taskViews.get(id);
    if (!standing) return [];
    const { group, words, inRun } = standing;
    const skipped = run.get(id)?.state === 'skipped' && ['ready', 'blocked'].includes(group);
    const progress = inRun || skipped ? run.get(id) : undefined;
    const own = GROUP_LOOKS[group];
    const details = group === 'blocked' ? words : [own.words, words].filter(Boolean).join(' · ');
    const brief = group === 'completed' ? own.words : words || own.words;
    return {
      id,
      dependencies,
      details,
      progress,
      ...(progress ? STATE_LOOKS[progress.state] : { icon: own.icon, tone: own.tone }),
      title: textOf(fields.title),
      description: textOf(fields.description),
      completed: group === 'completed',
      standing: progress?.words ?? brief,
      spoken: progress?.words ?? details,
      implied: false,
      commands: standing.commands.filter((command) => command !== 'board.edit'),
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
  const { words, state } = progress;
  return {
    ...STATE_LOOKS[state],
    id: INTEGRATION,
    title: 'Integration',
    description: '',
    implied: true,
    progress,
    standing: words,
    details: words,
    spoken: words,
    commands: [],
    problems: [],
    dependencies: lastTasksOf(members),
    completed: state === 'accepted',
  };
}
