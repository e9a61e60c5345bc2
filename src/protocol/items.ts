import { usageOf } from '../common/usage';
import type { TaskAction, TaskState, TaskStatus } from './status';

// The tasks of one `forEach`, seen as one.

const BY_URGENCY: TaskState[] = [
  'needs-input',
  'review',
  'running',
  'failed',
  'stopped',
  'waiting',
  'accepted',
  'skipped',
];
/** These go to each item that they apply to. */
const FOR_ALL: TaskAction[] = ['stop', 'accept', 'revise', 'redo', 'skip'];

/** It has the state of the item that most needs a look, and nothing of any one result. */
export function foldItems(id: string, items: TaskStatus[]): TaskStatus | undefined {
  const [first] = BY_URGENCY.flatMap((state) => items.find((it) => it.state === state) ?? []);
  if (!first) return undefined;
  const { state, reason, dependencies, agent, resumeAt } = first;
  return {
    ...({ state, reason } as TaskStatus),
    id,
    title: id,
    items,
    dependencies,
    agent,
    message: first.message && `${first.item ?? ''}: ${first.message}`,
    resumeAt,
    landed: items.every((it) => it.landed),
    actions: FOR_ALL.filter((action) => items.some(({ actions }) => actions.includes(action))),
    usage: usageOf(items),
    workedMs: items.reduce((sum, { workedMs }) => sum + workedMs, 0),
    ...NO_RESULT,
  };
}

/** The tasks as the file has them. One whose list is being read shows that, and not its earlier items. */
export function withItemsFolded(tasks: TaskStatus[]): TaskStatus[] {
  const lists = new Map<string, TaskStatus[]>();
  for (const task of tasks) {
    if (task.itemOf === undefined) continue;
    if (!lists.has(task.itemOf)) lists.set(task.itemOf, []);
    lists.get(task.itemOf)?.push(task);
  }
  if (lists.size === 0) return tasks;
  const written = tasks.filter(({ itemOf }) => itemOf === undefined);
  const shown = new Set(written.map(({ id }) => id));
  return [
    ...written,
    ...[...lists].flatMap(([id, items]) => (shown.has(id) ? [] : (foldItems(id, items) ?? []))),
  ];
}

const NO_RESULT = {
  live: false,
  branch: null,
  baseline: null,
  commit: null,
  resultId: null,
  worktree: null,
  conflicts: [],
  resolvedConflicts: [],
  snapshots: [],
  warnings: [],
  revisions: [],
  lastMessage: null,
  checkOutput: null,
  checks: [],
  doing: null,
  changedFiles: null,
  forecast: [],
  workingSince: null,
};
