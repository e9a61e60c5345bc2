// Runs that a release stored, and that go on with an agent.
import { expect, test } from 'vitest';
import { say, shell, writeFile } from '../../../scripts/tools/replies';
import { useAgentProject } from '../../support/agent-project';
import { statesOf, taskIn } from '../../support/project';
import { fixturesOf, openStoredRun } from '../../support/stored-run';

const INTERRUPTED = ['mid-session-claude', 'mid-session-codex', 'rate-limited'].flatMap(fixturesOf);

test.each(INTERRUPTED)('%s goes on in its session and its worktree', async (name) => {
  const { project, requests } = await useAgentProject(null, () =>
    requests.length === 1 ? shell('cp begun.txt ended.txt') : say('Done.'),
  );
  const { journal } = await openStoredRun(project, name);

  const files = project.integrated(await project.run());

  expect(files).toEqual({
    'README.md': 'A project.\n',
    'first.txt': 'first\n',
    'begun.txt': 'by the agent\n',
    'ended.txt': 'by the agent\n',
  });
  expect(requests).toHaveLength(2);
  expect(requests[0]!.prompt).toBe('Write begun.txt');
  expect(requests[0]!.turn).toBeGreaterThan(0);
  expect(journal).toContain(requests[0]!.sessionId);
  // Neither the accepted task nor the setup ran again.
  expect(project.notes()).toEqual([]);
});

test.each(fixturesOf('board'))('%s completes its board', async (name) => {
  const { project, requests } = await useAgentProject(null, ({ turn }) =>
    turn === 0 ? shell('cat 1.txt 2.txt > 3.txt') : say('Done.'),
  );
  await openStoredRun(project, name);

  await project.json(0, 'accept', 'board', '2');
  await project.json(3, 'wait', 'board');
  await project.json(0, 'accept', 'board', '3');
  const done = await project.json(0, 'wait', 'board');

  expect(project.integrated(done)['3.txt']).toBe('by the agent\nby the agent\n');
  expect(await project.json(0, 'board', 'list')).toMatchObject(
    ['1', '2', '3'].map((id) => ({ status: 'completed', commit: taskIn(done, id).commit })),
  );
  expect(requests.map(({ prompt }) => prompt)).toEqual(['Write 3.txt', 'Write 3.txt']);
});

test.each(fixturesOf('decisions'))('%s keeps what a person decided and committed', async (name) => {
  const { project, requests } = await useAgentProject(null, () =>
    requests.length === 1 ? writeFile('second.txt', 'second\n') : say('Done.'),
  );
  const { journal } = await openStoredRun(project, name);
  project.open('fixed');

  expect(statesOf(await project.run(3))).toEqual({
    first: 'accepted',
    failed: 'accepted',
    overridden: 'accepted',
    reviewed: 'accepted',
    revised: 'review/requested',
  });
  const done = await project.decide(0, 'accept', 'revised');

  expect(Object.keys(project.integrated(done))).toEqual([
    'README.md',
    'failed.txt',
    'first.txt',
    'not-taken-in.txt',
    'overridden.txt',
    'reviewed.txt',
    'revised.txt',
    'second.txt',
    'taken-in.txt',
  ]);
  expect(taskIn(done, 'revised').revisions).toEqual(['Add a second file.']);
  expect(requests).toHaveLength(2);
  expect(requests[0]).toMatchObject({
    prompt: 'Write revised.txt',
    latest: expect.stringMatching(/^Add a second file\./),
  });
  expect(journal).toContain(requests[0]!.sessionId);
  expect(project.notes()).toEqual([]);
});
