import { publicIdOf } from '../plan/spec';
import { taskOf, type Run, type Task } from './model';

interface Rules<Assessment> {
  assess(run: Run, task: Task, upstream: ReadonlyMap<string, Assessment>): Assessment;
  differsDownstream(before: Assessment | undefined, after: Assessment): boolean;
  isUnsettled(assessment: Assessment): boolean;
}

/**
 * The assessments of one plan of a run. After an event it looks only at the tasks that have changed
 * and at those that this affects, so an event costs no more in a large run than in a small one.
 */
export class AssessmentCache<Assessment> {
  readonly order: Run['order'];
  readonly assessments = new Map<string, Assessment>();
  /** Longest chain first. */
  readonly unsettled: MarkedTasks;
  /** Each task, once for each time that it was assessed. */
  readonly log: string[] = [];

  readonly #run: Run;
  readonly #rules: Rules<Assessment>;
  readonly #dependents = new Map<string, string[]>();
  readonly #outdated: MarkedTasks;
  /** A conflict belongs to the run, and closes without a change to those who wait for it. */
  readonly #inConflict = new Set<string>();
  #revision = -1;
  /** How many of the run's `changedTasks` it has seen. */
  #seen: number;

  constructor(run: Run, rules: Rules<Assessment>) {
    this.order = run.order;
    this.unsettled = new MarkedTasks(run.order.longestChainFirst);
    this.#run = run;
    this.#rules = rules;
    this.#outdated = new MarkedTasks(run.order.candidatesFirst);
    this.#seen = run.changedTasks.length;
    for (const id of run.order.candidatesFirst) {
      this.#outdated.set(id, true);
      this.#dependents.set(id, []);
      for (const other of taskOf(run, id).spec.dependencies) this.#dependents.get(other)?.push(id);
    }
  }

  refresh(): void {
    const { revision, changedTasks } = this.#run;
    if (revision === this.#revision) return;
    const changed = [...changedTasks.slice(this.#seen), ...this.#inConflict];
    for (const id of changed) {
      this.#outdated.set(id, true);
      // A former candidate is not assessed, but its task shows its snapshots.
      this.#outdated.set(publicIdOf(taskOf(this.#run, id).spec), true);
    }
    for (const id of this.#outdated) this.#assess(id);
    this.#seen = changedTasks.length;
    this.#revision = revision;
  }

  #assess(id: string): void {
    const task = taskOf(this.#run, id);
    const assessment = this.#rules.assess(this.#run, task, this.assessments);
    if (this.#rules.differsDownstream(this.assessments.get(id), assessment)) {
      for (const dependent of this.#dependents.get(id) ?? []) this.#outdated.set(dependent, true);
    }
    // A task's state is made of those of its candidates, so any change counts.
    if (task.spec.candidateOf) this.#outdated.set(task.spec.candidateOf.task, true);
    this.assessments.set(id, assessment);
    this.log.push(id);
    this.#outdated.set(id, false);
    this.unsettled.set(id, this.#rules.isUnsettled(assessment));
    if (task.merge.last && 'conflict' in task.merge.last) this.#inConflict.add(id);
    else this.#inConflict.delete(id);
  }
}

/** A set of tasks that keeps a fixed order. Going through it is quick, however many others there are. */
class MarkedTasks {
  readonly #ids: readonly string[];
  readonly #positions: ReadonlyMap<string, number>;
  readonly #marks: Uint8Array;

  /** None is marked at first. */
  constructor(order: readonly string[]) {
    this.#ids = order;
    this.#positions = positionsIn(order);
    this.#marks = new Uint8Array(order.length);
  }

  /** A task that is not in the order is never marked. */
  set(id: string, isMarked: boolean): void {
    const position = this.#positions.get(id);
    if (position !== undefined) this.#marks[position] = Number(isMarked);
  }

  /** It also yields those that are marked meanwhile, if they come later in the order. */
  *[Symbol.iterator](): Iterator<string> {
    for (let at = -1; (at = this.#marks.indexOf(1, at + 1)) >= 0;) yield this.#ids[at] ?? '';
  }
}

export function positionsIn(order: readonly string[]): Map<string, number> {
  return new Map(order.map((id, position) => [id, position]));
}
