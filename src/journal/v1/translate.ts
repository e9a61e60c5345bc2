import { IDLE, type Activity, type Owner } from '../../engine/activity';
import type { Phase, Verdict } from '../../engine/attempt';
import type { AttemptChange, RunEvent } from '../../engine/events';
import { gatesOf } from '../../plan/from-workflow';
import { setupKeyOf, type RunSettings, type TaskSpec } from '../../plan/spec';
import type { JournalEntry } from '../format-2';
import {
  v1Entry,
  type V1Activity,
  type V1Attempt,
  type V1Event,
  type V1Plan,
  type V1Settings,
} from './schema';

/** What format 1 knew of a task, as far as its next event needs that. */
interface V1Task {
  plan: V1Plan;
  attempt: V1Attempt | null;
  /** How many it has had. */
  attempts: number;
  verdicts: Verdict[];
  /** The owner of its latest activity. */
  owner: Owner;
  isIdle: boolean;
  /** The owner of the session that has not ended, if there is one. */
  session: Owner | null;
}

const STEPS = { join: 'merge', converse: 'interactive', collect: 'capture' } as const;

/** Turns the lines of a format 1 journal, in order, into those that format 2 would have had. */
export class V1Translator {
  readonly #tasks = new Map<string, V1Task>();
  readonly #conflicts = new Set<string>();
  /** The key of the conflict that each resolved tree is the resolution of. */
  readonly #resolutions = new Map<string, string[]>();
  #settings = { setup: null as string | null, copy: [] as string[], keep: [] as string[] };
  #isShared = false;

  /** Throws if the line is not of format 1. */
  translate(json: unknown): JournalEntry {
    const { origin, at, events } = v1Entry.parse(json);
    if (origin) this.#isShared = origin.executionMode === 'shared-workspace';
    const translated = events.flatMap((event, i) => this.#event(event, events[i + 1]));
    return { ...(origin && { header: origin }), at, events: translated };
  }

  #event(event: V1Event, next: V1Event | undefined): RunEvent[] {
    if ('task' in event) return this.#taskEvent(event, next);
    switch (event.type) {
      case 'planned':
        for (const plan of event.changed) {
          this.#tasks.set(plan.id, { ...(this.#tasks.get(plan.id) ?? newTask(plan)), plan });
        }
        this.#settings = event.settings;
        return [
          {
            ...event,
            settings: settingsOf(event.settings, this.#isShared),
            changed: event.changed.map((plan) => specOf(plan, this.#isShared)),
          },
        ];
      case 'conflict-changed': {
        const { key, left, right, files, worktree, ...rest } = event.conflict;
        const changed = { type: event.type, key, workspace: worktree, ...rest };
        if (this.#conflicts.has(key)) return [changed];
        this.#conflicts.add(key);
        const conflict = { key, left, right, files };
        return [{ type: 'conflict-opened', conflict, owner: rest.owner }, changed];
      }
      case 'conflict-closed':
        this.#conflicts.delete(event.key);
        if (event.resolvedTree) this.#resolutions.set(event.resolvedTree, [event.key]);
        return [event];
      case 'merged':
        return [{ ...event, resolutions: this.#resolutionsOf(event.merge) }];
      case 'integration-extended':
        return [{ type: 'input-added', task: '@integration', input: event.extra }];
      default:
        return [event];
    }
  }

  #taskEvent(event: Extract<V1Event, { task: string }>, next: V1Event | undefined): RunEvent[] {
    const task = this.#tasks.get(event.task);
    if (!task) throw new Error(`The run has no task ${event.task}.`);
    const onAttempt = (...changes: AttemptChange[]): RunEvent[] =>
      changes.map((change) => ({ ...change, task: event.task, attempt: task.attempts }));
    switch (event.type) {
      case 'activity-changed':
        return changeActivity(task, event.activity);
      case 'attempt-changed':
        return onAttempt(...this.#changeAttempt(task, event.attempt, next));
      case 'attempt-discarded':
        Object.assign(task, { attempt: null, verdicts: [], session: null });
        return onAttempt({ type: 'phase-changed', phase: { kind: 'discarded', result: null } });
      case 'worktree-changed':
        if (!task.attempt || this.#isShared) return [];
        return onAttempt(this.#workspace(task, event.worktree));
      case 'checked':
        return task.attempt ? onAttempt({ type: 'check-ran', output: event.output }) : [];
      case 'joined': {
        const { join } = event;
        const outcome =
          join && 'baseline' in join
            ? { ...join, resolutions: this.#resolutionsOf(join.baseline) }
            : join;
        return [{ type: 'baseline-merged', task: event.task, outcome }];
      }
      case 'snapshot-saved': {
        const { ofWorktree, ...rest } = event;
        return [{ ...rest, isCheckpoint: ofWorktree }];
      }
      case 'session-opened':
      case 'session-progressed':
      case 'session-ended':
        return changeSession(task, event);
      default:
        return [event];
    }
  }

  #changeAttempt(task: V1Task, attempt: V1Attempt, next: V1Event | undefined): AttemptChange[] {
    const { fingerprint, inherited: baselineTree, choice, fixesLeft } = attempt;
    const before = task.attempt;
    const changes: AttemptChange[] = [];
    if (!before) {
      task.attempts++;
      changes.push({ type: 'attempt-started', workKey: fingerprint, baselineTree, agent: choice });
      // Format 1 did not record that a task holds the checkout.
      if (this.#isShared) changes.push(this.#workspace(task, '.'));
    } else if (before.inherited !== baselineTree) {
      changes.push({ type: 'baseline-changed', baselineTree });
    }
    if (before?.fixesLeft !== fixesLeft) changes.push({ type: 'fixes-changed', fixesLeft });
    const verdicts = verdictsOn(task, attempt, next, this.#isShared);
    if (verdicts) changes.push({ type: 'verdicts-given', verdicts });
    Object.assign(task, { attempt, verdicts: verdicts ?? task.verdicts });
    return [...changes, { type: 'phase-changed', phase: phaseOf(attempt) }];
  }

  /** Format 1 did not record them, so they are known only where a merge is just the resolution. */
  #resolutionsOf({ tree }: { tree: string }): string[] {
    return this.#resolutions.get(tree) ?? [];
  }

  #workspace({ plan }: V1Task, ref: string | null): AttemptChange {
    const needsSetup = plan.work.kind !== 'merge' || plan.check.length > 0;
    const setupKey = setupKeyOf({ ...this.#settings, ...(!needsSetup && { setup: null }) });
    return { type: 'workspace-changed', workspace: ref === null ? null : { ref, setupKey } };
  }
}

function newTask(plan: V1Plan): V1Task {
  const owner = { task: plan.id, attempt: null };
  return { plan, attempt: null, attempts: 0, verdicts: [], owner, isIdle: true, session: null };
}

function settingsOf(settings: V1Settings, isShared: boolean): RunSettings {
  const { file, maxConcurrency, board, ...workspace } = settings;
  return {
    file,
    maxConcurrency,
    integration: true,
    workspace: { ...workspace, setupInputs: [] },
    checkout: null,
    board: board ? { ...board, template: specOf(board.template, isShared) } : null,
  };
}

function specOf(plan: V1Plan, isShared: boolean): TaskSpec {
  const { outputs, check, allowEmpty, review, fingerprint, work, inherits = [], ...same } = plan;
  return {
    ...same,
    inherits,
    work: workOf(work),
    workKey: fingerprint,
    gates: gatesOf({ outputs, check, allowEmpty, review }),
    executor: { kind: isShared ? 'checkout' : 'worktree' },
    statusNote: true,
    onUpstreamChange: 'update',
    fixer: null,
    candidates: [],
    choose: 'review',
  };
}

function workOf(work: V1Plan['work']): TaskSpec['work'] {
  if (work.kind === 'agent') return { kind: 'agent', prompt: work.prompt, agent: work.choice };
  return work.kind === 'merge' ? { kind: 'none' } : work;
}

function phaseOf({ progress, abandoned }: V1Attempt): Phase {
  const { result } = progress;
  if (abandoned) return { kind: 'abandoned', result };
  switch (progress.at) {
    case 'unfinished': {
      const told = progress.followUp;
      const followUp = told?.kind === 'repair' ? { ...told, kind: 'fix' as const } : told;
      return { kind: 'working', result, followUp };
    }
    case 'finished': {
      const why = progress.approved ? 'accept' : progress.committed ? 'recheck' : 'work';
      return { kind: 'capturing', result, why };
    }
    case 'review':
      return { kind: 'review', result: progress.result, reason: progress.reason };
    default: {
      const kinds = { produced: 'checking', rejected: 'rejected', accepted: 'accepted' } as const;
      return { kind: kinds[progress.at], result: progress.result };
    }
  }
}

/** The verdicts that this change of an attempt stood for. Null if it was no verification. */
function verdictsOn(
  task: V1Task,
  { progress }: V1Attempt,
  next: V1Event | undefined,
  isShared: boolean,
): Verdict[] | null {
  if (!('checks' in progress)) return null;
  const before = task.attempt?.progress;
  const failure =
    next?.type === 'activity-changed' && next.activity.kind === 'failed' && next.activity;
  const isUnchanged = before?.at === progress.at && before.checks === progress.checks;
  if (isUnchanged && !failure) return null;

  const { tree } = progress.result;
  const [outputs, check] = JSON.parse(progress.checks) as [string[], string[]];
  const gates = gatesOf({ outputs, check, allowEmpty: true, review: false });
  const all = (outcome: Verdict['outcome'], detail = ''): Verdict[] =>
    gates.map((gate) => ({ gate, gatesKey: progress.checks, tree, outcome, detail }));
  if (progress.at === 'rejected') return all('imported', failure ? failure.message : '');
  if (before?.at !== 'finished') return all('pass');

  // A person accepted it, which format 1 recorded as checked whatever the checks had said.
  const [last] = task.verdicts;
  if (last?.outcome === 'imported') return all('overridden', last.detail);
  // A shared workspace gave each result a new id, changed or not.
  if (isShared || last?.tree === tree) return all('pass');
  return all('overridden', 'The check did not run on the accepted files.');
}

function changeActivity(task: V1Task, activity: V1Activity): RunEvent[] {
  const before = task.isIdle ? null : task.owner;
  const changed = (owner: Owner, to: Activity): RunEvent[] => [
    { type: 'activity-changed', ...owner, activity: to },
  ];
  task.isIdle = activity.kind === 'idle';
  if (activity.kind === 'resting')
    return changed(task.owner, { ...activity, kind: 'rate-limited' });
  if (activity.kind !== 'busy') {
    // A killed runner recorded no end of its sessions.
    if (activity.kind === 'stopped' && activity.reason === 'crash') task.session = null;
    return changed(task.owner, activity);
  }

  const { step: old, stage, attention, note = null } = activity;
  const renamed = old === 'join' || old === 'converse' || old === 'collect' ? STEPS[old] : old;
  const step = renamed === 'discard' && !task.attempt?.abandoned ? 'abort-merge' : renamed;
  const ofMerge = step === 'merge' || step === 'resolve' || step === 'abort-merge';
  task.owner = { task: task.plan.id, attempt: ofMerge ? null : task.attempts };
  return [
    ...(before && before.attempt !== task.owner.attempt ? changed(before, IDLE) : []),
    ...changed(task.owner, { kind: 'running', step, stage, attention, note }),
  ];
}

/** Format 1 did not record a session's start. It was before the first word about it. */
function changeSession(
  task: V1Task,
  event: Extract<V1Event, { type: `session-${string}` }>,
): RunEvent[] {
  const ofAttempt = { task: event.task, attempt: task.attempts };
  // An aborted session may still speak while the next step waits for it.
  const owner = event.type === 'session-opened' ? ofAttempt : (task.session ?? task.owner);
  const started: RunEvent[] =
    task.session?.attempt === owner.attempt ? [] : [{ type: 'session-started', ...owner }];
  task.session = event.type === 'session-ended' ? null : owner;
  if (event.type !== 'session-opened') return [...started, { ...event, ...owner }];
  return [...started, { type: event.type, ...owner, id: event.session, cwd: event.cwd }];
}
