import type { Rev } from '../common/revisions';
import { addUsage, NO_USAGE } from '../common/usage';
import type { TaskSpec } from '../plan/spec';
import { IDLE } from './activity';
import { unsentRevisionOf, type AgentSession, type Attempt, type Phase } from './attempt';
import type { AttemptChange, OwnerChange, RunEvent, SessionChange, TaskChange } from './events';
import { attemptOf, type MergeState, type Task } from './model';

/** The task's record after one of its events. It knows nothing of the rest of the run. */
export function reduceTask(
  task: Task,
  event: Extract<RunEvent, { task: string }>,
  at: number,
): Task {
  if (!('attempt' in event)) return changeTask(task, event, at);
  if (event.attempt === null) return { ...task, merge: changeOwner(task.merge, event, at) };
  if (event.type === 'attempt-started') {
    const { attempt: id, workKey, baselineTree, agent, takenFrom = null } = event;
    const { base, snapshots, restoring } = task;
    const revisions = snapshots.find(({ ref }) => ref === restoring)?.revisions ?? [];
    const attempt = {
      ...NEW_ATTEMPT,
      id,
      startedAt: at,
      workKey,
      base,
      baselineTree,
      agent,
      takenFrom,
      isTaken: takenFrom !== null,
      revisions,
    };
    return { ...task, attempts: [...task.attempts, attempt] };
  }
  const before = task.attempts[event.attempt - 1];
  if (!before) throw new Error(`${task.spec.id} has no attempt ${event.attempt}.`);
  const attempts = task.attempts.with(event.attempt - 1, changeAttempt(before, event, at));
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
    case 'choice-changed': {
      const { choice } = change;
      return { ...task, choice, lastWinner: choice?.candidate ?? task.lastWinner };
    }
    case 'aside-changed':
      return { ...task, aside: change.aside };
    case 'listed':
      return { ...task, listing: change.listing };
    case 'decided': {
      const { decision, detail } = change;
      return { ...task, decisions: [...task.decisions, { at, decision, detail }] };
    }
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
  at: number,
): Attempt {
  switch (change.type) {
    case 'phase-changed': {
      const { phase } = change;
      if (phase.kind === 'discarded') return { ...attempt, phase, activity: IDLE, workspace: null };
      const captured =
        phase.kind === 'checking' || phase.result?.tree !== attempt.phase.result?.tree;
      const checkpoint = captured ? null : attempt.checkpoint;
      const takenFrom = ['accepted', 'abandoned'].includes(phase.kind) ? attempt.takenFrom : null;
      return { ...attempt, phase, checkpoint, takenFrom, revisions: revisionsIn(attempt, phase) };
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
    case 'verdicts-given': {
      const { verdicts } = change;
      const pastVerdicts = [...attempt.pastVerdicts, ...verdicts.map((it) => ({ ...it, at }))];
      return { ...attempt, verdicts, pastVerdicts };
    }
    case 'activity-changed': {
      const { activity } = change;
      return {
        ...attempt,
        activity,
        ...(activity.kind === 'failed' && { lastFailure: activity.message }),
      };
    }
    case 'check-ran':
      return { ...attempt, checkOutput: change.output };
    case 'workspace-changed': {
      const { workspace } = change;
      if (!workspace) return { ...attempt, workspace };
      return { ...attempt, workspace, lastWorkspace: workspace.ref, takenFrom: null };
    }
    default:
      return changeOwner(attempt, change, at);
  }
}

/** A revision that replaces an unsent one holds that one's text too. */
function revisionsIn({ revisions, phase: before }: Attempt, phase: Phase): readonly string[] {
  const revision = unsentRevisionOf(phase);
  if (!revision) return revisions;
  return [...(unsentRevisionOf(before) ? revisions.slice(0, -1) : revisions), revision.text];
}

function changeOwner<T extends Attempt | MergeState>(owner: T, change: OwnerChange, at: number): T {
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
    case 'session-started': {
      const session = {
        ...NEW_SESSION,
        question: change.question ?? null,
        agent: change.agent ?? null,
        startedAt: at,
      };
      return { ...owner, sessions: [...owner.sessions, session] };
    }
    default: {
      const session = changeSession(
        owner.sessions.at(-1) ?? { ...NEW_SESSION, startedAt: at },
        change,
        at,
      );
      return { ...owner, sessions: [...owner.sessions.slice(0, -1), session] };
    }
  }
}

function changeSession(
  session: AgentSession,
  change: Exclude<SessionChange, { type: 'session-started' }>,
  at: number,
): AgentSession {
  switch (change.type) {
    case 'session-opened': {
      const { id, cwd, record } = change;
      return { ...session, id, cwd, ...(record && { records: [...session.records, record] }) };
    }
    case 'session-progressed':
      return {
        ...session,
        lastMessage: change.lastMessage ?? session.lastMessage,
        usage: addUsage(session.usage, change.usage),
      };
    case 'session-ended':
      return { ...session, end: change.limited ? 'limited' : 'other', endedAt: at };
  }
}

const NEW_SESSION: Omit<AgentSession, 'startedAt'> = {
  agent: null,
  records: [],
  endedAt: null,
  question: null,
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
  pastVerdicts: [],
  lastFailure: null,
  checkOutput: null,
  sessions: [],
  blocked: null,
  warnings: [],
  workspace: null,
  lastWorkspace: null,
  checkpoint: null,
} satisfies Partial<Attempt>;

export function newTask(spec: TaskSpec, base: Rev): Task {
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
    choice: null,
    lastWinner: null,
    aside: null,
    listing: null,
    decisions: [],
    timeline: { spans: [], workedMs: 0 },
  };
}
