import * as z from 'zod';
import { listed } from '../../common/words';
import { reachable, topologicalOrder } from '../../workflow/graph';
import { fold } from '../../workflow/spelling';
import { checked, id, text, title, word } from './json';
import {
  badList,
  Notes,
  paragraphs,
  requireFewEnough,
  type ListFile,
  type TaskList,
} from './task-list';

const item = z.object(
  {
    id,
    title,
    description: text,
    details: text,
    acceptanceCriteria: text,
    testStrategy: text,
    status: word,
    dependencies: z.array(id, 'must be a list').nullish(),
  },
  'must be an object',
);
const list = z.object({
  tasks: z.array(item.extend({ subtasks: z.array(item, 'must be a list').nullish() })),
});
type Item = z.infer<typeof item>;
type Task = z.infer<typeof list>['tasks'][number];

const DEFAULT_TAG = 'master';
const KNOWN_STATUSES = ['', 'pending', 'done', 'completed', 'cancelled', 'deferred'];

const statusOf = ({ status }: Item): string => fold(status ?? '').replace('canceled', 'cancelled');
const isDone = (task: Item): boolean => ['done', 'completed'].includes(statusOf(task));
const isCancelled = (task: Item): boolean => statusOf(task) === 'cancelled';

/** The lists of a file, by tag. Old files have one, and no tags. */
export function tagsIn(document: unknown): Map<string, unknown> {
  const isList = (value: unknown): boolean =>
    z.object({ tasks: z.array(z.unknown()) }).safeParse(value).success;
  if (isList(document)) return new Map([[DEFAULT_TAG, document]]);
  const entries =
    typeof document === 'object' && !Array.isArray(document) ? Object.entries(document ?? {}) : [];
  return new Map(entries.filter(([, value]) => isList(value)));
}

export function readTaskMaster(file: ListFile, tags: Map<string, unknown>): TaskList {
  const notes = new Notes();
  const tag = chooseTag(file, [...tags.keys()]);
  for (const other of tags.keys()) if (other !== tag) notes.add('Left out, as other tags', other);
  const all = checked(list, tags.get(tag), `the tag ${tag} of ${file.path}`).tasks;
  requireFewEnough(file.path, all.length);
  const byId = new Map(all.map((task) => [task.id, task]));
  const repeated = all.find((task) => byId.get(task.id) !== task);
  if (repeated) throw badList(`Two tasks in ${file.path} have the id ${repeated.id}.`);

  const edges = edgesOf(all, notes);
  // What a cancelled task waited for, those after it still do.
  const cancelled = new Map(
    all.filter(isCancelled).map((task) => [task.id, edges.get(task.id) ?? []]),
  );
  for (const task of all) noteStatus(task, notes);
  const tasks = all
    .filter((task) => !isCancelled(task))
    .map((task) => {
      const own = edges.get(task.id) ?? [];
      return {
        id: task.id,
        subject: task.title,
        description: paragraphs([...partsOf(task), ['Subtasks', checklistOf(task)]]),
        dependencies: [...own, ...reachable(cancelled, own)].filter((it) => !cancelled.has(it)),
        completed: isDone(task),
        manual: statusOf(task) === 'deferred',
      };
    });
  return { format: 'task-master', tag, tasks, notes: notes.all() };
}

function chooseTag({ path, tag, currentTag }: ListFile, tags: string[]): string {
  const usual = [currentTag, DEFAULT_TAG].find((it) => it !== undefined && tags.includes(it));
  const chosen = tag ?? usual ?? (tags.length === 1 ? tags[0] : undefined);
  if (chosen !== undefined && tags.includes(chosen)) return chosen;
  const cause = tag === undefined ? `${path} has several lists.` : `${path} has no tag ${tag}.`;
  throw badList(cause, `Choose one with --tag: ${listed(tags, 20)}.`);
}

/** A subtask that waits for another task makes its own task wait, unless that task waits for this one. */
function edgesOf(tasks: Task[], notes: Notes): Map<string, string[]> {
  const edges = new Map(tasks.map((task): [string, string[]] => [task.id, []]));
  const taskOf = (from: string, reference: string): string[] => {
    const [task = ''] = edges.has(reference) ? [reference] : reference.split('.');
    if (!edges.has(task))
      notes.add('Left out, as dependencies on unknown tasks', `${from} on ${reference}`);
    return edges.has(task) ? [task] : [];
  };
  for (const { id, dependencies } of tasks) {
    const named = (dependencies ?? []).filter((it) => !it.startsWith(`${id}.`));
    edges.set(
      id,
      named.flatMap((it) => taskOf(id, it)),
    );
  }
  for (const { id, subtasks } of tasks) {
    const siblings = new Set(subtasks?.map((it) => it.id));
    for (const subtask of subtasks ?? []) {
      const from = `${id}.${subtask.id}`;
      const outside = (subtask.dependencies ?? []).filter((it) => !siblings.has(it));
      for (const other of outside.flatMap((it) => taskOf(from, it))) {
        if (other === id || edges.get(id)?.includes(other)) continue;
        if (reachable(edges, [other]).has(id)) {
          notes.add('Left out, as dependencies that would make a cycle', `${from} on ${other}`);
        } else {
          edges.get(id)?.push(other);
          notes.add("A subtask's dependency holds up its whole task", `${from} on ${other}`);
        }
      }
    }
  }
  return edges;
}

function noteStatus(task: Task, notes: Notes): void {
  const status = statusOf(task);
  if (status === 'cancelled') notes.add('Left out, as cancelled', task.id);
  if (status === 'deferred') notes.add('Deferred, and so made manual', task.id);
  if (!KNOWN_STATUSES.includes(status))
    notes.add(`Pending here, though "${task.status ?? ''}" there`, task.id);
  if (isDone(task) && task.subtasks?.some((it) => !isDone(it) && !isCancelled(it))) {
    notes.add('Completed, though subtasks are open', task.id);
  }
}

function partsOf({
  description,
  details,
  acceptanceCriteria,
  testStrategy,
}: Item): Parameters<typeof paragraphs>[0] {
  return [
    description ?? null,
    ['Details', details],
    ['Acceptance criteria', acceptanceCriteria],
    ['How to test it', testStrategy],
  ];
}

/** Each subtask comes after those that it depends on. */
function checklistOf({ id, subtasks }: Task): string {
  const nodes = (subtasks ?? []).map((subtask) => ({
    subtask,
    id: subtask.id,
    dependencies: (subtask.dependencies ?? []).map((it) =>
      it.startsWith(`${id}.`) ? it.slice(id.length + 1) : it,
    ),
  }));
  return topologicalOrder(nodes)
    .filter(({ subtask }) => !isCancelled(subtask))
    .map(({ subtask }) => {
      const body = paragraphs(partsOf(subtask)).replace(/^(?=.)/gm, '  ');
      return `- [${isDone(subtask) ? 'x' : ' '}] ${subtask.title}${body && `\n${body}`}`;
    })
    .join('\n');
}
