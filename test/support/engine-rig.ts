import { ownerOf, runningStepOf } from '../../src/engine/activity';
import { decide, replan, type Decision } from '../../src/engine/decide';
import { dryRun } from '../../src/engine/dry-run';
import type { RunEvent } from '../../src/engine/events';
import { attemptOf, taskOf } from '../../src/engine/model';
import { conclude, recordFact } from '../../src/engine/outcomes';
import { createRun, reduce, simulate } from '../../src/engine/reduce';
import { schedule } from '../../src/engine/schedule';
import { statusOf } from '../../src/engine/status';
import {
  stepInputOf,
  type AttemptInput,
  type Outcome,
  type StepFact,
} from '../../src/engine/steps';
import { gatesOf } from '../../src/plan/from-workflow';
import { gatesKeyOf, isCheck, type Plan, type RunHeader, type TaskSpec } from '../../src/plan/spec';
import { INTEGRATION, type UpstreamPolicy } from '../../src/workflow/model';

export const HEADER: RunHeader = {
  workflow: 'flow',
  runNumber: 1,
  executionMode: 'isolated-branches',
  base: { commit: 'base', tree: 'base', branch: 'main' },
  startedAt: 0,
};

/** `more` has fields of a spec, and `outputs`, `check`, `review` and `allowEmpty` as in a file. */
export function agentTask(id: string, dependencies: string[] = [], more: object = {}): TaskSpec {
  const agent = { agent: 'claude', mode: null, model: null, effort: null } as const;
  const fields = { outputs: [], check: [], review: false, allowEmpty: false, ...more };
  const { outputs, check, review, allowEmpty, ...rest } = fields;
  return {
    id,
    title: id,
    dependencies,
    inherits: [],
    work: { kind: 'agent', prompt: id, agent },
    workKey: id,
    gates: gatesOf(fields),
    fixAttempts: 2,
    timeoutMs: null,
    resolver: agent,
    executor: { kind: 'worktree' },
    branch: id,
    hasEnv: false,
    statusNote: true,
    onUpstreamChange: 'update',
    fixer: null,
    candidates: [],
    choose: 'review',
    ...rest,
  };
}

export function planOf(tasks: TaskSpec[], maxConcurrency: number | null = null): Plan {
  const ids = tasks.map(({ id }) => id);
  const integration = agentTask(INTEGRATION, ids, { work: { kind: 'none' }, allowEmpty: true });
  const workspace = { setup: null, setupInputs: [], copy: [], keep: [] };
  return {
    settings: {
      file: 'flow.yaml',
      maxConcurrency,
      workspace,
      integration: true,
      checkout: null,
      board: null,
    },
    tasks: [...tasks, integration],
  };
}

/** Drives the engine by hand. Plait's own steps succeed at once; a test ends the agents' turns. */
export class EngineRig {
  readonly run = createRun(HEADER);
  readonly history: RunEvent[][] = [];
  readonly input = { now: 0, limits: new Map() };
  /** How the last check of each task fails. */
  readonly rejections = new Map<string, { message: string; output: string }>();
  /** The tree in each task's workspace. */
  readonly files = new Map<string, string>();
  /** The files in which each task's work conflicts with a new baseline. */
  readonly conflicts = new Map<string, string[]>();
  #commits = 0;

  constructor(tasks: TaskSpec[], maxConcurrency: number | null = null) {
    this.order(tasks, maxConcurrency);
  }

  order(tasks: TaskSpec[], maxConcurrency: number | null = null) {
    const plan = planOf(tasks, maxConcurrency);
    const events = replan(this.run, { plan, targets: null, keepSelection: false });
    const actions = dryRun(this.run, simulate(this.run, events));
    this.apply(events);
    return Object.fromEntries(actions.map((action) => [action.id, action]));
  }

  decide(id: string, decision: Decision, policy?: UpstreamPolicy) {
    this.apply(decide(this.run, id, decision, policy));
  }

  report(id: string, ...facts: StepFact[]) {
    const owner = ownerOf(taskOf(this.run, id));
    for (const fact of facts) this.apply(recordFact(this.run, owner, fact, true));
  }

  end(id: string, outcome: Outcome) {
    this.apply(conclude(this.run, id, outcome, this.input.now));
  }

  /** The agent ends its turn, leaving this tree. */
  finish(id: string, tree = `tree of ${id}`) {
    this.files.set(id, tree);
    this.end(id, { kind: 'finished', blocked: null });
  }

  apply(first: RunEvent[]) {
    for (let events = first; ;) {
      for (const event of events) reduce(this.run, event, this.input.now);
      if (events.length > 0) this.history.push(events);
      events = schedule(this.run, this.input);
      if (events.length === 0) events = this.#takeOwnStep();
      if (events.length === 0) return;
    }
  }

  status() {
    return statusOf(this.run, this.input);
  }

  task(id: string) {
    return this.status().tasks.find((task) => task.id === id)!;
  }

  phase(id: string) {
    return attemptOf(taskOf(this.run, id))?.phase;
  }

  #takeOwnStep() {
    for (const id of this.run.active) {
      const outcome = runningStepOf(taskOf(this.run, id)) && this.#outcomeOf(id);
      if (outcome) return conclude(this.run, id, outcome, this.input.now);
    }
    return [];
  }

  #outcomeOf(id: string): Outcome | null {
    const input = stepInputOf(this.run, id);
    const commit = `commit ${++this.#commits}`;
    if (input.step === 'merge') {
      const tree = input.commits.map((each) => this.#treeOf(each)).join(' + ');
      return { kind: 'merged', inputs: input.inputs, baseline: { commit, tree }, resolutions: [] };
    }
    if (input.step === 'discard') return { kind: 'discarded' };
    if (!('baseline' in input)) return null;

    const { baseline, task } = input;
    const result = { commit, tree: this.files.get(id) ?? baseline.tree, baseline: baseline.commit };
    if (input.step === 'capture')
      return {
        kind: 'captured',
        result,
        edit: null,
        verdicts: [],
        conflicts: this.conflicts.get(id) ?? [],
      };
    if (input.step === 'carry') return this.#carried(input, commit);
    if (input.step === 'recommit') return { kind: 'recommitted', result };
    if (input.step !== 'verify') return null;
    const [checks, rejection] = [task.spec.gates.filter(isCheck), this.rejections.get(id)];
    const verdicts = checks.map((gate) => {
      const failure = gate === checks.at(-1) && rejection;
      const about = { gate, gatesKey: gatesKeyOf(task.spec), tree: result.tree };
      return failure
        ? ({ ...about, outcome: 'fail', detail: failure.message } as const)
        : ({ ...about, outcome: 'pass', detail: '' } as const);
    });
    return { kind: 'verified', verdicts, output: rejection?.output ?? '' };
  }

  #carried({ task, attempt, baseline }: AttemptInput, commit: string): Outcome {
    const { id } = task.spec;
    const work = attempt.phase.result?.tree;
    const tree = `${work} on ${baseline.tree}`;
    if (work) this.files.set(id, tree);
    const result = work ? { commit, tree, baseline: baseline.commit } : null;
    const conflicts = this.conflicts.get(id) ?? [];
    return {
      kind: 'carried',
      baselineTree: baseline.tree,
      work: { from: attempt.baselineTree, to: work ?? attempt.baselineTree },
      result,
      conflicts,
      snapshot: null,
      taken: null,
    };
  }

  #treeOf(commit: string) {
    const results = [...this.run.tasks.values()].map((task) => attemptOf(task)?.phase.result);
    return results.find((result) => result?.commit === commit)?.tree ?? commit;
  }
}
