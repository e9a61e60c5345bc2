import { decide, type Decision } from '../../src/engine/decisions';
import type { Origin, RunEvent } from '../../src/engine/events';
import { evolve, suppose } from '../../src/engine/evolve';
import { forecast } from '../../src/engine/forecast';
import { conclude, type Outcome } from '../../src/engine/outcomes';
import { joinInputs, outlookOf } from '../../src/engine/outlook';
import { checksOf, type Plan, type TaskPlan } from '../../src/engine/plan';
import type { Rejection } from '../../src/engine/records';
import { replan } from '../../src/engine/replan';
import { statusOf } from '../../src/engine/report';
import { createRun, taskOf } from '../../src/engine/run';
import { advance } from '../../src/engine/schedule';
import { INTEGRATION } from '../../src/workflow/model';

export const ORIGIN: Origin = {
  workflow: 'flow',
  runNumber: 1,
  executionMode: 'isolated-branches',
  base: { commit: 'base', tree: 'base', branch: 'main' },
  startedAt: 0,
};

export function agentTask(id: string, dependencies: string[] = [], more = {}): TaskPlan {
  const choice = { agent: 'claude', mode: null, model: null, effort: null } as const;
  return {
    id,
    title: id,
    dependencies,
    fingerprint: id,
    branch: id,
    hasEnv: false,
    outputs: [],
    check: [],
    fixAttempts: 2,
    review: false,
    allowEmpty: false,
    work: { kind: 'agent', prompt: id, choice },
    resolver: choice,
    timeoutMs: null,
    ...more,
  };
}

function planOf(tasks: TaskPlan[], maxConcurrency: number | null = null): Plan {
  const ids = tasks.map(({ id }) => id);
  const integration = agentTask(INTEGRATION, ids, { work: { kind: 'merge' }, allowEmpty: true });
  return {
    settings: { file: 'flow.yaml', maxConcurrency, setup: null, copy: [], keep: [] },
    tasks: [...tasks, integration],
  };
}

/** Drives the engine by hand. Plait's own steps succeed at once; a test ends the agents' turns. */
export class EngineRig {
  readonly run = createRun(ORIGIN);
  readonly history: RunEvent[][] = [];
  readonly world = { now: 0, limits: new Map() };
  /** What the next verification of each task finds. */
  readonly rejections = new Map<string, Rejection>();
  readonly #made = new Map<string, string>();
  #commits = 0;

  constructor(tasks: TaskPlan[], maxConcurrency: number | null = null) {
    this.order(tasks, maxConcurrency);
  }

  order(tasks: TaskPlan[], maxConcurrency: number | null = null) {
    const plan = planOf(tasks, maxConcurrency);
    const events = replan(this.run, { plan, targets: null, underWay: false });
    const fates = forecast(this.run, suppose(this.run, events));
    this.apply(events);
    return Object.fromEntries(fates.map((fate) => [fate.id, fate]));
  }

  decide(id: string, decision: Decision) {
    this.apply(decide(this.run, id, decision));
  }

  end(id: string, outcome: Outcome) {
    this.apply(conclude(this.run, id, outcome, this.world.now));
  }

  /** The agent ends its turn, leaving this tree. */
  finish(id: string, tree = `tree of ${id}`) {
    this.#made.set(id, tree);
    this.end(id, { kind: 'finished' });
  }

  apply(first: RunEvent[]) {
    for (let events = first; ;) {
      for (const event of events) evolve(this.run, event, this.world.now);
      if (events.length > 0) this.history.push(events);
      events = advance(this.run, this.world);
      if (events.length === 0) events = this.#takeOwnStep();
      if (events.length === 0) return;
    }
  }

  status() {
    return statusOf(this.run, this.world);
  }

  task(id: string) {
    return this.status().tasks.find((task) => task.id === id)!;
  }

  progress(id: string) {
    return taskOf(this.run, id).attempt?.progress;
  }

  #takeOwnStep() {
    for (const [id, { activity }] of this.run.tasks) {
      const outcome = activity.kind === 'busy' && this.#outcomeOf(id, activity.step);
      if (outcome) return conclude(this.run, id, outcome, this.world.now);
    }
    return [];
  }

  #outcomeOf(id: string, step: string): Outcome | null {
    const { inputs, baseline } = outlookOf(this.run, id);
    const { plan } = taskOf(this.run, id);
    const commit = `commit ${++this.#commits}`;
    const result = () => ({
      commit,
      tree: this.#made.get(id) ?? baseline!.tree,
      baseline: baseline!.commit,
    });
    switch (step) {
      case 'join': {
        const tree = inputs!.map((input) => input.tree).join(' + ');
        const names = joinInputs(this.run, id, inputs!);
        return { kind: 'joined', inputs: names, baseline: { commit, tree } };
      }
      case 'collect':
        return { kind: 'collected', result: result(), edit: null };
      case 'recommit':
        return { kind: 'recommitted', result: result() };
      case 'verify':
        return {
          kind: 'verified',
          checks: checksOf(plan),
          rejection: this.rejections.get(id) ?? null,
        };
      case 'discard':
        return { kind: 'discarded', attempt: true, conflicts: [] };
      default:
        return null;
    }
  }
}
