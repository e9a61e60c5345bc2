import { shorten, singleSpaced } from '../common/words';
import { messageOf } from './commits';
import type { Repository } from './repository';
import { LANDING_TRAILER, MERGE_TRAILER, TASK_TRAILER, trailerOf } from './trailers';

const MOST_NAMED = 3;
const LONGEST_NAME = 40;
const OTHERS = 'others';

/** What a run calls its commits. */
interface Naming {
  workflow: string;
  baseBranch: string | null;
  /** The task that made a result, where that is known without asking git. */
  authorOf(commit: string): string | undefined;
}

/** Words the messages of a run's merges by the tasks in them. */
export class MergeNames {
  readonly #repository: Repository;
  readonly #naming: Naming;
  readonly #known = new Map<string, string[]>();

  constructor(repository: Repository, naming: Naming) {
    this.#repository = repository;
    this.#naming = naming;
  }

  async ofMerge(left: string, right: string): Promise<string> {
    const [ours, theirs] = [await this.#tasksIn(left), await this.#tasksIn(right)];
    const all = [...new Set([...ours, ...theirs])];
    if (ours.length === 0 || theirs.length === 0) return this.#into(this.#base(), all);
    if (all.length > MOST_NAMED) return this.#into(inWords(theirs), ours, all);
    return withTrailer(`Merge ${inWords(all)}`, all, this.#naming);
  }

  async ofSync(branch: string, onto: string): Promise<string> {
    return this.#into(branch, await this.#tasksIn(onto));
  }

  /** For a merge of a person's commits. */
  async ofEdit(onto: string): Promise<string> {
    return this.#into('edits made by hand', await this.#tasksIn(onto));
  }

  /** Spares asking git about a merge that has just been made. */
  remember(commit: string, message: string): void {
    this.#known.set(commit, tasksNamedIn(message));
  }

  /** What to call one side of a merge. */
  async labelOf(commit: string): Promise<string> {
    return inWords(await this.#tasksIn(commit)) || this.#base();
  }

  #base(): string {
    return this.#naming.baseBranch ?? 'the base';
  }

  #into(what: string, tasks: string[], all = tasks): string {
    const target = inWords(tasks) || singleSpaced(this.#naming.workflow);
    return withTrailer(`Merge ${what} into ${target}`, all, this.#naming);
  }

  async #tasksIn(commit: string): Promise<string[]> {
    const author = this.#naming.authorOf(commit);
    if (author !== undefined) return [shorten(singleSpaced(author), LONGEST_NAME)];
    return this.#known.get(commit) ?? tasksNamedIn(await messageOf(this.#repository, commit));
  }
}

function tasksNamedIn(message: string): string[] {
  // What has landed is part of the base branch.
  if (trailerOf(message, LANDING_TRAILER) !== null) return [];
  const names = trailerOf(message, MERGE_TRAILER) ?? trailerOf(message, TASK_TRAILER);
  return names?.split(', ') ?? [];
}

function firstFew(tasks: string[]): string[] {
  return tasks.length > MOST_NAMED ? [...tasks.slice(0, MOST_NAMED), OTHERS] : tasks;
}

function inWords(tasks: string[]): string {
  const names = firstFew(tasks);
  return [names.slice(0, -1).join(', '), names.at(-1)].filter(Boolean).join(' and ');
}

function withTrailer(subject: string, tasks: string[], { workflow }: Naming): string {
  const names = firstFew(tasks).join(', ') || singleSpaced(workflow);
  return `${subject}\n\n${MERGE_TRAILER}: ${names}\n`;
}
