import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { backgroundShell, say, shell, type Reply } from '../../../scripts/tools/replies';
import { NATIVE_NAMES } from '../../../src/workflow/model';
import { useAgentProject } from '../../support/agent-project';
import { isAlive, statesOf, taskIn } from '../../support/project';
import { inTurn, MODES, notesIn } from '../rig';

test.each(NATIVE_NAMES)('%s says how each of its tasks ended', async (agent) => {
  const replies: Record<string, Reply[]> = {
    stuck: [
      shell('echo half > stuck.txt'),
      say('I wrote half.\n\n**PLAIT: blocked:** no key'),
      shell('echo whole > stuck.txt'),
      say('PLAIT: done'),
    ],
    asks: [shell('touch asks.txt'), say('I began.\n\nRed or blue?')],
    serves: [backgroundShell('touch serves.txt; sleep 600'), say('It is up. PLAIT: done')],
    boasts: [shell('touch boasts.txt'), say('PLAIT: done')],
    untold: [shell('touch untold.txt'), say('PLAIT: blocked: why?')],
  };
  const { project, requests } = await useAgentProject(
    {
      defaults: { agent, mode: MODES[agent] },
      tasks: [
        { id: 'stuck', prompt: 'stuck!', check: 'grep whole stuck.txt' },
        { id: 'asks', prompt: 'asks!' },
        { id: 'serves', prompt: 'serves!' },
        { id: 'boasts', prompt: 'boasts!', check: 'false', fixAttempts: 0 },
        { id: 'untold', prompt: 'untold!', statusNote: false },
      ],
    },
    (request) => inTurn(...replies[request.prompt.slice(0, -1)]!)(request),
  );

  await project.plait('run', 'flow');
  const status = await project.status();

  expect(statesOf(status)).toEqual({
    stuck: 'review/blocked',
    asks: 'review/blocked',
    serves: 'accepted',
    boasts: 'failed/check-failed',
    untold: 'accepted',
  });
  expect(['stuck', 'asks'].map((id) => taskIn(status, id).message)).toEqual([
    'no key',
    'Red or blue?',
  ]);
  expect(requests.filter(({ prompt }) => prompt === 'stuck!')).toHaveLength(2);

  await project.json(0, 'revise', 'flow', 'stuck', '-m', 'Here is the key.');
  await project.untilTask('stuck', 'accepted');

  expect(requests.at(-2)?.latest).toContain('Here is the key.');
  for (const request of requests) {
    expect(notesIn(request), request.prompt).toBe(request.prompt === 'untold!' ? 0 : 1);
  }
});

test('a conflict goes to a person once its agent is blocked, and its server ends with it', async () => {
  const tasks = ['red', 'blue'].map((id) => ({ id, run: `echo ${id} > colour.txt` }));
  const { project, requests } = await useAgentProject(
    { tasks },
    inTurn(
      backgroundShell('echo $$ > "$NOTES/server"; exec sleep 600'),
      shell('until [ -s "$NOTES/server" ]; do sleep 0.05; done'),
      say('PLAIT: blocked: both colours are wanted'),
    ),
  );

  expect((await project.run(3)).integration).toMatchObject({
    state: 'needs-input',
    reason: 'conflict',
    message: expect.stringContaining('both colours are wanted'),
  });
  expect(requests).toHaveLength(3);
  expect(isAlive(Number(readFileSync(join(project.notesFolder, 'server'), 'utf8')))).toBe(false);
});
