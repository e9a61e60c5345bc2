import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { apiError, rateLimit, say } from '../../scripts/tools/replies';
import { agents } from '../../src/agents/registry';
import { AGENT_NAMES } from '../../src/workflow/model';
import { heldReply, setUp } from './rig';

describe.each(AGENT_NAMES)('%s', (name) => {
  test.each([
    [401, 'auth', agents[name].loginRemedy],
    [500, 'api', 'run the task again'],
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

  test('a limit is reported with its reset time, and the session goes on after it', async () => {
    const resetsAt = Math.ceil(Date.now() / 1000 + 7200) * 1000;
    let reply = rateLimit(resetsAt);
    const rig = await setUp(name, () => reply);
    const task = await rig.start();
    expect(await task.ended).toMatchObject({ kind: 'limited', resumeAt: resetsAt });

    const followUp = { resume: task.ids[0], prompt: 'Go on.' };
    reply = rateLimit();
    expect(await rig.run(followUp)).toMatchObject({ kind: 'limited', resumeAt: null });
    reply = say('Through.');
    expect(await rig.run(followUp)).toMatchObject({ kind: 'finished', lastMessage: 'Through.' });
  });

  test('a conversation that the person stepped into is still theirs after a limit', async () => {
    const first = heldReply();
    const rig = await setUp(name, ({ latest }) => {
      if (latest.includes('Go on.')) return say('Through.');
      return latest.includes('Also this.') ? rateLimit() : first.reply;
    });
    const task = await rig.start();
    await rig.asked(1);
    await task.send('Also this.');
    first.give(say('First part done.'));
    expect(await task.ended).toMatchObject({ kind: 'limited' });
    const resumed = await rig.start({ resume: task.ids[0], prompt: 'Go on.' });
    await resumed.needs('your-turn');
    expect(resumed.screen()).toContain('Through.');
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
      message: expect.stringContaining(agents[name].installRemedy),
    });
  });

  test("a prompt that the user's own hook blocks is not a finished task", async () => {
    const rig = await setUp(name, () => say('Never asked.'));
    await rig.addOwnHook('UserPromptSubmit', 'echo Not allowed. >&2; exit 2');
    const task = await rig.start();
    if (name === 'codex') await task.trustHooks();
    await Promise.race([task.needs('your-turn'), task.ended]);
    expect(task.reasons().at(-1)).toBe('your-turn');
    expect(rig.model.requests).toEqual([]);
  });

  test('with hooks turned off, the person is asked', async () => {
    const rig = await setUp(name, () => say('Done, unseen.'));
    await rig.configureClaude('settings.json', { disableAllHooks: true });
    await rig.configureCodex((toml) => toml.replace('[features]', '[features]\nhooks = false'));
    const task = await rig.start();
    await task.needs('your-turn', 'its hooks do not run');
    expect(task.screen()).toContain('Done, unseen.');
    task.session.finish({ whenIdle: false });
    expect(await task.ended).toMatchObject({ kind: 'finished' });
  });
});
