import { expect, test } from 'vitest';
import { say, shell } from '../../scripts/tools/replies';
import { MODES } from '../agents/rig';
import { useAgentProject } from '../support/agent-project';
import { reportRatio } from './results';

const TASKS = 8;

/** The model calls that follow a comment on the first task of a chain: all, and that task's. */
async function callsAfterComment(onUpstreamChange: string) {
  const tasks = Array.from({ length: TASKS }, (_, i) => ({
    id: `t${i}`,
    dependencies: i > 0 ? [`t${i - 1}`] : [],
    prompt: `Write part ${i}.`,
    check: `test -s t${i}.txt`,
  }));
  const defaults = { agent: 'claude', mode: MODES.claude, onUpstreamChange };
  const { project, requests } = await useAgentProject(
    { defaults, tasks },
    ({ prompt, latest, turn }) =>
      turn === 0 || latest.includes('Add a line')
        ? shell(`echo line >> t${/\d+/.exec(prompt)![0]}.txt`)
        : say('Done.'),
  );
  await project.run();
  requests.length = 0;
  const status = await project.decide(0, 'revise', 't0', '-m', 'Add a line.');
  expect(project.integrated(status)).toMatchObject({
    't0.txt': 'line\nline\n',
    't7.txt': 'line\n',
  });
  const first = requests.filter(({ prompt }) => prompt.startsWith('Write part 0.'));
  return { all: requests.length, first: first.length };
}

test('a comment on the first of 8 chained agent tasks', async () => {
  const [keep, redo] = [await callsAfterComment('keep'), await callsAfterComment('redo')];
  const what = `Model calls after a comment on the first of ${TASKS} chained tasks, with \`keep\``;
  const figure = { what, value: keep.all, unit: 'calls' } as const;
  reportRatio(
    figure,
    { what: 'with `redo`', value: redo.all, unit: 'calls' },
    keep.first / redo.all,
  );
});
