import { describe, expect, test } from 'vitest';
import { backgroundShell, say, subagent, tool } from '../../scripts/tools/replies';
import { NATIVE_NAMES } from '../../src/workflow/model';
import { heldReply, inTurn, notesIn, setUp } from './rig';

describe.each(NATIVE_NAMES)('%s', (name) => {
  test('`done` waits for a subagent, which is not given the note', async () => {
    const last = heldReply();
    const main = inTurn(subagent('Help.'), say('Handed over.\nPLAIT: done'));
    const rig = await setUp(name, (request) => (request.subagent ? last.reply : main(request)));
    const task = await rig.start();
    await task.sees('Handed over.');
    await task.keepsRunning();
    last.give(say('PLAIT: blocked: only a subagent says so'));
    const end = await task.ended;
    expect([end.kind, 'blocked' in end]).toEqual(['finished', false]);
    const told = rig.model.requests.map((request) => [request.subagent, notesIn(request)]);
    expect(new Set(told.map(String))).toEqual(new Set(['false,1', 'true,0']));
  });

  test('a session that lacks the note gets it on resume, and a silent turn repeats no earlier line', async () => {
    const blocked = say('PLAIT: blocked: no key');
    const rig = await setUp(name, ({ turn }) => (turn === 0 ? blocked : say('')));
    const first = await rig.start({ statusNote: false });
    expect(await first.ended).not.toHaveProperty('blocked');
    const end = await rig.run({ resume: first.ids[0], prompt: 'Here is the key.' });
    expect([end.kind, 'blocked' in end]).toEqual(['finished', false]);
    expect(rig.model.requests.slice(0, 2).map(notesIn)).toEqual([0, 1]);
  });
});

test('`done` waits neither for a wake-up nor for a server that a subagent has left', async () => {
  const main = inTurn(
    tool('CronCreate', { cron: '0 0 1 1 *', prompt: 'Wake.' }),
    subagent('Help.'),
  );
  const helper = inTurn(backgroundShell('sleep 600'));
  const rig = await setUp('claude', (request) => {
    if (request.subagent) return helper(request);
    return request.turn < 2 ? main(request) : say('PLAIT: done');
  });
  expect(await rig.run()).toMatchObject({ kind: 'finished', lastMessage: 'PLAIT: done' });
  expect(rig.model.requests.filter((request) => request.subagent)).toHaveLength(2);
});

test.each([
  ['at once takes the work as it is', false, undefined],
  ['when idle still hears of a block', true, { kind: 'stated', why: 'no key' }],
])('in a cleared session, which has the note, finishing %s', async (_, whenIdle, blocked) => {
  const rig = await setUp('claude', inTurn(say('PLAIT: blocked: no key')));
  const task = await rig.start({ prompt: null });
  await task.needs('your-turn');
  await task.send('/clear');
  await expect.poll(() => rig.hookLog()).toContain('"clear"');
  await task.send('Try again');
  await expect.poll(() => task.lastMessages).toContain('PLAIT: blocked: no key');
  task.session.finish({ whenIdle });
  const end = await task.ended;
  expect(end.kind === 'finished' && end.blocked).toEqual(blocked);
  expect(rig.model.requests.map(notesIn)).toEqual([1]);
});
