import { describe, expect, test } from 'vitest';
import { question, say, shellNeedingApproval, subagent } from '../../scripts/tools/replies';
import { TYPING_PAUSE_MS } from '../../src/agents/session/draft';
import { NATIVE_NAMES, type NativeName } from '../../src/workflow/model';
import { ENTER, ESCAPE, heldReply, inTurn, sessionTime, setUp } from './rig';

const COMMAND = 'echo yes > approved.txt';
const BACKSPACE = '\x7f';
/** Focus, the mouse, and replies about the terminal's identity and cursor. */
const REPORTS = ['\x1b[O', '\x1b[I', '\x1b[<35;9;9M', '\x1b[<64;9;9M', '\x1b[?1;2c', '\x1b[9;9R'];

async function typeUntilApproval(name: NativeName) {
  const first = heldReply();
  const task = await (await setUp(name, inTurn(first.reply))).start();
  await expect.poll(() => task.ids).toHaveLength(1);
  task.press('Half a thought');
  await task.sees('Half a thought');
  first.give(shellNeedingApproval(COMMAND));
  await task.needs('permission', COMMAND);
  return task;
}

test('codex: text that was typed before an approval is still unsent after it', async () => {
  const task = await typeUntilApproval('codex');
  await task.sees(/1\. Yes/);
  task.press(ENTER);
  await task.needs('your-turn');
  expect(task.screen()).toContain('Half a thought');
});

test('claude: text that is erased to get at an approval holds nothing up', async () => {
  const task = await typeUntilApproval('claude');
  await task.sees('Send or clear your message');
  task.press('\x15');
  await task.sees(/❯ 1\. Yes/);
  // It takes no answer at first, in case the key was meant for the message.
  await sessionTime(1000);
  task.press(ENTER);
  expect(await task.ended).toMatchObject({ kind: 'finished' });
});

describe.each(NATIVE_NAMES)('%s', (name) => {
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

  test("text that is typed and not sent makes it the person's turn, even once they erase it", async () => {
    const first = heldReply();
    const rig = await setUp(name, ({ latest }) =>
      latest === 'Do the task.' ? first.reply : say('Noted.'),
    );
    const task = await rig.start();
    await expect.poll(() => task.ids).toHaveLength(1);
    task.press('Wait');
    await task.sees('Wait');
    first.give(say('All done.\nPLAIT: done'));
    await task.needs('your-turn');
    task.press(BACKSPACE.repeat(4));
    await expect.poll(task.screen).not.toContain('Wait');
    await sessionTime(TYPING_PAUSE_MS);
    await task.keepsRunning();
    await task.send('Also this.');
    await task.sees('Noted.');
    task.session.finish({ whenIdle: true });
    expect(await task.ended).toMatchObject({ kind: 'finished', lastMessage: 'Noted.' });
  });

  test("a dialog's letters and digits, the terminal's reports and erased text hold nothing up", async () => {
    const last = heldReply();
    const script = inTurn(shellNeedingApproval(COMMAND), last.reply);
    const rig = await setUp(name, script, { trusted: false });
    const task = await rig.start();
    await task.needs('startup');
    task.press('zz');
    await task.trustFolder();
    await task.needs('permission', COMMAND);
    task.press(name === 'claude' ? '1' : 'y');
    await rig.asked(2);
    await expect.poll(() => task.attentions.at(-1)).toBeNull();
    task.press('Oops');
    await task.sees('Oops');
    task.press(BACKSPACE.repeat(4));
    for (const report of REPORTS) task.press(report);
    last.give(say('Done.'));
    expect(await task.ended).toMatchObject({ kind: 'finished', lastMessage: 'Done.' });
    expect(task.reasons()).not.toContain('your-turn');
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
