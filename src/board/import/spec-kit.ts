import { reachable } from '../../workflow/graph';
import {
  subjectAndRest,
  tasksIn,
  waitingPastCompleted,
  type Checklist,
  type ChecklistTask,
  type Heading,
} from './checklist';
import { Notes, origin, paragraphs, type ListFile, type TaskList } from './task-list';

export const SPEC_KIT_LABEL = /^[*_`[]*(T\d+[a-z]*)\b[*_`\]]*[:.]?[ \t]*/;

/** Such as `[P]` and `[US1]`, before the text. */
const TAGS = /^(?:[*_`]*\\?\[(?:P|US\d+\w*)\\?\][*_`]*\s*)+/i;

const ID = String.raw`T\d+[a-z]*`;
const RANGE = String.raw`(${ID})(?:\s*(?:[-–—]|\.{2,3}|to|through)\s*(${ID}))?`;
/** The words that name dependencies, with the ids that follow them at once. */
const DEPENDS_ON = new RegExp(
  String.raw`(\b(?:not|no|never|without)\s+|n't\s+)?\b(?:depend(?:s|ing|ent|ency|encies)?(?:\s+(?:up)?on)?|after|requires?|needs|blocked\s+by)\b` +
    String.raw`[\s:*_]*(?:tasks?\s+|completion\s+of\s+)?(${RANGE}(?:(?:\s*\([^()]*\))?(?:[\s,&+/]|and\b)+${RANGE})*)`,
  'gi',
);

export function readSpecKit(file: ListFile, checklist: Checklist): TaskList {
  const notes = new Notes();
  const all = tasksIn(checklist, SPEC_KIT_LABEL, file.path, notes);
  const edges = edgesByPlace(all);
  addNamedEdges(all, edges, notes);
  const tasks = all.map((task) => {
    const [subject, rest] = subjectAndRest({ ...task, title: task.title.replace(TAGS, '') });
    const phase = phaseOf(task);
    const within = phase ? task.headings.slice(task.headings.indexOf(phase)) : [];
    const context = paragraphs(within.flatMap(({ text, intro }) => [text, ...intro]));
    return {
      id: task.id,
      subject,
      description: paragraphs([
        rest,
        task.details,
        origin(file, task.label),
        ['It is part of', context],
      ]),
      dependencies: edges.get(task.id) ?? [],
      completed: task.isDone,
      manual: false,
    };
  });
  const guess =
    'The order follows the phases, the [P] marks and what each task says that it depends on. Other prose is not read.';
  return {
    format: 'spec-kit',
    tasks: waitingPastCompleted(file.path, tasks),
    notes: [guess, ...notes.all()],
  };
}

function phaseOf({ headings }: ChecklistTask): Heading | undefined {
  return (
    headings.find(({ text }) => /^\W*phase\b/i.test(text)) ??
    headings.find(({ level }) => level > 1)
  );
}

const tagsOf = ({ title }: ChecklistTask): string => TAGS.exec(title)?.[0].toUpperCase() ?? '';
const isParallel = (task: ChecklistTask): boolean => /\[P\\?\]/.test(tagsOf(task));

/** Phases follow each other, but stories that stand together start together. */
function edgesByPlace(tasks: ChecklistTask[]): Map<string, readonly string[]> {
  const edges = new Map<string, readonly string[]>();
  let [shared, stories]: [string[], string[]] = [[], []];
  for (const phase of runsOf(tasks, (a, b) => phaseOf(a) === phaseOf(b))) {
    const heading = (phase[0] && phaseOf(phase[0])?.text) ?? '';
    const isStory =
      /user story\s*\d/i.test(heading) || phase.every((it) => tagsOf(it).includes('[US'));
    if (!isStory && stories.length > 0) [shared, stories] = [stories, []];
    let before = shared;
    // A subheading parts the tests from the code that is to pass them.
    const together = (a: ChecklistTask, b: ChecklistTask): boolean =>
      isParallel(a) && isParallel(b) && a.headings.at(-1) === b.headings.at(-1);
    for (const stage of runsOf(phase, together)) {
      for (const { id } of stage) edges.set(id, before);
      before = stage.map(({ id }) => id);
    }
    if (isStory) stories = [...stories, ...before];
    else shared = before;
  }
  return edges;
}

function runsOf<T>(items: T[], belongTogether: (a: T, b: T) => boolean): T[][] {
  const runs: T[][] = [];
  for (const item of items) {
    const last = runs.at(-1)?.at(-1);
    if (last !== undefined && belongTogether(last, item)) runs.at(-1)?.push(item);
    else runs.push([item]);
  }
  return runs;
}

function addNamedEdges(
  tasks: ChecklistTask[],
  edges: Map<string, readonly string[]>,
  notes: Notes,
): void {
  const places = new Map(tasks.map((task, index) => [task, index]));
  /** Until one points ahead, no edge can close a cycle. */
  let pointsAhead = false;
  for (const [index, task] of tasks.entries()) {
    const named = rangesNamedBy(task).flatMap(([first, last]) => {
      const found = tasks.filter(({ label }) =>
        first === last
          ? label.toLowerCase() === first.toLowerCase()
          : isBetween(label, first, last),
      );
      if (found.length === 0)
        notes.add('Left out, as dependencies on unknown tasks', `${task.id} on ${first}`);
      // Of tasks that share an id, those that stand before it are meant.
      const earlier = found.filter((it) => (places.get(it) ?? 0) < index);
      return first === last && earlier.length > 0 ? earlier : found;
    });
    for (const other of named.filter((it) => it !== task)) {
      const own = edges.get(task.id) ?? [];
      if (own.includes(other.id)) continue;
      pointsAhead ||= (places.get(other) ?? 0) > index;
      if (pointsAhead && reachable(edges, [other.id]).has(task.id)) {
        notes.add(
          'Left out, as dependencies on tasks that come later',
          `${task.id} on ${other.id}`,
        );
      } else edges.set(task.id, [...own, other.id]);
    }
  }
}

function rangesNamedBy({ title, details }: ChecklistTask): [first: string, last: string][] {
  const text = `${title} ${details}`.replace(/[`*]/g, '').replace(/\s+/g, ' ');
  return [...text.matchAll(DEPENDS_ON)].flatMap(([, negation, ids = '']) => {
    const ranges = negation
      ? []
      : [...ids.replace(/\([^()]*\)/g, '').matchAll(new RegExp(RANGE, 'gi'))];
    return ranges.map(([, first = '', last = first]): [string, string] => [first, last]);
  });
}

function isBetween(label: string, first: string, last: string): boolean {
  const [number, from, to] = [label, first, last].map((id) => parseInt(id.slice(1)));
  return number !== undefined && number >= (from ?? 0) && number <= (to ?? 0);
}
