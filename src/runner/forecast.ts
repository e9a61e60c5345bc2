// Which tasks would conflict, if what they have so far were joined now.
import { assess } from '../engine/assess';
import { candidatesOf, specsOf, taskOf, type Run, type Task } from '../engine/model';
import { helperCommit } from '../git/commits';
import { conflictsOfPairs } from '../git/merge-tree';
import type { Repository } from '../git/repository';
import { foldersOf, isAbsent, treeChanges, type TreeChange } from '../git/trees';
import { publicIdOf } from '../plan/spec';
import { downstreamOf, upstreamOf } from '../workflow/graph';

/** What a task, or a candidate, has so far. */
interface Side {
  id: string;
  task: string;
  baseline: string;
  tree: string;
  changes: Map<string, TreeChange>;
  folders: Set<string>;
  commit?: Promise<string>;
}

interface PairConflict {
  /** The ids of the tasks or candidates. */
  between: [string, string];
  files: string[];
}

export interface Findings {
  changedFiles: Map<string, number>;
  conflicts: PairConflict[];
}

/** What git adds to the name of a file that is in a folder's way. */
const MOVED_FOR_A_FOLDER = /~[0-9a-f]{40,}$/;

/** It remembers its last round, so that git is asked only about what has changed. */
export class Forecaster {
  readonly #repository: Repository;
  #sides = new Map<string, Side>();
  #trials = new Map<string, string[]>();

  constructor(repository: Repository) {
    this.#repository = repository;
  }

  /** `trees` has the files of each task that is at work. The others count with their results. */
  async look(run: Run, trees: ReadonlyMap<string, string>): Promise<Findings> {
    const sides = new Map<string, Side>();
    const sideOf = async (task: Task): Promise<Side | null> => {
      const side =
        sides.get(task.spec.id) ?? (await this.#read(run, task, trees.get(task.spec.id)));
      if (side) sides.set(side.id, side);
      return side;
    };
    const pairs = new Map<string, [Side, Side]>();
    for (const id of trees.keys()) {
      const own = await sideOf(taskOf(run, id));
      if (!own?.changes.size) continue;
      for (const task of joinedWith(run, own.task)) {
        const other = await sideOf(task);
        if (!other || sharedChanges(own, other).length === 0) continue;
        const pair: [Side, Side] = own.id < other.id ? [own, other] : [other, own];
        pairs.set(JSON.stringify(pair.map((side) => side.id)), pair);
      }
    }
    this.#sides = sides;
    const counts = [...trees.keys()].map((id) => [id, sides.get(id)?.changes.size ?? 0] as const);
    return { changedFiles: new Map(counts), conflicts: await this.#merge([...pairs.values()]) };
  }

  async #read(run: Run, { spec }: Task, live: string | undefined): Promise<Side | null> {
    const { current, baseline } = assess(run, spec.id);
    const tree = live ?? current?.phase.result?.tree;
    if (!current || !baseline || tree === undefined) return null;
    const known = this.#sides.get(spec.id);
    if (known?.tree === tree && known.baseline === baseline.commit) return known;
    const list = await treeChanges(this.#repository.checkout, baseline.tree, tree);
    const changes = new Map(list.map((change) => [change.path, change]));
    const folders = foldersOf(changes.keys());
    return {
      id: spec.id,
      task: publicIdOf(spec),
      baseline: baseline.commit,
      tree,
      changes,
      folders,
    };
  }

  async #merge(pairs: [Side, Side][]): Promise<PairConflict[]> {
    const keyed = pairs.map((pair) => ({ pair, key: trialKeyOf(...pair) }));
    const due = keyed.filter(({ key }) => !this.#trials.has(key));
    const commits: [string, string][] = [];
    for (const { pair } of due)
      commits.push([await this.#commit(pair[0]), await this.#commit(pair[1])]);
    const found = due[0]
      ? await conflictsOfPairs(this.#repository, commits, due[0].pair[0].tree)
      : [];
    for (const [at, { key }] of due.entries()) this.#trials.set(key, found[at] ?? []);
    this.#trials = new Map(keyed.map(({ key }) => [key, this.#trials.get(key) ?? []]));
    return keyed.flatMap(({ pair: [a, b], key }) => {
      // Their baselines may conflict too, which is neither's doing.
      const files = (this.#trials.get(key) ?? [])
        .map((path) => path.replace(MOVED_FOR_A_FOLDER, ''))
        .filter((path) => a.changes.has(path) || b.changes.has(path));
      return files.length > 0 ? { between: [a.id, b.id], files } : [];
    });
  }

  #commit(side: Side): Promise<string> {
    const commit = { tree: side.tree, parents: [side.baseline], message: 'Work so far' };
    return (side.commit ??= helperCommit(this.#repository, commit));
  }
}

/** The tasks and candidates whose results will meet this task's in a merge. */
function joinedWith(run: Run, id: string): Task[] {
  const specs = specsOf(run);
  const later = downstreamOf(specs, [id]);
  const joins = [...later].filter(
    (each) => taskOf(run, each).spec.work.kind !== 'none' || run.settings.integration,
  );
  const earlier = upstreamOf(specs, [id]);
  return [...upstreamOf(specs, joins)]
    .filter((other) => other !== id && !later.has(other) && !earlier.has(other))
    .map((other) => taskOf(run, other))
    .flatMap((task) => (task.spec.candidates.length > 0 ? candidatesOf(run, task) : task))
    .filter(({ skipped, aside }) => !skipped && !aside);
}

/** The changes of `own` to a path that `other` has changed too, or has made a folder or a file. */
function sharedChanges(own: Side, other: Side): TreeChange[] {
  const meets = ({ path }: TreeChange): boolean =>
    other.changes.has(path) ||
    other.folders.has(path) ||
    [...foldersOf([path])].some((folder) => other.changes.has(folder));
  return [...own.changes.values()].filter(meets);
}

/** A merge comes out the same while the files that both sides changed do, unless one of them was moved. */
function trialKeyOf(a: Side, b: Side): string {
  const shared = [...sharedChanges(a, b), ...sharedChanges(b, a)];
  const trees = shared.some(({ after }) => isAbsent(after)) ? [a.tree, b.tree] : [];
  return JSON.stringify([a.baseline, b.baseline, shared, trees]);
}
