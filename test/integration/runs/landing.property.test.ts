import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Project } from '../../support/project';

const SEED = Number(process.env.PLAIT_TEST_SEED ?? 20_261_231);
const CASES = Number(process.env.PLAIT_TEST_CASES ?? 2);
const IDS = ['t0', 't1', 't2', 't3', 't4'];

/** Each task has a line, and `main` has one for the user. */
const SHARED = [...IDS, 'main'].map((id) => `${id}:\n.\n.\n.\n`).join('');

const way = fc.constantFrom([], ['--squash'], ['--linear']);
const index = fc.nat(IDS.length - 1);
const moveArbitrary = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({ land: fc.uniqueArray(index, { minLength: 1, maxLength: 2 }), way }),
  },
  { weight: 3, arbitrary: fc.record({ change: index }) },
  { weight: 2, arbitrary: fc.record({ sync: fc.constantFrom([], ['--advance']) }) },
);

/**
 * A task writes its own line, and a file that its next version drops. It also adds to the line of
 * its first dependency, unless an earlier task does. So no two tasks truly conflict.
 */
function definition(parents: number[][], versions: number[]) {
  const tasks = IDS.map((id, i) => {
    const [first] = parents[i]!;
    const isHeir = first !== undefined && parents.findIndex(([it]) => it === first) === i;
    const mark = `${id}v${versions[i]}`;
    const steps = [
      `perl -pi -e 's/^${id}:.*/${id}: ${mark}/' shared`,
      ...(isHeir ? [`perl -pi -e 's/^(${IDS[first]}: \\S*).*/$1 ${mark}/' shared`] : []),
      `rm -f ${id}v*; echo ${mark} > ${mark}`,
    ];
    return {
      id,
      dependencies: parents[i]!.map((it) => IDS[it]),
      run: steps.join('; '),
      allowEmpty: true,
    };
  });
  // It lands last, so that no landing of tasks is the whole run's.
  return { mergeConflictAgent: false, tasks: [...tasks, { id: 'z', run: 'echo > z' }] };
}

test(
  'however a run lands, whole or in parts, the branch ends with the same files',
  async () => {
    const graph = fc.tuple(...IDS.map((_, i) => fc.subarray([...IDS.keys()].slice(0, i))));
    const moves = fc.array(moveArbitrary, { minLength: 4, maxLength: 8 });
    const property = fc.asyncProperty(graph, moves, way, async (parents, moves, lastWay) => {
      const project = new Project({ shared: SHARED, '.gitignore': '.plait\n' }).inThisProcess();
      try {
        const versions = IDS.map(() => 0);
        project.workflow(definition(parents, versions));
        const base = project.git('rev-parse', 'HEAD');
        let { tasks } = await project.run();
        let userLine = 'main:';
        for (const move of moves) {
          if ('change' in move) {
            versions[move.change]!++;
            project.workflow(definition(parents, versions));
            ({ tasks } = await project.run());
          } else if ('sync' in move) {
            userLine += ' more';
            project.commit({ shared: project.read('shared').replace(/^main:.*/m, userLine) });
            ({ tasks } = await project.json(0, 'sync', 'flow', ...move.sync));
          } else if (move.land.some((i) => !tasks[i]!.landed)) {
            const ids = move.land.map((i) => IDS[i]!);
            const { code, stderr } = await project.plait(
              'land',
              'flow',
              '--task',
              ...ids,
              ...move.way,
            );
            // A new result alone does conflict with what a later task landed on its line.
            const withLater = /later tasks too, with `plait (.*?)`/.exec(stderr)?.[1];
            if (withLater) await project.json(0, ...withLater.split(' '), ...move.way);
            else expect(code, stderr).toBe(0);
            ({ tasks } = await project.status());
          }
        }
        const head = project.git('rev-parse', 'HEAD');
        await project.json(0, 'land', 'flow', ...lastWay);
        if (lastWay.length > 0) expect(project.git('rev-list', '--merges', `${head}..`)).toBe('');

        const landed = project.filesAt('HEAD');
        project.git('reset', '-q', '--hard', base);
        const whole = project.integrated(await project.run());
        expect(landed).toEqual({ ...whole, shared: whole.shared!.replace('main:', userLine) });
      } finally {
        await project.close();
      }
    });
    await fc.assert(property, { seed: SEED, numRuns: CASES, endOnFailure: true });
  },
  CASES * 120_000,
);
