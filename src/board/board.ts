import { explain, Problem } from '../common/problem';
import { findCycles, type GraphNode } from '../workflow/graph';
import { quote } from '../workflow/spelling';
import {
  compareIds,
  idInName,
  isManual,
  landedBy,
  listIds,
  numberOf,
  type BoardProblem,
  type BoardSnapshot,
  type BoardTask,
  type StoredTask,
  type TaskFields,
  type TaskId,
} from './task';
import { OWN_FORM, type TaskForm } from './task-text';

export interface BrokenFile {
  file: string;
  cause: string;
}

/** What has to happen to one file. */
export type FileChange =
  | { kind: 'create'; task: StoredTask }
  | { kind: 'edit'; file: string; fields: Partial<TaskFields> }
  | { kind: 'remove'; task: StoredTask };

/** What only a change needs to know of the board's folder. */
export interface BoardFolder {
  /** The highest number that was ever an id. */
  lastId(): number;
  form(): TaskForm;
}

const NEW_FOLDER: BoardFolder = { lastId: () => 0, form: () => OWN_FORM };
const REPORTED_CYCLES = 10;

/** A board in memory at the time `now`. It answers questions and collects changes; it does no I/O. */
export class Board {
  readonly changes: FileChange[] = [];
  readonly #tasks = new Map<string, StoredTask>();
  readonly #broken: BrokenFile[];
  readonly #edits = new Map<string, Partial<TaskFields>>();
  readonly #removed: StoredTask[] = [];
  /** For each task, those that name it under `blocks`. */
  #blockedFrom: Map<string, TaskId[]> | undefined;
  #highestNumber: number | undefined;
  #takenIds: Set<string> | undefined;

  constructor(
    tasks: readonly StoredTask[],
    broken: readonly BrokenFile[],
    readonly now: number,
    readonly folder = NEW_FOLDER,
  ) {
    this.#broken = [...broken];
    for (const task of tasks) this.#addStored(task);
  }

  get fileCount(): number {
    return this.#tasks.size + this.#broken.length;
  }

  /** In no particular order. */
  all(): StoredTask[] {
    return [...this.#tasks.values()];
  }

  find(id: TaskId): StoredTask | undefined {
    return this.#tasks.get(String(id));
  }

  get(id: TaskId): StoredTask {
    const task = this.find(id);
    if (task) return task;
    const broken = this.#broken.find(({ file }) => idInName(file) === String(id));
    if (broken) throw brokenFile(broken);
    throw new Problem(
      'no-task',
      `The board has no task ${id}.`,
      'List the tasks to see their ids.',
    );
  }

  /** With the edges that other tasks store under `blocks`. */
  blockersOf(task: StoredTask): TaskId[] {
    const others = (this.#blockedFrom ??= reverseBlocks(this.all())).get(String(task.id));
    const ids = others ? [...task.blockedBy, ...others] : task.blockedBy;
    return ids.length < 2 ? ids : [...new Map(ids.map((id) => [String(id), id])).values()];
  }

  openBlockersOf(task: StoredTask): TaskId[] {
    return this.blockersOf(task).filter((id) => this.find(id)?.status !== 'completed');
  }

  /** Whether it has a claim that has not ended. */
  isHeld({ status, leaseExpiresAt }: StoredTask): boolean {
    if (status !== 'in_progress') return false;
    return leaseExpiresAt === null || Date.parse(leaseExpiresAt) > this.now;
  }

  isReady(task: StoredTask): boolean {
    if (task.status === 'completed' || task.proposed || this.isHeld(task)) return false;
    return this.openBlockersOf(task).length === 0;
  }

  /** The tasks that wait for this one directly, in order of id. */
  dependentsOf(id: TaskId): StoredTask[] {
    return this.all()
      .filter((task) => this.blockersOf(task).some((blocker) => String(blocker) === String(id)))
      .sort((a, b) => compareIds(a.id, b.id));
  }

  graph(): GraphNode[] {
    return this.all().map((task) => ({
      id: String(task.id),
      dependencies: this.blockersOf(task).map(String),
    }));
  }

  /** The highest number in any id, file name or blocker, including those of removed tasks. */
  highestNumber(): number {
    return (this.#highestNumber ??= this.#names().reduce<number>(
      (highest, id) => Math.max(highest, numberOf(id) ?? 0),
      0,
    ));
  }

  /** Whether a new task with this id could be taken for another, also where letter case is ignored. */
  isTaken(id: TaskId): boolean {
    this.#takenIds ??= new Set(this.#names().map(lowerCase));
    return this.#takenIds.has(lowerCase(id));
  }

  view(id: TaskId): BoardTask {
    const task = this.get(id);
    const held = this.isHeld(task);
    const expired = task.status === 'in_progress' && !held;
    return {
      id: task.id,
      subject: task.subject,
      description: task.description,
      status: expired ? 'pending' : task.status,
      owner: expired ? null : task.owner,
      blockedBy: this.blockersOf(task),
      openBlockers: this.openBlockersOf(task),
      ready: this.isReady(task),
      leaseExpiresAt: held ? task.leaseExpiresAt : null,
      commit: task.commit,
      landed: landedBy(task) !== null,
      landedBy: landedBy(task),
      runId: expired ? null : task.runId,
      reopened: task.reopened,
      manual: isManual(task.plait),
      proposed: task.proposed,
      createdBy: task.createdBy,
      importedFrom: task.importedFrom,
      plait: task.plait,
      file: task.file,
    };
  }

  snapshot(): BoardSnapshot {
    const tasks = this.all()
      .sort((a, b) => compareIds(a.id, b.id))
      .map(({ id }) => this.view(id));
    const open = tasks.filter(({ status }) => status !== 'completed');
    const problems = [
      ...this.#broken.map((broken): BoardProblem => ({
        code: 'broken-file',
        file: broken.file,
        message: explain(brokenFile(broken)),
      })),
      ...open.flatMap((task) => this.#missingBlockers(task)),
      ...this.#cycles(open),
      ...open.flatMap(({ id }) => ignoredSettings(this.get(id))),
    ];
    return { tasks, problems };
  }

  add(task: StoredTask): void {
    this.#tasks.set(String(task.id), task);
    this.#highestNumber = Math.max(this.highestNumber(), numberOf(task.id) ?? 0);
    this.#takenIds?.add(lowerCase(task.id));
    // There is no file to edit yet, so later edits go into its first text.
    const own = { ...task };
    this.#edits.set(task.file, own);
    this.changes.push({ kind: 'create', task: own });
  }

  /** Edits of one task become one write, so that they happen together or not at all. */
  edit(id: TaskId, fields: Partial<TaskFields>): void {
    const task = this.get(id);
    this.#tasks.set(String(id), { ...task, ...fields });
    if (fields.blocks) this.#blockedFrom = undefined;
    const earlier = this.#edits.get(task.file);
    if (earlier) return void Object.assign(earlier, fields);
    const own = { ...fields };
    this.#edits.set(task.file, own);
    this.changes.push({ kind: 'edit', file: task.file, fields: own });
  }

  remove(id: TaskId): void {
    const task = this.get(id);
    this.changes.push({ kind: 'remove', task });
    this.#removed.push(task);
    this.#tasks.delete(String(id));
    this.#blockedFrom = undefined;
  }

  #names(): TaskId[] {
    const tasks = [...this.all(), ...this.#removed];
    return [
      ...tasks.flatMap((task) => [task.id, idInName(task.file), task.blockedBy, task.blocks]),
      ...this.#broken.map(({ file }) => idInName(file)),
    ].flat();
  }

  /** Of two files with one id, the one that is named after it is the task. */
  #addStored(task: StoredTask): void {
    const key = String(task.id);
    const other = this.#tasks.get(key);
    if (!other) return void this.#tasks.set(key, task);
    const wins = idInName(task.file) === key && idInName(other.file) !== key;
    const [kept, dropped] = wins ? [task, other] : [other, task];
    this.#tasks.set(key, kept);
    this.#broken.push({ file: dropped.file, cause: `${kept.file} has the same id, ${key}` });
  }

  #missingBlockers({ id, file, openBlockers }: BoardTask): BoardProblem[] {
    const missing = openBlockers.filter((blocker) => !this.find(blocker));
    if (missing.length === 0) return [];
    const message =
      `Task ${id} has blockers that are missing or unreadable: ${listIds(missing)}. ` +
      'Restore their files, or change its blockers.';
    return [{ code: 'missing-blocker', file, message }];
  }

  #cycles(open: BoardTask[]): BoardProblem[] {
    const nodes = open.map((task) => ({
      id: String(task.id),
      dependencies: task.openBlockers.map(String),
    }));
    return findCycles(nodes, REPORTED_CYCLES).map((path) => ({
      code: 'cycle',
      file: this.get(path[0] ?? '').file,
      message: `These tasks wait for each other: ${listIds(path, ' → ')}. Remove one of the blockers.`,
    }));
  }
}

export function brokenFile({ file, cause }: BrokenFile): Problem {
  return new Problem(
    'broken-file',
    `${file} is not a usable task: ${cause}.`,
    'Correct the file, or remove it.',
  );
}

const lowerCase = (id: TaskId): string => String(id).toLowerCase();

function ignoredSettings({ file, misplaced }: StoredTask): BoardProblem[] {
  if (misplaced.length === 0) return [];
  const message =
    `${file} has settings that Plait ignores at the top of a file: ${misplaced.map(quote).join(', ')}. ` +
    'Move them under "plait".';
  return [{ code: 'ignored-setting', file, message }];
}

function reverseBlocks(tasks: readonly StoredTask[]): Map<string, TaskId[]> {
  const reversed = new Map<string, TaskId[]>();
  for (const { id, blocks } of tasks) {
    for (const blocked of blocks) {
      const known = reversed.get(String(blocked));
      if (known) known.push(id);
      else reversed.set(String(blocked), [id]);
    }
  }
  return reversed;
}
