import { expect, test } from 'vitest';
import { say, shell, writeFile } from '../../../scripts/tools/replies';
import { useAgentProject } from '../../support/agent-project';
import { statesOf } from '../../support/project';
import { fixturesOf, restoreRun } from '../../support/stored-run';

test('a corrected setup and copy let a failed check pass, with no more work by the agent', async () => {
  const definition = {
    defaults: { agent: 'claude', mode: 'acceptEdits', fixAttempts: 0 },
    tasks: [{ id: 'a', prompt: 'Write a.', check: 'test -f a.txt -a -f tool -a -f .env' }],
  };
  const { project, requests } = await useAgentProject(
    { ...definition, workspace: { setup: 'touch toll', copy: ['.evn'] } },
    ({ turn }) => (turn === 0 ? writeFile('a.txt', 'a\n') : say('Done.')),
  );
  project.write({ '.gitignore': '.env\n', '.env': 'secret\n' });
  expect(statesOf(await project.run(1))).toEqual({ a: 'failed/check-failed' });

  project.workflow({ ...definition, workspace: { setup: 'touch tool', copy: ['.env'] } });

  expect(Object.keys(project.integrated(await project.run()))).toEqual(['README.md', 'a.txt']);
  expect(requests).toHaveLength(2);
});

test.each(fixturesOf('mid-session-claude'))(
  'the session of %s goes on with a corrected setup and copy',
  async (name) => {
    const { project, requests } = await useAgentProject(null, () =>
      requests.length === 1 ? shell('cat begun.txt tool more.env > seen.txt') : say('Done.'),
    );
    const { journal } = restoreRun(project, name);
    const file = '.plait/workflows/flow.yaml';
    const corrected = project.read(file).replace('touch setup.txt', 'echo tool > tool');
    project.write({
      [file]: corrected.replace('- .env', '- more.env'),
      '.gitignore': '*.env\n',
      'more.env': 'more\n',
    });

    const files = project.integrated(await project.run());

    expect(Object.keys(files)).toEqual(['README.md', 'begun.txt', 'first.txt', 'seen.txt']);
    expect(files['seen.txt']).toBe('by the agent\ntool\nmore\n');
    expect(journal).toContain(requests[0]!.sessionId);
    expect(project.notes()).toEqual(['setup']);
  },
);
