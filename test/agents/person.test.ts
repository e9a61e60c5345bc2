import { describe, expect, test } from 'vitest';
import { question, say, shellNeedingApproval, subagent } from '../../scripts/tools/replies';
import { AGENT_NAMES } from '../../src/workflow/model';
import { ENTER, ESCAPE, heldReply, inTurn, setUp } from './rig';

const COMMAND = 'echo yes > approved.txt';

describe.each(AGENT_NAMES)('%s', (name) => {
  test("an approval and a question need input, and answering is not the person's message", async () => {
    const [afterApproval, afterAnswer] = [heldReply(), heldReply()];
    const script = inTurn(shellNeedingApproval(COMMAND), afterApproval.reply, afterAnswer.reply);
    const rig = await setUp(name, script);
    const task = await rig.start();
    await task.needs('permission', COMMAND);
    task.press(ENTER);
    await expect.poll(task.reasons).toContain(null);
    afterApproval.give(question('Which colour?', ['Red', 'Blue']));
    await task.needs('question', 'Which colour?');
    task.press(ENTER);
    await expect.poll(() => task.attentions.at(-1)).toBeNull();
    afterAnswer.give(say('Red it is.'));
    expect(await task.ended).toMatchObject({ kind: 'finished', lastMessage: 'Red it is.' });
    expect(rig.has('approved.txt')).toBe(true);
    expect(rig.model.requests[2]?.latest).toContain('Red');
  });

  test("a subagent's approval needs input after the main turn", async () => {
    const request = heldReply();
    const main = inTurn(subagent('Help.'), say('Handed over.'));
    const rig = await setUp(name, (asked) =>
      (asked.subagent ? inTurn(request.reply) : main)(asked),
    );
    const task = await rig.start();
    await task.sees('Handed over.');
    request.give(shellNeedingApproval(COMMAND));
    await task.needs('permission', COMMAND);
    task.press(ENTER);
    expect(await task.ended).toMatchObject({ kind: 'finished' });
    expect(rig.has('approved.txt')).toBe(true);
  });

  test('a denied approval hands the turn to the person', async () => {
    const rig = await setUp(name, inTurn(shellNeedingApproval(COMMAND)));
    const task = await rig.start();
    await task.needs('permission');
    task.press(ESCAPE);
    await task.needs('your-turn');
    task.session.finish({ whenIdle: false });
    expect(await task.ended).toMatchObject({ kind: 'finished' });
    expect(rig.has('approved.txt')).toBe(false);
  });

  test("after an interruption, the end of every turn is the person's turn", async () => {
    const answer = heldReply();
    const rig = await setUp(
      name,
      ({ latest }) => (latest.includes('Try this.') ? answer : heldReply()).reply,
    );
    const task = await rig.start();
    await rig.asked(1);
    task.press(ESCAPE);
    await task.needs('your-turn');
    await task.send('Try this.');
    await expect.poll(task.reasons).toEqual(['your-turn', null]);
    answer.give(say('Tried it.'));
    await task.needs('your-turn');
    task.session.finish({ whenIdle: true });
    expect(await task.ended).toMatchObject({ kind: 'finished', lastMessage: 'Tried it.' });
  });

  test('a message typed in mid-turn is answered, and a cleared session is followed', async () => {
    const first = heldReply();
    const rig = await setUp(name, ({ latest }) =>
      latest === 'Do the task.' ? first.reply : say('Noted.'),
    );
    const task = await rig.start();
    await rig.asked(1);
    await task.send('Also this.');
    first.give(say('First part done.'));
    await task.needs('your-turn');
    expect(rig.model.requests.at(-1)?.latest).toContain('Also this.');

    await task.send('/clear');
    await expect.poll(task.screen).not.toContain('Noted.');
    await task.send('Start afresh.');
    await task.sees('Noted.');
    const { sessionId, prompt } = rig.model.requests.at(-1)!;
    expect(prompt).not.toContain('Do the task.');
    await expect.poll(() => task.ids).toEqual([rig.model.requests[0]!.sessionId, sessionId]);
    await task.needs('your-turn');
  });
});
