import type { Conflict, Result, Rev, SnapshotReason } from '../common/revisions';
import type { Blocked } from '../common/warning';
import type { Reviewer, TaskSpec, WorkspaceSettings } from '../plan/spec';
import type { AgentName, ItemSource } from '../workflow/model';
import { runningStepOf, type Failure } from './activity';
import { assess, isPlanned, mergeInputsOf, type AttemptProgress } from './assess';
import type { Attempt, Verdict } from './attempt';
import { selectionOf } from './candidates';
import type { AttemptChange, RunEvent, SessionChange, TaskChange, WarningChange } from './events';
import {
  attemptOf,
  conflictOf,
  publicTaskOf,
  resultOf,
  specsOf,
  taskOf,
  winnerOf,
  type MergeInput,
  type OpenConflict,
  type Run,
  type Task,
} from './model';

// What passes between the engine and the code that carries out a step.

/** All that a step knows of its run. It does not change while the step runs. */
export type StepInput = { task: Task; workspace: WorkspaceSettings } & (
  | { step: 'merge'; commits: string[]; inputs: string[] }
  /** `authors` tells which task made each result. */
  | { step: 'resolve'; conflict: OpenConflict; authors: ReadonlyMap<string, TaskSpec> }
  | { step: 'abort-merge'; conflicts: OpenConflict[] }
  | { step: 'judge'; judge: Reviewer; pair: Result[]; question: string; baseline: Rev }
  | { step: 'take'; result: Result }
  | { step: 'list'; source: ItemSource; baseline: Rev }
  | { step: 'discard' | 'set-aside'; attempt: Attempt; reason: SnapshotReason }
  | {
      step: 'work' | 'interactive' | 'capture' | 'verify' | 'recommit' | 'carry';
      attempt: Attempt;
      baseline: Rev;
      /** The tasks whose work its result is: itself, or with no work of its own all that it joins. */
      purposes: TaskSpec[];
      /** The task that has taken this candidate's result onto its own branch. */
      takenBy: Task | null;
    }
);

export type AttemptInput = Extract<StepInput, { purposes: TaskSpec[] }>;

/** What a step reports on its way, such as tokens spent. It holds even if the step is aborted. */
export type StepFact =
  | SessionChange
  | WarningChange
  | Extract<TaskChange, { type: 'branch-moved' | 'snapshot-saved' }>
  | Extract<AttemptChange, { type: 'check-ran' | 'workspace-changed' }>
  | Extract<RunEvent, { type: 'conflict-changed' | 'answered' }>;

/** How a step ended. */
export type Outcome =
  | { kind: 'merged'; inputs: string[]; baseline: Rev; resolutions: string[] }
  | { kind: 'conflicted'; inputs: string[]; conflict: Conflict }
  | { kind: 'resolved'; key: string; tree: string }
  | { kind: 'handed-over'; key: string; why: string }
  | { kind: 'merges-aborted'; keys: string[] }
  | { kind: 'branch-edited'; edit: MergeInput }
  | { kind: 'limited'; agent: AgentName; resumeAt: number | null; message: string }
  /** The answer has been reported. */
  | { kind: 'compared' }
  | { kind: 'taken' }
  | ({ kind: 'listed' } & Listed)
  | { kind: 'set-aside' }
  | Failure
  | AttemptOutcome;

export type AttemptOutcome =
  | { kind: 'finished'; blocked: Blocked | null }
  | ({ kind: 'edits-taken' } & EditedResult)
  | { kind: 'discarded' }
  | { kind: 'work-lost'; message: string }
  /**
   * `edit` is what a person changed in the workspace of a task with no work. `verdicts` are those
   * that cost nothing, on a result that a person accepts. `conflicts` are those of the attempt
   * that still have markers.
   */
  | {
      kind: 'captured';
      result: Result;
      edit: MergeInput | null;
      verdicts: Verdict[];
      conflicts: string[];
    }
  /**
   * `result` is `work` on the new baseline, or null if there was none. `taken` is how far a
   * person's commits on a branch have become part of it.
   */
  | {
      kind: 'carried';
      baselineTree: string;
      work: { from: string; to: string };
      result: Result | null;
      conflicts: string[];
      snapshot: string | null;
      taken: BranchMoved | null;
    }
  | { kind: 'recommitted'; result: Result }
  /** The verdicts end with the first failure, and `output` is that check's. */
  | { kind: 'verified'; verdicts: Verdict[]; output: string };

export interface Listed {
  tree: string;
  items: string[];
  /** Whether the file with the list is all that differs from the tree that was listed before. */
  isOnlyChange: boolean;
}

/** A task's result with what a person has committed on its branch, up to `taken`. */
export interface EditedResult {
  result: Result;
  taken: BranchMoved;
}

type BranchMoved = Extract<RunEvent, { type: 'branch-moved' }>;

/** The input of the step that the task is running. */
export function stepInputOf(run: Run, id: string): StepInput {
  const task = taskOf(run, id);
  const [step, attempt] = [runningStepOf(task), attemptOf(task)];
  const { inputs, baseline, progress } = assess(run, id);
  const conflict = conflictOf(run, task);
  const common = { task, workspace: run.settings.workspace };
  switch (step) {
    case 'merge':
      if (!inputs) break;
      return {
        ...common,
        step,
        commits: inTaskOrder(run, inputs),
        inputs: mergeInputsOf(task, inputs),
      };
    case 'resolve':
      if (!conflict) break;
      return { ...common, step, conflict, authors: authorsOf(run) };
    case 'abort-merge': {
      const own = [...run.conflicts.values()].filter(({ owner }) => owner === id);
      return { ...common, step, conflicts: own.filter(({ abandoned }) => abandoned) };
    }
    case 'judge': {
      const selection = selectionOf(run, task);
      if (selection?.kind !== 'compare' || !baseline) break;
      const pair = selection.pair.flatMap((candidate) => resultOf(candidate) ?? []);
      return {
        ...common,
        step,
        judge: selection.judge,
        pair,
        question: selection.question,
        baseline,
      };
    }
    case 'take': {
      const winner = winnerOf(run, task);
      const result = winner && resultOf(winner);
      if (!result) break;
      return { ...common, step, result };
    }
    case 'list':
      if (!baseline || !task.spec.forEach) break;
      return { ...common, step, source: task.spec.forEach.source, baseline };
    case 'set-aside':
      if (!attempt) break;
      return { ...common, step, attempt, reason: isPlanned(run, id) ? 'not-chosen' : 'removed' };
    case 'discard':
      if (!attempt) break;
      return { ...common, step, attempt, reason: whyDiscarded(task, attempt, progress) };
    default:
      if (!step || !attempt || !baseline) break;
      return {
        ...common,
        step,
        attempt,
        baseline,
        purposes: purposesOf(run, task),
        takenBy: takerOf(run, task),
      };
  }
  // The scheduler aborts a step as soon as what it needs is gone.
  throw new Error(`${id} lacks what the step ${String(step)} needs.`);
}

function takerOf(run: Run, candidate: Task): Task | null {
  const task = publicTaskOf(run, candidate);
  return attemptOf(task)?.takenFrom === candidate.spec.id ? task : null;
}

function purposesOf(run: Run, { spec }: Task): TaskSpec[] {
  return spec.work.kind === 'none' ? joinedTasksOf(run) : [spec];
}

export function joinedTasksOf(run: Run): TaskSpec[] {
  return specsOf(run).filter(
    ({ id, work, forEach }) => work.kind !== 'none' && !forEach && !taskOf(run, id).skipped,
  );
}

/** Sorted by task id, so that neither the order of the file nor of `dependencies` matters. */
function inTaskOrder(run: Run, inputs: readonly Rev[]): string[] {
  const authors = authorsOf(run);
  const authorOf = (commit: string): string => authors.get(commit)?.id ?? '';
  return inputs.map(({ commit }) => commit).sort((a, b) => (authorOf(a) < authorOf(b) ? -1 : 1));
}

/** Which task made each result. */
export function authorsOf(run: Run): Map<string, TaskSpec> {
  const authors = new Map<string, TaskSpec>();
  for (const task of run.tasks.values()) {
    const result = resultOf(task);
    if (result && task.spec.work.kind !== 'none')
      authors.set(result.commit, publicTaskOf(run, task).spec);
  }
  return authors;
}

function whyDiscarded(
  { skipped, restoring }: Task,
  { phase }: Attempt,
  progress: AttemptProgress,
): SnapshotReason {
  if (skipped) return 'skip';
  if (restoring !== null) return 'restore';
  if (progress === 'work-changed') return progress;
  return (phase.kind === 'abandoned' ? phase.why : undefined) ?? 'redo';
}
