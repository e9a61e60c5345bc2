import MarkdownIt from 'markdown-it';
import { shorten, singleSpaced } from '../../common/words';
import { topologicalOrder } from '../../workflow/graph';
import { requireFewEnough, type ListedTask, type Notes } from './task-list';

// What Spec Kit and Kiro share: tasks as Markdown list items with a box, ordered by their place.

export interface Heading {
  level: number;
  text: string;
  /** The paragraphs between it and its first list or subheading. */
  intro: string[];
}

interface BoxItem {
  /** What is in the box, in lower case. */
  mark: string;
  isOptional: boolean;
  /** Its first paragraph, after the box. */
  text: string;
  /** Lines count from 0, and `end` is not part of it. */
  start: number;
  end: number;
  /** Outermost first. */
  headings: Heading[];
}

export interface Checklist {
  lines: string[];
  items: BoxItem[];
  fences: { text: string; line: number }[];
}

export interface ChecklistTask extends Pick<BoxItem, 'isOptional' | 'headings'> {
  /** As written. It may repeat. */
  label: string;
  /** The label, made unique. */
  id: string;
  /** The rest of its first line. */
  title: string;
  /** All that stands under that line. */
  details: string;
  isDone: boolean;
}

const BOX = /^\\?\[([^\]\\]{0,3})\\?\](\\?\*(?!\*[^\s*]))?\s*/;
const parser = new MarkdownIt({ html: true }).disable('inline');

export function parseChecklist(text: string): Checklist {
  const checklist: Checklist = { lines: text.split('\n'), items: [], fences: [] };
  const tokens = parser.parse(text, {});
  let headings: Heading[] = [];
  /** The heading whose introduction is being read. */
  let introduced: Heading | undefined;
  /** By depth, the last item with a box in the list that is open there. */
  const previous: (BoxItem | undefined)[] = [];
  for (const [at, { type, tag, level, map, content }] of tokens.entries()) {
    const [start = 0, end = 0] = map ?? [];
    if (type === 'heading_open') {
      introduced = { level: Number(tag.slice(1)), text: tokens[at + 1]?.content ?? '', intro: [] };
      headings = [...headings.filter((it) => it.level < Number(tag.slice(1))), introduced];
    } else if (type === 'paragraph_open' && level === 0) {
      introduced?.intro.push(tokens[at + 1]?.content ?? '');
    } else if (type === 'fence') {
      checklist.fences.push({ text: content, line: start + 1 });
    } else if (type.endsWith('_list_open')) {
      previous[level + 1] = undefined;
    } else if (type === 'list_item_open') {
      const first =
        tokens[at + 1]?.type === 'paragraph_open' ? (tokens[at + 2]?.content ?? '') : '';
      const box = BOX.exec(first);
      const before = previous[level];
      // Details are not always indented.
      if (!box && before) before.end = end;
      if (!box) continue;
      const [mark, isOptional] = [(box[1] ?? '').trim().toLowerCase(), box[2] !== undefined];
      const item = {
        mark: mark.replace(/^[✓✔✅]\uFE0F?$/u, 'x'),
        isOptional,
        text: first.slice(box[0].length),
        start,
        end,
        headings,
      };
      checklist.items.push((previous[level] = item));
      introduced = undefined;
    }
  }
  return checklist;
}

export function countMatching({ items }: Checklist, label: RegExp): number {
  return items.filter(({ text }) => label.test(text)).length;
}

/** The items that start with a label. The pattern's first group is that label. */
export function tasksIn(
  checklist: Checklist,
  pattern: RegExp,
  path: string,
  notes: Notes,
): ChecklistTask[] {
  const labelled = checklist.items.filter(({ text }) => pattern.test(text));
  requireFewEnough(path, labelled.length);
  const seen = new Map<string, number>();
  const covered = new Set<number>();
  const tasks = labelled.map(({ text, mark, start, end, isOptional, headings }, index) => {
    const [whole = '', label = ''] = pattern.exec(text) ?? [];
    const times = (seen.get(label) ?? 0) + 1;
    seen.set(label, times);
    if (times > 1) notes.add('Ids that several tasks have', label);
    if (mark !== '' && mark !== 'x')
      notes.add(`Pending here, though marked [${mark}] there`, label);
    const own = checklist.lines.slice(start + 1, Math.min(end, labelled[index + 1]?.start ?? end));
    for (let line = start; line <= start + own.length; line++) covered.add(line);
    return {
      ...{ label, id: times > 1 ? `${label} (${times})` : label, isOptional, headings },
      title: singleSpaced(text.slice(whole.length).split('\n', 1).join()),
      details: dedented(own),
      isDone: mark === 'x',
    };
  });
  for (const { start, mark, text } of checklist.items) {
    if (covered.has(start) || (mark !== '' && mark !== 'x')) continue;
    notes.add(
      'Left out, as boxes without a task id',
      `line ${start + 1} (${shorten(singleSpaced(text), 40)})`,
    );
  }
  return tasks;
}

function dedented(lines: string[]): string {
  const indents = lines.flatMap((line) => (line.trim() === '' ? [] : line.search(/\S/)));
  const common = indents.reduce((least, indent) => Math.min(least, indent), Infinity);
  return lines
    .map((line) => line.slice(common).trimEnd())
    .join('\n')
    .trim();
}

/** A title that is too long for a subject is in the description as well. */
export function subjectAndRest({
  label,
  title,
}: Pick<ChecklistTask, 'label' | 'title'>): [string, string | null] {
  const subject = shorten(title || `Task ${label}`, 200);
  return [subject, title.length > subject.length ? title : null];
}

/** A task that was ticked out of turn must not let those after it overtake the open ones before it. */
export function waitingPastCompleted(path: string, tasks: ListedTask[]): ListedTask[] {
  let edges = tasks.reduce((sum, { dependencies }) => sum + dependencies.length, 0);
  requireFewEnough(path, tasks.length, edges);
  const isCompleted = new Set(tasks.filter((it) => it.completed).map(({ id }) => id));
  const openBefore = new Map<string, string[]>();
  const waiting = new Map<string, string[]>();
  for (const { id, dependencies } of topologicalOrder(tasks)) {
    const hidden = dependencies.flatMap((it) => openBefore.get(it) ?? []);
    const all = [...new Set([...hidden, ...dependencies])];
    requireFewEnough(path, tasks.length, (edges += hidden.length));
    if (isCompleted.has(id))
      openBefore.set(
        id,
        all.filter((it) => !isCompleted.has(it)),
      );
    else waiting.set(id, all);
  }
  return tasks.map((task) => ({
    ...task,
    dependencies: waiting.get(task.id) ?? task.dependencies,
  }));
}
