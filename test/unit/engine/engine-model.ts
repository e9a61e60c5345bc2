import { expect } from 'vitest';
import { isCleanUp, ownerOf, runningStepOf } from '../../../src/engine/activity';
import type { Attempt } from '../../../src/engine/attempt';
import { restoredTo } from '../../../src/engine/candidates';
import { decide, replan, stopRun } from '../../../src/engine/decide';
import type { RunEvent } from '../../../src/engine/events';
import {
  activeTasksOf,
  attemptOf,
  candidatesOf,
  conflictOf,
  taskOf,
} from '../../../src/engine/model';
import { conclude, conflictClosed, recordFact } from '../../../src/engine/outcomes';
import { createRun, reduce } from '../../../src/engine/reduce';
import { isBeingAccepted, schedule } from '../../../src/engine/schedule';
import { statusOf } from '../../../src/engine/status';
import {
  stepInputOf,
  type AttemptInput,
  type Outcome,
  type StepFact,
} from '../../../src/engine/steps';
import { decodeEntry, encodeEntry } from '../../../src/journal/format-2';
import { gatesKeyOf, publicIdOf, type TaskSpec } from '../../../src/plan/spec';
import { allTasksOf, isCandidate, isUnderWay, withCandidates } from '../../../src/protocol/status';
import type { UpstreamPolicy } from '../../../src/workflow/model';
import { agentTask, HEADER, planOf } from '../../support/engine-rig';

export const TASK_IDS = ['a', 'b', 'c', 'd'];

interface FileTask {
  isAgent: boolean;
  prompt: number;
  dependencies: string[];
  check: string[];
  review: boolean;
  removed: boolean;
  onUpstreamChange: UpstreamPolicy;
  candidates: string[];
  choose: string;
}

type Command = { pick: number } & (
  | { do: 'succeed' | 'fail' | 'limit' | 'run' | 'run-one' | 'wait' | 'pause' | 'stop' | 'crash' }
  | { do: 'decide'; action: number }
  | { do: 'edit'; task: FileTask }
);

/** A tree is its sorted lines. Each task adds one that names its prompt and all that it saw. */
const union = (...trees: string[]) =>
  [...new Set(trees.flatMap((tree) => tree.split('\n')))].sort().join('\n');

/** Each candidate also adds a line of its own, so that there is something to choose. */
const withoutMakers = (tree: string) => tree.replace(/^made by .*\n?/gm, '').trim();
const makerOf = ({ id, candidateOf }: TaskSpec) => (candidateOf ? [`made by ${id}`] : []);

const orderOf = (spec: TaskSpec, baseline: string) =>
  `${publicIdOf(spec)}: ${spec.workKey} on (${withoutMakers(baseline).replaceAll('\n', ', ')})`;

const checkCommandsOf = ({ gates }: TaskSpec) =>
  gates.flatMap((gate) => (gate.kind === 'command' ? gate.command : []));

const AGENT = { agent: 'claude', mode: null, model: null, effort: null };

/** The engine, with a make-believe git and make-believe agents that watch what it does. */
export class EngineModel {
  readonly file: FileTask[];
  readonly statesSeen = new Set<string>();
  readonly #slots: number;
  readonly #journal: string[] = [];
  readonly #trees = new Map([['base', 'base']]);
  /** The tree in each workspace that has not been given back. */
  readonly #workspaces = new Map<string, string>();
  readonly #saved = new Set<string>();
  readonly #passed = new Set<string>();
  /** What each task's finished work was for, until a person or a failed check asks for more. */
  readonly #paidFor = new Map<string, string>();
  #run = createRun(HEADER);
  #now = 0;

  constructor(file: FileTask[], slots: number) {
    this.file = [...file];
    this.#slots = slots;
    this.#order(null);
  }

  perform(command: Command) {
    const choose = <T>(items: T[], pick = command.pick) => items[pick % items.length];
    this.#now += 1000;
    switch (command.do) {
      case 'succeed':
      case 'fail':
      case 'limit': {
        const task = choose(activeTasksOf(this.#run).filter(runningStepOf));
        if (task) this.#endStep(task.spec.id, command.do);
        break;
      }
      case 'decide': {
        const { id, actions } = choose(allTasksOf(this.#status()).flatMap(withCandidates))!;
        const action = choose(actions, command.action);
        if (action) this.#decide(id, action);
        break;
      }
      case 'edit':
        this.file[command.pick % this.file.length] = command.task;
        this.#order(null);
        break;
      case 'run':
      case 'run-one':
        this.#order(command.do === 'run' ? null : [choose([...this.#run.order.file])!]);
        break;
      case 'wait':
        this.#now += 3_600_000;
        this.#apply([]);
        break;
      case 'pause':
        this.#apply(this.#run.hold ? [] : [{ type: 'held', hold: 'paused' }]);
        break;
      case 'stop':
        this.#apply(stopRun(this.#run, 'user'));
        break;
      case 'crash':
        this.#run = this.expectReplayToAgree();
        this.#apply(stopRun(this.#run, 'crash'));
        break;
    }
  }

  /** A replayed run has no caches either, so this compares incremental and fresh status too. */
  expectReplayToAgree() {
    const replayed = createRun(HEADER);
    for (const line of this.#journal) {
      const { at, events } = decodeEntry(JSON.parse(line));
      for (const event of events) reduce(replayed, event, at);
    }
    expect(replayed).toEqual(this.#run);
    expect(statusOf(replayed, this.#input())).toEqual(this.#status());
    return replayed;
  }

  /** Takes back skips and revisions, lets every step succeed, and returns the integrated tree. */
  runToTheEnd() {
    for (let turn = 0; turn < 500; turn++) {
      const status = this.#status();
      const tasks = allTasksOf(status);
      const running = activeTasksOf(this.#run).find(runningStepOf);
      const waiting = tasks.find(({ state }) => state === 'review' || state === 'needs-input');
      const changed = status.tasks.find(
        ({ id, state, commit }) =>
          state === 'skipped' ||
          (state === 'accepted' && this.#trees.get(commit!)!.split('\n').includes(`by hand ${id}`)),
      );
      if (running) this.#endStep(running.spec.id, 'succeed');
      else if (waiting?.reason === 'choose') this.#decide(waiting.id, 'choose');
      else if (waiting) this.#decide(waiting.id, waiting.state === 'review' ? 'accept' : 'finish');
      else if (changed) this.#decide(changed.id, 'redo');
      else if (status.state === 'done')
        return withoutMakers(this.#trees.get(status.integration.commit!)!);
      else this.perform({ do: status.state === 'running' ? 'wait' : 'run', pick: 0 });
    }
    throw new Error(`The run never ends: ${JSON.stringify(this.#status())}`);
  }

  #input() {
    return { now: this.#now, limits: new Map() };
  }

  #status() {
    return statusOf(this.#run, this.#input());
  }

  #order(targets: string[] | null) {
    const kept = TASK_IDS.filter((_, i) => !this.file[i]!.removed);
    const specs = kept.map((id) => {
      const {
        isAgent,
        prompt,
        dependencies,
        removed: _,
        candidates,
        choose,
        ...fields
      } = this.file[TASK_IDS.indexOf(id)]!;
      const upstream = dependencies.filter((other) => other < id && kept.includes(other));
      const work = !isAgent && { work: { kind: 'command', command: id } };
      const workKey = `${isAgent ? 'agent' : 'command'} ${prompt}`;
      const among = {
        candidates: candidates.map((name) => ({
          id: `@${id}/${name}`,
          agent: isAgent ? AGENT : null,
          branch: name,
        })),
        choose: choose === 'judge' ? { agent: AGENT, prompt: '' } : choose,
      };
      return agentTask(id, upstream, { ...work, ...fields, ...among, workKey, fixAttempts: 1 });
    });
    const keepSelection = this.#journal.length > 0 && isUnderWay(this.#status()) && !this.#run.hold;
    const known = targets?.every((id) => kept.includes(id)) ? targets : null;
    this.#apply(
      replan(this.#run, { plan: planOf(specs, this.#slots), targets: known, keepSelection }),
    );
  }

  /** Whom the runner's commands would give the decision to. */
  #subjectOf(id: string, kind: string): [string, string] {
    const all = allTasksOf(this.#status()).flatMap(withCandidates);
    const status = all.find((it) => it.id === id)!;
    const { candidates, live, reason } = status;
    if (isCandidate(status)) return [id, kind === 'accept' && !status.chosen ? 'choose' : kind];
    if (!candidates || ['redo', 'skip', 'stop'].includes(kind)) return [id, kind];
    if (kind === 'finish' && (live || reason === 'conflict')) return [id, kind];
    if (kind === 'restore') return [restoredTo(this.#run, id).spec.id, kind];
    return [
      candidates.find((it) => (kind === 'choose' ? it.actions.includes(kind) : it.chosen))!.id,
      kind,
    ];
  }

  #decide(named: string, asked: string) {
    const [id, kind] = this.#subjectOf(named, asked);
    const task = taskOf(this.#run, id);
    if (kind === 'finish') {
      const conflict = conflictOf(this.#run, task);
      if (runningStepOf(task)) this.#endStep(id, 'succeed');
      else this.#apply([conflictClosed(conflict!.key, conflict!.key)]);
      return;
    }
    for (const { spec } of [task, ...candidatesOf(this.#run, task)]) {
      if (!['accept', 'stop', 'choose'].includes(kind)) this.#paidFor.delete(spec.id);
    }
    const snapshot = task.snapshots.findLast(({ baselineTree }) => baselineTree)?.ref ?? 'commit';
    this.#apply(decide(this.#run, id, { kind, message: 'Again.', snapshot } as never));
  }

  #apply(first: RunEvent[]) {
    this.#commit(first);
    for (let events; (events = schedule(this.#run, this.#input())).length > 0;) {
      const before = this.#slotsInUse();
      this.#commit(events);
      // Taking a result or putting one away may overfill the slots for a moment. Nothing else does.
      expect(this.#slotsInUse()).toBeLessThanOrEqual(Math.max(before, this.#slots));
    }
    for (const { id, state, reason, overridden, commit, choice, candidates } of allTasksOf(
      this.#status(),
    )) {
      if (choice) this.statesSeen.add(`chosen/${choice.by}`);
      for (const it of candidates ?? []) this.statesSeen.add(`candidate/${it.reason ?? it.state}`);
      this.statesSeen.add(
        [state, reason ?? (overridden && 'overridden')].filter(Boolean).join('/'),
      );
      if (state !== 'accepted') continue;
      const checks = checkCommandsOf(taskOf(this.#run, id).spec);
      const tree = this.#trees.get(commit!);
      const maker = attemptOf(taskOf(this.#run, id))!.takenFrom ?? id;
      const passed = checks.every((check) =>
        [id, maker].some((each) => this.#passed.has(`${each} ${check} ${tree}`)),
      );
      if (candidates) expect(candidates.find((it) => it.chosen)?.commit).toBe(commit);
      expect(passed || overridden, `${id} is accepted unchecked`).toBe(true);
    }
  }

  #commit(events: RunEvent[]) {
    if (events.length === 0) return;
    this.#journal.push(JSON.stringify(encodeEntry({ at: this.#now, events })));
    for (const event of events) reduce(this.#run, event, this.#now);

    const attempts = [...this.#run.tasks.values()].map(attemptOf);
    for (const [ref, tree] of this.#workspaces) {
      if (attempts.some((attempt) => attempt?.workspace?.ref === ref)) continue;
      const isResult = attempts.some((attempt) => attempt?.phase.result?.tree === tree);
      expect(isResult || this.#saved.has(tree), `the work in ${ref} is lost`).toBe(true);
      this.#workspaces.delete(ref);
    }
  }

  #slotsInUse() {
    return activeTasksOf(this.#run).filter((task) => {
      const step = runningStepOf(task);
      return step && step !== 'take' && !isCleanUp(step) && !isBeingAccepted(task);
    }).length;
  }

  #report(id: string, fact: StepFact) {
    this.#commit(recordFact(this.#run, ownerOf(taskOf(this.#run, id)), fact, true));
  }

  #commitOf(tree: string) {
    const commit = `commit ${this.#trees.size}`;
    this.#trees.set(commit, tree);
    return { commit, tree };
  }

  #endStep(id: string, how: 'succeed' | 'fail' | 'limit') {
    this.#apply(conclude(this.#run, id, this.#outcomeOf(id, how), this.#now));
  }

  #outcomeOf(id: string, how: 'succeed' | 'fail' | 'limit'): Outcome {
    const input = stepInputOf(this.#run, id);
    if (input.step === 'work') return this.#work(input, how);
    if (input.step === 'verify') return this.#verify(input, how === 'succeed');
    if (input.step === 'resolve') {
      const { key } = input.conflict;
      if (how === 'succeed') return { kind: 'resolved', key, tree: key };
      return { kind: 'handed-over', key, why: 'It is left to you.' };
    }
    if (how === 'fail') return { kind: 'failed', reason: 'workspace', message: 'No room.' };
    switch (input.step) {
      case 'merge': {
        const { commits, inputs } = input;
        const key = union(...commits.map((commit) => this.#trees.get(commit)!));
        const clashes = /^a:/m.test(key) && /^b:/m.test(key) && !this.#run.resolutions.has(key);
        if (!clashes)
          return { kind: 'merged', inputs, baseline: this.#commitOf(key), resolutions: [] };
        return { kind: 'conflicted', inputs, conflict: { key, left: 'a', right: 'b', files: [] } };
      }
      case 'abort-merge':
        return { kind: 'merges-aborted', keys: input.conflicts.map(({ key }) => key) };
      case 'discard':
        this.#save(id, input.attempt);
        return { kind: 'discarded' };
      case 'set-aside': {
        const paid = input.attempt.phase.kind !== 'capturing' && this.#paidFor.get(id);
        this.#save(id, input.attempt);
        if (paid) this.#paidFor.set(id, paid);
        return { kind: 'set-aside' };
      }
      case 'take':
        return { kind: 'taken' };
      case 'judge': {
        const { question } = input;
        expect(this.#run.answers.has(question), 'a pair is compared twice').toBe(false);
        const verdict = ['A', 'B', 'B', null][this.#journal.length % 4]!;
        this.#report(id, { type: 'answered', question, answer: { verdict, message: '' } });
        return { kind: 'compared' };
      }
      case 'carry':
        return this.#carry(input);
      default: {
        const { attempt, baseline, step } = input;
        const held =
          step === 'capture' && attempt.workspace && this.#workspaces.get(attempt.workspace.ref);
        const tree = held || (attempt.phase.result ?? baseline).tree;
        const result = { ...this.#commitOf(tree), baseline: baseline.commit };
        if (step === 'recommit') return { kind: 'recommitted', result };
        return { kind: 'captured', result, edit: null, verdicts: [], conflicts: [] };
      }
    }
  }

  /** Returns the newest of the attempt's trees. */
  #save(id: string, { workspace, phase }: Attempt) {
    const held = workspace && this.#workspaces.get(workspace.ref);
    const trees = [phase.result?.tree ?? [], held ?? []].flat();
    for (const tree of trees) {
      this.#saved.add(tree);
      this.#report(id, { type: 'snapshot-saved', ref: tree, isCheckpoint: false });
    }
    this.#paidFor.delete(id);
    return trees.at(-1);
  }

  #carry({ task: { spec }, attempt, baseline }: AttemptInput): Outcome {
    const work = this.#save(spec.id, attempt);
    const byHand = work?.split('\n').filter((line) => line === `by hand ${publicIdOf(spec)}`) ?? [];
    const tree = union(baseline.tree, orderOf(spec, baseline.tree), ...makerOf(spec), ...byHand);
    const result = work ? { ...this.#commitOf(tree), baseline: baseline.commit } : null;
    const passed = ['accepted', 'review'].includes(attempt.phase.kind);
    if (passed && spec.onUpstreamChange === 'keep')
      this.#paidFor.set(spec.id, orderOf(spec, baseline.tree));
    this.statesSeen.add(`carried/${attempt.phase.kind}`);
    return {
      kind: 'carried',
      baselineTree: baseline.tree,
      work: { from: attempt.baselineTree, to: work ?? attempt.baselineTree },
      result,
      conflicts: [],
      snapshot: null,
      taken: null,
    };
  }

  #work({ task, attempt, baseline }: AttemptInput, how: 'succeed' | 'fail' | 'limit'): Outcome {
    const { id, work } = task.spec;
    const order = orderOf(task.spec, baseline.tree);
    expect(this.#paidFor.get(id), `${id} is paid for twice`).not.toBe(order);

    const ref = attempt.workspace?.ref ?? `${id} ${this.#journal.length}`;
    const before = this.#workspaces.get(ref) ?? (attempt.phase.result ?? baseline).tree;
    this.#report(id, { type: 'workspace-changed', workspace: { ref, setupKey: '' } });
    const isRevised =
      attempt.phase.kind === 'working' && attempt.phase.followUp?.kind === 'revision';
    const byHand = isRevised || task.restoring !== null ? [`by hand ${publicIdOf(task.spec)}`] : [];
    this.#workspaces.set(ref, union(before, order, ...makerOf(task.spec), ...byHand));
    if (work.kind === 'agent') {
      this.#report(id, { type: 'session-started' });
      this.#report(id, { type: 'session-opened', id: ref, cwd: ref });
      this.#report(id, { type: 'session-ended', limited: how === 'limit' });
      if (how === 'limit') return { kind: 'limited', agent: 'claude', resumeAt: null, message: '' };
    }
    if (how !== 'succeed') return { kind: 'failed', reason: 'exit', message: 'It failed.' };
    this.#paidFor.set(id, order);
    return { kind: 'finished', blocked: null };
  }

  #verify({ task: { spec }, attempt }: AttemptInput, succeeds: boolean): Outcome {
    const { tree } = attempt.phase.result!;
    const commands = checkCommandsOf(spec);
    const verdicts = commands.map((command) => {
      const passes = succeeds || command !== commands.at(-1);
      if (passes) this.#passed.add(`${spec.id} ${command} ${tree}`);
      else this.#passed.delete(`${spec.id} ${command} ${tree}`);
      if (!passes) this.#paidFor.delete(spec.id);
      const about = {
        gate: { kind: 'command', command },
        gatesKey: gatesKeyOf(spec),
        tree,
      } as const;
      return { ...about, outcome: passes ? 'pass' : 'fail', detail: '' } as const;
    });
    return { kind: 'verified', verdicts, output: '' };
  }
}
