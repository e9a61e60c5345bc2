import { totalUsage, usageOf } from '../common/usage';
import type { AttemptHistory, RunHistory, SessionHistory, TaskHistory } from '../protocol/history';
import { allTasksOf, type RunStatus } from '../protocol/status';
import type { AgentSession, Attempt } from './attempt';
import { withAllCandidates, type Run, type Task } from './model';
import { checkStatusOf } from './status';

/** With `only`, just that task, or the items of its `forEach`. */
export function historyOf(run: Run, status: RunStatus, only?: string): RunHistory {
  const states = new Map(allTasksOf(status).map(({ id, state }) => [id, state]));
  const removed = [...run.tasks.keys()].filter((id) => !states.has(id));
  const tasks = [...states.keys(), ...removed].flatMap((id) => {
    const task = run.tasks.get(id);
    if (!task || task.spec.candidateOf) return [];
    if (only !== undefined && id !== only && task.spec.itemOf?.task !== only) return [];
    const history = { id, state: states.get(id) ?? null, ...taskHistoryOf(run, task) };
    return states.has(id) || history.attempts.length + history.sessions.length > 0 ? history : [];
  });
  const { workflow, runNumber, state, startedAt, inputs } = status;
  const workedMs = tasks.reduce((sum, task) => sum + task.workedMs, 0);
  return {
    workflow,
    runNumber,
    state,
    startedAt,
    ...(inputs && { inputs }),
    usage: usageOf(tasks),
    workedMs,
    tasks,
  };
}

function taskHistoryOf(run: Run, task: Task): Omit<TaskHistory, 'id' | 'state'> {
  const all = withAllCandidates(run, task);
  const numberOf = ({ spec }: Task): number | null => spec.candidateOf?.number ?? null;
  const attempts = all.flatMap((each) =>
    // What a task takes from its winner is that candidate's attempt once more.
    each.attempts
      .filter((it) => !it.isTaken || it.sessions.length > 0)
      .map((it) => attemptHistoryOf(it, numberOf(each))),
  );
  const judge = task.spec.work.kind === 'none' ? 'review' : 'judge';
  const sessions = task.merge.sessions.map((it) =>
    sessionHistoryOf(it, it.question === null ? 'resolve' : judge),
  );
  const decisions = all
    .flatMap((each) => each.decisions.map((it) => ({ ...it, candidate: numberOf(each) })))
    .sort((a, b) => a.at - b.at)
    .map((it) => ({ ...it, at: timeOf(it.at) }));
  const spans = all
    .flatMap(({ timeline }) => timeline.spans)
    .filter(({ state }) => state === 'running');
  const workedMs = spans.reduce(
    (sum, { from, to }) => sum + (to === null ? Date.now() : Date.parse(to)) - Date.parse(from),
    0,
  );
  return { attempts, sessions, decisions, usage: usageOf([...attempts, ...sessions]), workedMs };
}

function attemptHistoryOf(attempt: Attempt, candidate: number | null): AttemptHistory {
  const sessions = attempt.sessions.map((it) =>
    sessionHistoryOf(
      { ...it, agent: it.agent ?? attempt.agent },
      it.question === null ? 'work' : 'review',
    ),
  );
  return {
    number: attempt.id,
    candidate,
    startedAt: timeOf(attempt.startedAt),
    outcome: outcomeOf(attempt),
    failure: attempt.lastFailure,
    sessions,
    verdicts: attempt.pastVerdicts.flatMap((verdict) =>
      checkStatusOf(verdict).map((check) => ({
        ...check,
        at: timeOf(verdict.at),
        detail: verdict.detail,
      })),
    ),
    usage: usageOf(sessions),
  };
}

function outcomeOf({ phase: { kind }, activity }: Attempt): AttemptHistory['outcome'] {
  if (kind === 'abandoned' || kind === 'discarded') return 'discarded';
  if (kind === 'rejected' || activity.kind === 'failed') return 'failed';
  return kind === 'review' || kind === 'accepted' ? kind : 'unfinished';
}

function sessionHistoryOf(
  { id, cwd, agent, startedAt, endedAt, usage }: AgentSession,
  role: SessionHistory['role'],
): SessionHistory {
  return {
    id,
    started: cwd !== null,
    role,
    agent: agent?.agent ?? null,
    model: agent?.model ?? null,
    startedAt: timeOf(startedAt),
    endedAt: endedAt === null ? null : timeOf(endedAt),
    usage: totalUsage([usage]),
  };
}

function timeOf(ms: number): string {
  return new Date(ms).toISOString();
}
