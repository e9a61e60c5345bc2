import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { RunStatus } from '../../../src/protocol/status';
import { note, Project, taskIn } from '../../support/project';

const SEED = Number(process.env.PLAIT_TEST_SEED ?? 20_261_225);
const CASES = Number(process.env.PLAIT_TEST_CASES ?? 6);
const IDS = ['t0', 't1', 't2', 't3', 't4', 't5'];

/** Every task has a line of its own in this file, so that joins merge text and never conflict. */
const SHARED = IDS.map((id) => `${id}: untouched\n.\n.\n.\n`).join('');

/** A dependency may only point at a lower index, which rules out cycles. */
const taskArbitrary = fc.record({
  present: fc.integer({ min: 0, max: 4 }).map((n) => n > 0),
  parents: fc.subarray([0, 1, 2, 3, 4]),
  /** `echo` depends on all that it sees, so a stale result shows. `undo` reverts its upstream. */
  kind: fc.constantFrom('echo', 'echo', 'constant', 'empty', 'undo'),
  version: fc.nat(2),
  /** Changes the command, but not what it makes. */
  comment: fc.nat(2),
  review: fc.integer({ min: 0, max: 4 }).map((n) => n === 0),
});
type ModelTask = typeof taskArbitrary extends fc.Arbitrary<infer T> ? T : never;

const index = fc.nat(IDS.length - 1);
const field = fc.constantFrom('present', 'parents', 'parents', 'kind', 'version', 'comment');
const moveArbitrary = fc.oneof(
  { weight: 4, arbitrary: fc.record({ edit: index, field, from: taskArbitrary }) },
  { weight: 2, arbitrary: fc.record({ decide: fc.constantFrom('redo', 'skip'), on: index }) },
  { weight: 1, arbitrary: fc.record({ only: index }) },
);

class Model {
  readonly skipped = new Set<number>();
  constructor(readonly tasks: ModelTask[]) {}

  present() {
    return [...this.tasks.keys()].filter((i) => i === 0 || this.tasks[i]!.present);
  }

  parents(i: number) {
    return this.tasks[i]!.parents.filter((parent) => parent < i && this.present().includes(parent));
  }

  upstream(i: number): number[] {
    return [...new Set(this.parents(i).flatMap((parent) => [parent, ...this.upstream(parent)]))];
  }

  definition() {
    const tasks = this.present().map((i) => {
      const { kind, version, comment, review } = this.tasks[i]!;
      const id = IDS[i];
      const mark = `sed "s/^${id}: .*/${id}: ${version}/" shared.md > tmp && mv tmp shared.md`;
      const work = {
        echo: `seen=$(cat ./* | cksum); echo "${version} $seen" > ${id}.txt; ${mark}`,
        constant: `echo ${version} > ${id}.txt; ${mark}`,
        empty: 'true',
        undo: 'rm -f t?.txt',
      }[kind];
      const dependencies = this.parents(i).map((parent) => IDS[parent]);
      return { id, dependencies, review, run: `${note()}; ${work} # ${comment}` };
    });
    return { mergeConflictAgent: false, tasks };
  }

  /** The files and the lines of the shared file that these tasks leave between them. */
  changesOf(tasks: number[]) {
    const acting = tasks.filter((i) => !this.skipped.has(i));
    const writers = acting.filter((i) => ['echo', 'constant'].includes(this.tasks[i]!.kind));
    const undone = acting
      .filter((i) => this.tasks[i]!.kind === 'undo')
      .flatMap((i) => this.upstream(i));
    const label = (i) => `${IDS[i]}: ${this.tasks[i]!.version}`;
    return {
      files: writers
        .filter((i) => !undone.includes(i))
        .map(label)
        .sort(),
      lines: writers.map(label).sort(),
    };
  }
}

function changesIn(files: Record<string, string>) {
  return {
    files: IDS.filter((id) => `${id}.txt` in files).map((id) => `${id}: ${files[`${id}.txt`]![0]}`),
    lines: files['shared.md']!.match(/^t\d: \d$/gm) ?? [],
  };
}

/** Runs a command, then accepts every review until the run is at rest. */
async function settle(project: Project, ...args: string[]): Promise<RunStatus> {
  for (let command = args; ; command = ['wait', 'flow']) {
    const status: RunStatus = JSON.parse((await project.plait(...command, '--json')).stdout);
    if (status.state === 'running') continue;
    const review = status.tasks.find(({ state }) => state === 'review');
    if (!review) return status;
    await project.json(0, 'accept', 'flow', review.id);
  }
}

function expectInheritance(project: Project, model: Model, status: RunStatus) {
  expect(['done', 'partial'], JSON.stringify(status, null, 1)).toContain(status.state);
  for (const i of model.present()) {
    const { state, baseline, commit } = taskIn(status, IDS[i]!);
    if (state !== 'accepted') continue;
    expect(changesIn(project.filesAt(baseline!))).toEqual(model.changesOf(model.upstream(i)));
    expect(project.git('rev-parse', `${commit}^@`)).toBe(baseline);
  }
  if (status.state === 'done') {
    expect(changesIn(project.integrated(status))).toEqual(model.changesOf(model.present()));
  }
}

async function play(project: Project, model: Model, moves) {
  project.workflow(model.definition());
  let status = await settle(project, 'run', 'flow');
  for (const move of moves) {
    if ('edit' in move) {
      model.tasks[move.edit] = { ...model.tasks[move.edit]!, [move.field]: move.from[move.field] };
      project.workflow(model.definition());
      status = await settle(project, 'run', 'flow');
    } else if ('only' in move && model.present().includes(move.only)) {
      status = await settle(project, 'run', 'flow', '--task', IDS[move.only]!);
    } else if ('decide' in move && model.present().includes(move.on)) {
      if (!taskIn(status, IDS[move.on]!).actions.includes(move.decide)) continue;
      model.skipped[move.decide === 'skip' ? 'add' : 'delete'](move.on);
      status = await settle(project, move.decide, 'flow', IDS[move.on]!);
    }
    expectInheritance(project, model, status);
  }
}

test(
  'after any edits and decisions, a run ends where a fresh run of the final file does',
  async () => {
    const tasks = fc.array(taskArbitrary, { minLength: IDS.length, maxLength: IDS.length });
    const moves = fc.array(moveArbitrary, { minLength: 4, maxLength: 8 });
    const property = fc.asyncProperty(tasks, moves, async (tasks, moves) => {
      const project = new Project({ 'shared.md': SHARED }).inThisProcess();
      try {
        const model = new Model([...tasks]);
        await play(project, model, moves);
        for (const i of model.present().filter((i) => model.skipped.delete(i))) {
          await settle(project, 'redo', 'flow', IDS[i]!);
        }
        const grown = await settle(project, 'run', 'flow');
        expectInheritance(project, model, grown);
        project.newNotes();
        await settle(project, 'run', 'flow');
        expect(project.newNotes()).toEqual([]);

        const fresh = await settle(project, 'run', 'flow', '--fresh');
        expect(project.integrated(grown)).toEqual(project.integrated(fresh));
      } finally {
        await project.close();
      }
    });
    await fc.assert(property, { seed: SEED, numRuns: CASES, endOnFailure: true });
  },
  CASES * 60_000,
);
