import * as z from 'zod';
import { reachable } from '../../workflow/graph';
import { checked, id, parseJson, text, title, word } from './json';
import { Notes, paragraphs, requireFewEnough, type ListFile, type TaskList } from './task-list';

const kind = z
  .object(
    {
      _type: word,
      status: word,
      issue_type: word,
      is_template: z.unknown(),
      pinned: z.unknown(),
      id: z.unknown(),
    },
    'must be an object',
  )
  .partial();
const issue = z.object({
  id,
  title,
  status: word,
  issue_type: word,
  description: text,
  design: text,
  acceptance_criteria: text,
  notes: text,
  dependencies: z
    .array(z.object({ depends_on_id: id, type: word }, 'must be an object'), 'must be a list')
    .nullish(),
});
type Issue = z.infer<typeof issue>;

const NOT_WORK = ['merge-request', 'gate', 'molecule', 'message', 'agent', 'role', 'rig'];
const KNOWN_STATUSES = ['', 'open', 'closed', 'deferred'];

const isGroup = ({ issue_type }: Issue): boolean =>
  issue_type === 'epic' || issue_type === 'milestone';

export function isBeadsRow(row: unknown): boolean {
  return (
    typeof row === 'object' && row !== null && ('_type' in row || ('id' in row && 'title' in row))
  );
}

export function readBeads(file: ListFile): TaskList {
  const notes = new Notes();
  const issues = issuesIn(file, notes);
  const graph = new IssueGraph(issues, notes);
  const work = [...issues.values()].filter((it) => !isGroup(it));
  let edges = 0;
  const tasks = work.map((it) => {
    const [status, dependencies] = [it.status ?? '', graph.blockersOf(it)];
    requireFewEnough(file.path, work.length, (edges += dependencies.length));
    const isConditional = status !== 'closed' && targetsOf(it, 'conditional-blocks').length > 0;
    if (isConditional) notes.add('Only for when another task fails, and so made manual', it.id);
    if (status === 'deferred') notes.add('Deferred, and so made manual', it.id);
    if (!KNOWN_STATUSES.includes(status))
      notes.add(`Pending here, though "${status}" there`, it.id);
    const context = graph
      .ancestorsOf(it)
      .map((parent): [string, string] => [
        'It is one part of this larger work',
        paragraphs([parent.title, parent.description ?? null]),
      ]);
    return {
      id: it.id,
      subject: it.title,
      description: paragraphs([
        it.description ?? null,
        ['Design', it.design],
        ['Acceptance criteria', it.acceptance_criteria],
        ['Notes', it.notes],
        ...context,
      ]),
      dependencies,
      completed: status === 'closed',
      manual: isConditional || status === 'deferred',
    };
  });
  return { format: 'beads', tasks, notes: notes.all() };
}

/** The work, and the epics and milestones that group it. */
function issuesIn({ path, text }: ListFile, notes: Notes): Map<string, Issue> {
  const issues = new Map<string, Issue>();
  for (const [index, line] of text.split('\n').entries()) {
    if (line.trim() === '') continue;
    const where = `line ${index + 1} of ${path}`;
    const row = parseJson(line, `Line ${index + 1} of ${path}`);
    const { id, ...signs } = checked(kind, row, where);
    const name = typeof id === 'string' ? id : `line ${index + 1}`;
    if (issues.delete(name))
      notes.add('In the file more than once, of which the last counts', name);
    const other = otherKindOf(signs);
    if (other) {
      notes.add(`Left out, as no work (${other})`, name);
      continue;
    }
    const parsed = checked(issue, row, where);
    if (isGroup(parsed))
      notes.add(
        'Left out, as epics or milestones, whose dependencies pass to their children',
        name,
      );
    issues.set(parsed.id, parsed);
  }
  return issues;
}

function otherKindOf({
  _type,
  status,
  issue_type,
  is_template,
  pinned,
}: z.infer<typeof kind>): string | null {
  if (_type && _type !== 'issue') return _type;
  if (status === 'tombstone') return 'deleted';
  if (status === 'pinned' || pinned) return 'pinned';
  if (is_template) return 'template';
  return issue_type && NOT_WORK.includes(issue_type) ? issue_type : null;
}

function targetsOf({ dependencies }: Issue, type: string): string[] {
  return (dependencies ?? []).flatMap((it) => (it.type === type ? it.depends_on_id : []));
}

class IssueGraph {
  readonly #issues: Map<string, Issue>;
  readonly #notes: Notes;
  readonly #parents = new Map<string, string[]>();
  readonly #children = new Map<string, string[]>();

  constructor(issues: Map<string, Issue>, notes: Notes) {
    this.#issues = issues;
    this.#notes = notes;
    for (const it of issues.values()) {
      const parents = targetsOf(it, 'parent-child');
      this.#parents.set(it.id, parents);
      for (const parent of parents) {
        if (!this.#children.get(parent)?.push(it.id)) this.#children.set(parent, [it.id]);
      }
      for (const { type, depends_on_id } of it.dependencies ?? []) {
        if (['blocks', 'parent-child', 'waits-for', 'conditional-blocks'].includes(type ?? ''))
          continue;
        notes.add(
          `Left out, as "${type ?? ''}" links, which set no order`,
          `${it.id} to ${depends_on_id}`,
        );
      }
    }
  }

  /** Nearest first. */
  ancestorsOf({ id }: Issue): Issue[] {
    return [...reachable(this.#parents, [id])].flatMap(
      (it) => (it !== id && this.#issues.get(it)) || [],
    );
  }

  /** A child waits for what its parents wait for, but not for them, nor for its own family. */
  blockersOf(it: Issue): string[] {
    const ancestors = this.ancestorsOf(it);
    const family = new Set([it, ...ancestors].map(({ id }) => id));
    const blockers = [it, ...ancestors].flatMap((from) => {
      const named = [
        ...targetsOf(from, 'blocks').flatMap((id) =>
          family.has(id) && id !== from.id ? [] : this.#workOf(from, id),
        ),
        ...targetsOf(from, 'waits-for').flatMap((id) =>
          this.#workUnder(id).filter((child) => child !== it.id),
        ),
      ];
      if (from === it || named.length === 0) return named;
      const own = new Set(this.#workUnder(from.id));
      return named.filter((id) => !own.has(id));
    });
    return [...new Set(blockers)];
  }

  /** Waiting for an epic is waiting for its children. A closed one holds nothing up. */
  #workOf(from: Issue, id: string): string[] {
    const target = this.#issues.get(id);
    if (target && !isGroup(target)) return [id];
    const isOver = (child: string): boolean => this.#issues.get(child)?.status === 'closed';
    if (target?.status === 'closed') return this.#workUnder(id).filter(isOver);
    const work = target ? this.#workUnder(id) : [];
    if (work.length === 0)
      this.#notes.add('Left out, as dependencies on what is no task here', `${from.id} on ${id}`);
    return work;
  }

  #workUnder(id: string): string[] {
    return [...reachable(this.#children, [id])].filter((child) => {
      const found = this.#issues.get(child);
      return found !== undefined && !isGroup(found);
    });
  }
}
