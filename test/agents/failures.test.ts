import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { apiError, rateLimit, say } from '../../scripts/tools/replies';
import type { Script } from '../../scripts/tools/scripted-agents';
import { NATIVE_NAMES } from '../../src/workflow/model';
import { agentOf, heldReply, setUp } from './rig';

describe.each(NATIVE_NAMES)('%s', (name) => {
  // HTTP 500 is in workflows/person.test.ts.
  test.each([
    [401, 'auth', agentOf(name).loginRemedy],
    [404, 'api', "Correct the task's model"],
  ])('HTTP %i is a failure of kind %s, with a remedy', async (status, reason, remedy) => {
    const rig = await setUp(name, () => apiError(status, 'It did not work.'));
    const message = expect.stringContaining(remedy);
    expect(await rig.run({ model: 'some-model' })).toMatchObject({
      kind: 'failed',
      reason,
      message,
    });
  });

  test('a refused connection is a failure', async () => {
    const rig = await setUp(name, () => say('Unreachable.'));
    await rig.model.close();
    const message = expect.stringMatching(/reported: .*(connect|error sending request)/i);
    expect(await rig.run()).toMatchObject({ kind: 'failed', reason: 'api', message });
  });

  test('a limit is reported with its own reset time, and a conversation that the user stepped into stays theirs', async () => {
    const resetsAt = Math.ceil(Date.now() / 1000 + 7200) * 1000;
    let script: Script = () => rateLimit(resetsAt);
    const rig = await setUp(name, (request) => script(request));
    const first = await rig.start();
    expect(await first.ended).toMatchObject({ kind: 'limited', resumeAt: resetsAt });

    const followUp = { resume: first.ids[0], prompt: 'Go on.' };
    const part = heldReply();
    script = ({ latest }) => (latest.includes('Also this.') ? rateLimit() : part.reply);
    const askedBefore = rig.model.requests.length;
    const second = await rig.start(followUp);
    await rig.asked(askedBefore + 1);
    await second.send('Also this.');
    part.give(say('First part done.'));
    expect(await second.ended).toMatchObject({ kind: 'limited', resumeAt: null });

    script = () => say('Through.');
    const third = await rig.start(followUp);
    await third.needs('your-turn', 'is waiting for you');
    expect(third.screen()).toContain('Through.');
    third.session.finish({ whenIdle: true });
    expect(await third.ended).toMatchObject({ kind: 'finished', lastMessage: 'Through.' });
  });

  test('quitting in mid-turn is a failure, even with code 0', async () => {
    const rig = await setUp(name, () => heldReply().reply);
    const task = await rig.start();
    await rig.asked(1);
    await task.send('/exit');
    const message = expect.stringContaining('exited with code 0');
    expect(await task.ended).toMatchObject({ kind: 'failed', reason: 'exit', message });
  });

  test("an early exit is a failure in the program's own words", async () => {
    const rig = await setUp(name, () => say('Never asked.'));
    await rig.configureCodex(() => 'nonsense');
    const end = await rig.run({ mode: name === 'claude' ? 'nonsense' : null });
    const message = expect.stringMatching(/exited with code [1-9][^]*(nonsense|config\.toml)/);
    expect(end).toMatchObject({ kind: 'failed', reason: 'exit', message });
  });

  test('a session that the agent does not have, and a missing program, are told apart', async () => {
    const rig = await setUp(name, () => say('Never asked.'));
    expect(await rig.run({ resume: randomUUID() })).toMatchObject({ kind: 'unknown-session' });
    expect(await rig.run({ executable: join(rig.root, name) })).toMatchObject({
      kind: 'failed',
      reason: 'agent-missing',
      message: expect.stringContaining(agentOf(name).installRemedy),
    });
  });
});
