import { expect, test } from 'vitest';
import { say, shell } from '../../../scripts/tools/replies';
import { useAgentProject } from '../../support/agent-project';
import { MODES } from '../rig';

test('a resolving session has a set-up worktree, and knows what landed runs and people meant', async () => {
  const edits = (file: string, id: string) => ({ tasks: [{ id, run: `echo ${id} > ${file}` }] });
  const { project, requests } = await useAgentProject(
    {
      defaults: { agent: 'claude', mode: MODES.claude },
      // It fails on a file with conflict markers.
      workspace: { setup: "! grep -q '<<<' one && echo installed > tool" },
      tasks: [{ id: 'mine', run: 'echo mine | tee one two three' }],
    },
    ({ turn }) =>
      turn === 0 ? shell('cp tool one; cp tool two; cp tool three') : say('Resolved.'),
    { one: 'old\n', two: 'old\n', three: 'old\n' },
  );
  await project.run();
  for (const [name, file, flags] of [
    ['merged', 'one', []],
    ['squashed', 'two', ['--squash']],
  ] as const) {
    project.workflow(edits(file, `earlier-${name}`), name);
    await project.json(0, 'run', name);
    await project.json(0, 'land', name, ...flags);
  }
  project.write({ three: 'by hand\n' });
  project.git('commit', '--quiet', '--all', '--message', 'Say it by hand');

  const status = await project.json(0, 'sync', 'flow');

  expect(project.integrated(status)).toEqual({
    one: 'installed\n',
    two: 'installed\n',
    three: 'installed\n',
  });
  for (const purpose of [
    'echo mine',
    'echo earlier-merged',
    'echo earlier-squashed',
    'Say it by hand',
  ]) {
    expect(requests[0]!.prompt).toContain(purpose);
  }
});
