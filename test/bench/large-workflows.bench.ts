import { expect, test } from 'vitest';
import { useBuiltProject } from '../support/project';
import { compare, reportRatio, timed } from './results';

const idsUpTo = (count: number) => Array.from({ length: count }, (_, i) => `t${i}`);

const SHAPES = {
  chain: (ids: string[], i: number) => ids.slice(Math.max(0, i - 1), i),
  'wide join': (ids: string[], i: number) => (i === ids.length - 1 ? ids.slice(0, -1) : []),
};

/** Ten strands, each task of which also takes in its neighbour at every tenth step. */
function braid(count: number) {
  const tasks = idsUpTo(count).map((id, i) => {
    const neighbour = Math.floor(i / 10) % 10 === 5 && i % 10 > 0 ? [i - 11] : [];
    const dependencies = i < 10 ? [] : [i - 10, ...neighbour].map((parent) => `t${parent}`);
    return { id, dependencies, run: `echo ${i} > strand-${i % 10}.txt` };
  });
  return { tasks };
}

test('a run of 1,000 tasks, and running it again', async () => {
  const [small, large] = [useBuiltProject(braid(100)), useBuiltProject(braid(1000))];
  const perTask = async (project: typeof small, count: number) => {
    await project.runnerPid();
    return (await timed(() => project.run())) / count;
  };
  const baseline = { what: 'in a run of 100', value: await perTask(small, 100) };
  const value = await perTask(large, 1000);
  reportRatio({ what: 'Time per task in a run of 1,000', value }, baseline, 1.3);

  const succeed = (command: string) => async () =>
    expect((await large.plait(command, 'flow')).code).toBe(0);
  const [run, validate] = await compare(7, succeed('run'), succeed('validate'));
  const again = { what: 'Running an up-to-date workflow of 1,000 tasks', value: run! };
  reportRatio(again, { what: '`validate` on it', value: validate! }, 2);
});

test.each(Object.entries(SHAPES))('validating a %s', async (shape, dependenciesOf) => {
  const project = useBuiltProject();
  const validations = [1000, 10_000].map((count) => {
    const ids = idsUpTo(count);
    const tasks = ids.map((id, i) => ({
      id,
      dependencies: dependenciesOf(ids, i),
      prompt: `Write docs/${id}.md from README.md.`,
      outputs: [`docs/${id}.md`],
    }));
    project.workflow({ tasks }, `size-${count}`);
    return async () => expect((await project.plait('validate', `size-${count}`)).code).toBe(0);
  });
  const [small, large] = await compare(5, ...validations);
  const figure = { what: `\`validate\` at 10,000 tasks, as a ${shape}`, value: large! };
  reportRatio(figure, { what: 'at 1,000', value: small! }, 12);
});
