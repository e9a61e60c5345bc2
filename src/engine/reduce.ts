import type { Rev } from '../common/revisions';
import { addUsage, NO_USAGE } from '../common/usage';
import { candidateSpecsOf, publicIdOf, type RunHeader, type TaskSpec } from '../plan/spec';
import { neededFor } from '../plan/templates';
import { chainLengths, topologicalOrder } from '../workflow/graph';
import { activityOf } from './activity';
import type { RunEvent } from './events';
import { attemptOf, baseOf, specsOf, taskOf, type Run, type Task } from './model';
import { newTask, reduceTask } from './reduce-task';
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
    order: {
      file: [],
      dependenciesFirst: [],
      candidatesFirst: [],
      longestChainFirst: [],
      choosing: [],
      items: new Map(),
      formerCandidates: new Map(),
    },
    tasks: new Map(),
    active: new Set(),
    targets: null,
    selection: null,
    hold: null,
    merges: new Map(),
    conflicts: new Map(),
    resolutions: new Map(),
    answers: new Map(),
    spent: NO_USAGE,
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
  if (event.type === 'session-progressed') run.spent = addUsage(run.spent, event.usage);
  if ('task' in event) {
    update(run, reduceTask(taskOf(run, event.task), event, at), at);
    return;
  }
  switch (event.type) {
    case 'planned':
      run.settings = event.settings;
      for (const spec of event.changed.flatMap((it) => [it, ...candidateSpecsOf(it)])) {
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
    case 'answered':
      run.answers.set(event.question, event.answer);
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
    case 'landings-forgotten':
      run.taskLandings = run.taskLandings.map((it) => ({
        ...it,
        results: it.results.filter(({ task }) => task !== event.of),
      }));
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
    answers: new Map(run.answers),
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

/**
 * A task with no work takes in newer commits as an input to its merge, after all that it has.
 * Candidates share one base with their task, which stays once any of them has begun.
 */
function baseFor(run: Run, spec: TaskSpec): Rev {
  if (spec.work.kind === 'none') return run.header.base;
  const task = run.tasks.get(publicIdOf(spec));
  if (!task || task.spec.candidates.length === 0) return run.base;
  const begun = task.spec.candidates
    .flatMap(({ id }) => run.tasks.get(id) ?? [])
    .find((candidate) => attemptOf(candidate));
  if (begun) return baseOf(begun);
  return run.tasks.has(spec.id) ? run.base : task.base;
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
  const candidates = (id: string): string[] => taskOf(run, id).spec.candidates.map((it) => it.id);
  const dependenciesFirst = topologicalOrder(specs).map(({ id }) => id);
  run.order = {
    file,
    dependenciesFirst,
    candidatesFirst: dependenciesFirst.flatMap((id) => [...candidates(id), id]),
    longestChainFirst: file
      .toSorted((a, b) => (chains.get(b) ?? 0) - (chains.get(a) ?? 0))
      .flatMap((id) => [id, ...candidates(id)]),
    choosing: specs.flatMap(({ id, candidates: { length } }) => (length > 0 ? id : [])),
    items: itemsIn(specs),
    formerCandidates: formerCandidatesIn(run, specs),
  };
}

function itemsIn(specs: TaskSpec[]): Map<string, string[]> {
  const items = new Map<string, string[]>();
  for (const { id, forEach, itemOf } of specs) {
    if (forEach) items.set(id, []);
    if (itemOf) items.get(itemOf.task)?.push(id);
  }
  return items;
}

function formerCandidatesIn(run: Run, specs: TaskSpec[]): Map<string, string[]> {
  const planned = new Set(specs.flatMap((spec) => [spec, ...spec.candidates]).map(({ id }) => id));
  const former = new Map<string, string[]>();
  for (const [id, { spec }] of run.tasks) {
    const task = publicIdOf(spec);
    if (!planned.has(id) && planned.has(task)) former.set(task, [...(former.get(task) ?? []), id]);
  }
  return former;
}

function select(run: Run, targets: string[] | null): void {
  run.targets = targets;
  run.selection = targets && neededFor(specsOf(run), targets);
}
