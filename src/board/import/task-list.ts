import { Problem } from '../../common/problem';
import { listed } from '../../common/words';

/** The tools whose lists can be imported. Tasks keep these names in `importedFrom`. */
export const FORMATS = {
  'task-master': 'Task Master',
  beads: 'beads',
  'spec-kit': 'Spec Kit',
  kiro: 'Kiro',
};

export interface ListFile {
  /** What prompts and messages call it: from the top of the checkout, if it is in there. */
  path: string;
  text: string;
  /** The other files of its folder, named in the same way. */
  neighbours: string[];
  /** The one of Task Master's lists that was asked for. */
  tag?: string;
  /** The one that Task Master itself would use. */
  currentTag?: string;
}

/** Another tool's plan, in the board's terms. */
export interface TaskList {
  format: keyof typeof FORMATS;
  tag?: string;
  tasks: ListedTask[];
  /** What was left out or guessed. */
  notes: string[];
}

export interface ListedTask {
  /** Its id in the list. */
  id: string;
  subject: string;
  description: string;
  dependencies: readonly string[];
  completed: boolean;
  manual: boolean;
}

const MAX_LISTED_TASKS = 10_000;
const MAX_LISTED_EDGES = 200_000;

export function badList(cause: string, remedy = 'Correct the file, and import it again.'): Problem {
  return new Problem('bad-task-list', cause, remedy, 'invalid');
}

export function requireFewEnough(path: string, tasks: number, edges = 0): void {
  if (tasks <= MAX_LISTED_TASKS && edges <= MAX_LISTED_EDGES) return;
  const cause = `${path} is too large: one import takes 10,000 tasks with 200,000 dependencies.`;
  throw new Problem('limit', cause, 'Split the list.', 'invalid');
}

/** Collects one note for all the tasks that the same holds for. */
export class Notes {
  readonly #subjects = new Map<string, Set<string>>();

  add(what: string, subject: string): void {
    this.#subjects.set(what, (this.#subjects.get(what) ?? new Set<string>()).add(subject));
  }

  all(): string[] {
    return [...this.#subjects].map(([what, subjects]) => `${what}: ${listed([...subjects], 50)}`);
  }
}

/** The parts that have text, each under its heading if it has one. */
export function paragraphs(
  parts: (string | null | [heading: string, text?: string | null])[],
): string {
  const texts = parts.map((part) =>
    Array.isArray(part) ? part[1]?.trim() && `${part[0]}:\n${part[1].trim()}` : part?.trim(),
  );
  return texts.filter(Boolean).join('\n\n');
}

/** What tells a session where its task comes from, and what else to read. */
export function origin({ path, neighbours }: ListFile, id: string): string {
  const own = `This is task ${id} of the plan in ${path}. Do only this task, and leave that file as it is.`;
  if (neighbours.length === 0) return own;
  return `${own} Read what you need of the spec's other files first: ${listed(neighbours, 30)}.`;
}
