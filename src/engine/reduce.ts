import type { Rev } from '../common/revisions';
import { addUsage, NO_USAGE } from '../common/usage';
import type { RunHeader, TaskSpec } from '../plan/spec';
import { chainLengths, topologicalOrder, upstreamOf } from '../workflow/graph';
import type { AttemptChange, OwnerChange, RunEvent, SessionChange, TaskChange } from './events';
import {
  activityOf,
  attemptOf,
  IDLE,
  specsOf,
  taskOf,
  unsentRevisionOf,
  type AgentSession,
  type Attempt,
  type MergeState,
  type Phase,
  type Run,
  type Task,
} from './model';
import { withTimeline } from './timeline';

export function createRun(header: RunHeader): Run {
  const workspace = { setup: null, setupInputs: [], copy: [], keep: [] };
  return {
    header,
    revision: 0,
    changedTasks: [],
    settings: {
      file: '',
      maxConcurrency: null,
      workspace,
      integration: true,
      checkout: null,
      board: null,
    },
    order: { file: [], dependenciesFirst: [], longestChainFirst: [] },
    tasks: new Map(),
    active: new Set(),
    targets: null,
    selection: null,
    hold: null,
    merges: new Map(),
    conflicts: new Map(),
    resolutions: new Map(),
    base: header.base,
    baseBranch: header.base.branch,
    closed: null,
    landing: null,
    taskLandings: [],
  };
}

/** Applies one event that happened at the time `at`. */
export function reduce(run: Run, event: RunEvent, at: number): void {
  run.revision++;
  if ('task' in event) {
    update(run, reduceTask(taskOf(run, event.task), event, at), at);
    return;
  }
  switch (event.type) {
    case 'planned':
      run.settings = event.settings;
      for (const spec of event.changed) {
        run.tasks.set(spec.id, {
          ...(run.tasks.get(spec.id) ?? newTask(spec, baseFor(run, spec))),
          spec,
        });
      }
      arrange(run, event.order);
      select(run, run.targets);
      break;
    case 'selected':
      select(run, event.targets);
      break;
    case 'held':
      run.hold = event.hold;
      break;
    case 'merged':
      run.merges.set(event.key, { merged: event.merge, resolutions: event.resolutions });
      break;
    case 'resolution-dropped':
      run.resolutions.delete(event.key);
      for (const [key, { resolutions }] of run.merges) {
        if (resolutions.includes(event.key)) run.merges.delete(key);
      }
      break;
    case 'base-advanced':
      run.base = event.base;
      for (const task of run.tasks.values())
        update(run, { ...task, base: baseFor(run, task.spec) }, at);
      break;
    case 'base-branch-changed':
      run.baseBranch = event.branch;
      break;
    case 'landed':
      run.closed = 'landed';
      run.landing = event.landing ?? null;
      break;
    case 'discarded':
      run.closed = 'discarded';
      break;
    case 'tasks-landed':
      run.taskLandings = [...run.taskLandings, event.landed];
      break;
    case 'task-landing-undone':
      run.taskLandings = run.taskLandings.toSpliced(event.index, 1);
      break;
    case 'landing-undone':
      run.closed = null;
      run.landing = null;
      break;
    default:
      reduceConflict(run, event, at);
  }
}

/** The run as it would be after these events. */
export function simulate(run: Run, events: readonly RunEvent[]): Run {
  const copy = {
    ...run,
    changedTasks: [...run.changedTasks],
    tasks: new Map(run.tasks),
    active: new Set(run.active),
    merges: new Map(run.merges),
    conflicts: new Map(run.conflicts),
    resolutions: new Map(run.resolutions),
  };
  for (const event of events) reduce(copy, event, run.header.startedAt);
  return copy;
}

type ConflictEvent = Extract<RunEvent, { type: `conflict-${string}` }>;

function reduceConflict(run: Run, event: ConflictEvent, at: number): void {
  const key = event.type === 'conflict-opened' ? event.conflict.key : event.key;
  const before = run.conflicts.get(key);
  if (event.type === 'conflict-opened') {
    const untouched = { workspace: null, session: null, handedOver: null, abandoned: false };
    run.conflicts.set(key, { ...event.conflict, ...untouched, owner: event.owner });
  } else if (event.type === 'conflict-closed') {
    run.conflicts.delete(key);
    if (before && event.resolvedTree !== null) {
      const { left, right, files } = before;
      run.resolutions.set(key, { key, left, right, files, tree: event.resolvedTree });
    }
  } else if (before) {
    const { type, ...change } = event;
    run.conflicts.set(key, { ...before, ...change });
  }
  // Waiting for a person is on the owner's timeline.
  const owner = (run.conflicts.get(key) ?? before)?.owner;
  if (owner !== undefined) update(run, taskOf(run, owner), at);
}

function reduceTask(task: Task, event: Extract<RunEvent, { task: string }>, at: number): Task {
  if (!('attempt' in event)) return changeTask(task, event, at);
  if (event.attempt === null) return { ...task, merge: changeOwner(task.merge, event) };
  if (event.type === 'attempt-started') {
    const { attempt: id, workKey, baselineTree, agent } = event;
    const { base, snapshots, restoring } = task;
    const revisions = snapshots.find(({ ref }) => ref === restoring)?.revisions ?? [];
    const attempt = { ...NEW_ATTEMPT, id, workKey, base, baselineTree, agent, revisions };
    return { ...task, attempts: [...task.attempts, attempt] };
  }
  const before = task.attempts[event.attempt - 1];
  if (!before) throw new Error(`${task.spec.id} has no attempt ${event.attempt}.`);
  const attempts = task.attempts.with(event.attempt - 1, changeAttempt(before, event));
  const discarded = event.type === 'phase-changed' && event.phase.kind === 'discarded';
  const timeline = discarded ? { ...task.timeline, workedMs: 0 } : task.timeline;
  return { ...task, attempts, timeline };
}

function changeTask(task: Task, change: TaskChange, at: number): Task {
  const { merge } = task;
  switch (change.type) {
    case 'input-added':
      return { ...task, merge: { ...merge, extraInputs: [...merge.extraInputs, change.input] } };
    case 'inputs-dropped': {
      const extraInputs = merge.extraInputs.slice(0, change.keep);
      return { ...task, merge: { ...merge, extraInputs, last: null } };
    }
    case 'baseline-merged':
      return { ...task, merge: { ...merge, last: change.outcome } };
    case 'skip-changed':
      return { ...task, skipped: change.skipped };
    case 'base-changed': {
      const [{ base }, attempt] = [change, attemptOf(task)];
      const attempts = attempt ? task.attempts.with(-1, { ...attempt, base }) : task.attempts;
      return { ...task, base, attempts };
    }
    case 'note-changed':
      return { ...task, note: change.note };
    case 'policy-overridden':
      return { ...task, policyOverride: change.policy };
    case 'restoring-changed':
      return { ...task, restoring: change.snapshot };
    case 'published':
      return { ...task, publications: [...task.publications, change.publication] };
    case 'branch-moved':
      return { ...task, branchTip: { branch: change.branch, commit: change.commit } };
    case 'snapshot-saved': {
      const [{ ref }, attempt] = [change, attemptOf(task)];
      const others = task.snapshots.filter((snapshot) => snapshot.ref !== ref);
      // One that is only used again keeps its reason and its time.
      const earlier = change.reason ? undefined : task.snapshots.find((it) => it.ref === ref);
      const { reason = null, savedAt } = earlier ?? { reason: change.reason, savedAt: at };
      const { baselineTree = null, revisions = [] } = attempt ?? {};
      const snapshots = [...others, { ref, baselineTree, revisions, reason, savedAt }];
      if (!change.isCheckpoint || !attempt) return { ...task, snapshots };
      const attempts = task.attempts.with(-1, { ...attempt, checkpoint: ref });
      return { ...task, snapshots, attempts };
    }
  }
}

function changeAttempt(
  attempt: Attempt,
  change: Exclude<AttemptChange, { type: 'attempt-started' }> | OwnerChange,
): Attempt {
  switch (change.type) {
    case 'phase-changed': {
      const { phase } = change;
      if (phase.kind === 'discarded') return { ...attempt, phase, activity: IDLE, workspace: null };
      const captured =
        phase.kind === 'checking' || phase.result?.tree !== attempt.phase.result?.tree;
      const checkpoint = captured ? null : attempt.checkpoint;
      return { ...attempt, phase, checkpoint, revisions: revisionsIn(attempt, phase) };
    }
    case 'baseline-changed':
      return { ...attempt, baselineTree: change.baselineTree };
    case 'carried': {
      const { baselineTree, agent } = change;
      return { ...attempt, baselineTree, agent, checkpoint: null };
    }
    case 'update-changed':
      return { ...attempt, update: change.update };
    case 'conflicts-changed':
      return { ...attempt, conflicts: change.files };
    case 'blocked-changed':
      return { ...attempt, blocked: change.blocked };
    case 'fixes-changed':
      return { ...attempt, fixesLeft: change.fixesLeft };
    case 'verdicts-given':
      return { ...attempt, verdicts: change.verdicts };
    case 'check-ran':
      return { ...attempt, checkOutput: change.output };
    case 'workspace-changed': {
      const { workspace } = change;
      return { ...attempt, workspace, lastWorkspace: workspace?.ref ?? attempt.lastWorkspace };
    }
    default:
      return changeOwner(attempt, change);
  }
}

/** A revision that replaces an unsent one holds that one's text too. */
function revisionsIn({ revisions, phase: before }: Attempt, phase: Phase): readonly string[] {
  const revision = unsentRevisionOf(phase);
  if (!revision) return revisions;
  return [...(unsentRevisionOf(before) ? revisions.slice(0, -1) : revisions), revision.text];
}

function changeOwner<T extends Attempt | MergeState>(owner: T, change: OwnerChange): T {
  switch (change.type) {
    case 'activity-changed':
      return { ...owner, activity: change.activity };
    case 'stage-changed': {
      const { stage, attention, note } = change;
      return { ...owner, activity: { ...owner.activity, stage, attention, note } };
    }
    case 'warned':
      return { ...owner, warnings: [...owner.warnings, change.warning] };
    case 'warnings-withdrawn':
      return { ...owner, warnings: owner.warnings.filter(({ code }) => code !== change.code) };
    case 'session-started':
      return { ...owner, sessions: [...owner.sessions, NEW_SESSION] };
    default: {
      const session = changeSession(owner.sessions.at(-1) ?? NEW_SESSION, change);
      return { ...owner, sessions: [...owner.sessions.slice(0, -1), session] };
    }
  }
}

function changeSession(
  session: AgentSession,
  change: Exclude<SessionChange, { type: 'session-started' }>,
): AgentSession {
  switch (change.type) {
    case 'session-opened':
      return { ...session, id: change.id, cwd: change.cwd };
    case 'session-progressed':
      return {
        ...session,
        lastMessage: change.lastMessage ?? session.lastMessage,
        usage: addUsage(session.usage, change.usage),
      };
    case 'session-ended':
      return { ...session, end: change.limited ? 'limited' : 'other' };
  }
}

const NEW_SESSION: AgentSession = {
  id: null,
  cwd: null,
  usage: NO_USAGE,
  lastMessage: null,
  end: null,
};

const NEW_ATTEMPT = {
  phase: { kind: 'working', result: null, followUp: null },
  activity: IDLE,
  update: null,
  conflicts: [],
  fixesLeft: 0,
  verdicts: [],
  checkOutput: null,
  sessions: [],
  blocked: null,
  warnings: [],
  workspace: null,
  lastWorkspace: null,
  checkpoint: null,
} satisfies Partial<Attempt>;

/** A task with no work takes in newer commits as an input to its merge, after all that it has. */
function baseFor(run: Run, { work }: TaskSpec): Rev {
  return work.kind === 'none' ? run.header.base : run.base;
}

function newTask(spec: TaskSpec, base: Rev): Task {
  return {
    spec,
    skipped: false,
    base,
    note: null,
    policyOverride: null,
    merge: { extraInputs: [], last: null, sessions: [], warnings: [], activity: IDLE },
    attempts: [],
    branchTip: null,
    snapshots: [],
    publications: [],
    restoring: null,
    timeline: { spans: [], workedMs: 0 },
  };
}

function update(run: Run, task: Task, at: number): void {
  const { id } = task.spec;
  run.tasks.set(id, withTimeline(run, task, at));
  run.changedTasks.push(id);
  const atRest = activityOf(task).kind === 'idle' && attemptOf(task)?.phase.kind !== 'abandoned';
  if (atRest) run.active.delete(id);
  else run.active.add(id);
}

function arrange(run: Run, file: string[]): void {
  const specs = file.map((id) => taskOf(run, id).spec);
  const chains = chainLengths(specs);
  run.order = {
    file,
    dependenciesFirst: topologicalOrder(specs).map(({ id }) => id),
    longestChainFirst: file.toSorted((a, b) => (chains.get(b) ?? 0) - (chains.get(a) ?? 0)),
  };
}

function select(run: Run, targets: string[] | null): void {
  run.targets = targets;
  run.selection = targets && new Set([...targets, ...upstreamOf(specsOf(run), targets)]);
}
