import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { TOKENS_PER_REPLY } from '../../scripts/tools/models/scripted-model';
import {
  backgroundShell,
  say,
  shell,
  shellNeedingApproval,
  subagent,
  writeFile,
} from '../../scripts/tools/replies';
import { NATIVE_NAMES } from '../../src/workflow/model';
import { ENTER, heldReply, inTurn, notesIn, setUp, WRITE_LATE } from './rig';

const tokensOf = (replies: number) => ({
  inputTokens: replies * TOKENS_PER_REPLY.input,
  outputTokens: replies * TOKENS_PER_REPLY.output,
});

describe.each(NATIVE_NAMES)('%s', (name) => {
  test('finishes a turn, then goes on in the same session', async () => {
    const script = inTurn(writeFile('a.txt', 'a\n'), say('Wrote it.'), say('Revised it.'));
    const rig = await setUp(name, script);
    const first = await rig.start();
    const end = await first.ended;
    expect(end).toMatchObject({ kind: 'finished', lastMessage: 'Wrote it.', usage: tokensOf(2) });
    expect(await rig.read('a.txt')).toBe('a\n');
    expect(first.ids).toEqual([rig.model.requests[0]!.sessionId]);

    const second = await rig.start({ resume: first.ids[0], prompt: 'Revise it.' });
    const again = await second.ended;
    expect(again).toMatchObject({
      kind: 'finished',
      lastMessage: 'Revised it.',
      usage: tokensOf(1),
    });
    expect(rig.model.requests[2]).toMatchObject({ prompt: 'Do the task.', latest: 'Revise it.' });
    expect(second.ids).toEqual(first.ids);
    expect([...first.attentions, ...second.attentions]).toEqual([]);
    if (name === 'claude') expect(again.usage.costUsd).toBeLessThan(end.usage.costUsd!);
    expect(again.usage.costUsd !== null && again.usage.costUsd > 0).toBe(name === 'claude');
  });

  test('waits for a subagent that outlives the turn and for what it leaves running, and counts its tokens', async () => {
    const main = inTurn(subagent('Help.'), say('Handed over.'));
    const first = heldReply();
    const helper = inTurn(first.reply, backgroundShell(WRITE_LATE));
    const rig = await setUp(name, (request) => (request.subagent ? helper : main)(request));
    const task = await rig.start();
    await task.sees('Handed over.');
    await task.keepsRunning();
    first.give(shell('true'));
    await task.isHeldOpen();
    await rig.open();
    const end = await task.ended;
    expect(end).toMatchObject({ kind: 'finished', usage: tokensOf(rig.model.requests.length) });
    expect(rig.has('late.txt')).toBe(true);
    expect(rig.model.requests.find((request) => request.subagent)?.prompt).toBe('Help.');
    expect(task.attentions).toEqual([]);
  });

  test('waits for a background command', async () => {
    const rig = await setUp(name, inTurn(backgroundShell(WRITE_LATE)));
    const task = await rig.start();
    await task.isHeldOpen();
    await rig.open();
    expect(await task.ended).toMatchObject({ kind: 'finished' });
    expect(rig.has('late.txt')).toBe(true);
    expect(task.attentions).toEqual([]);
  });

  test('a session that compacts its history in mid-turn is still the same one', async () => {
    let steps = 0;
    const rig = await setUp(name, ({ latest }) => {
      if (latest.includes('COMPACTION')) return say('A summary.');
      return steps++ < 3 ? shell(`echo ${steps} >> steps.txt`) : say('Through.');
    });
    await rig.configureCodex((toml) => `model_auto_compact_token_limit = 1000\n${toml}`);
    const task = await rig.start({ env: { ...rig.env, CLAUDE_AUTOCOMPACT_PCT_OVERRIDE: '0.01' } });
    expect(await task.ended).toMatchObject({ kind: 'finished', lastMessage: 'Through.' });
    expect(rig.model.requests.at(-1)?.turn).toBeLessThan(3);
    expect(notesIn(rig.model.requests.at(-1)!)).toBe(1);
    expect([task.ids.length, task.attentions]).toEqual([1, []]);
  });

  test('what other sessions report, beside it or inside it, says nothing of this one', async () => {
    const last = heldReply();
    const rig = await setUp(name, (request) =>
      request.prompt === 'Do the task.'
        ? inTurn(shellNeedingApproval(nested), last.reply)(request)
        : say('The other is done.'),
    );
    // Neither agent hands these two on to its commands.
    const env = `PATH='${rig.env.PATH}' CLAUDE_CODE_OAUTH_TOKEN=${rig.env.CLAUDE_CODE_OAUTH_TOKEN}`;
    const nested = `${env} ${name} ${name === 'claude' ? '-p' : 'exec'} 'A nested task.' </dev/null`;
    const task = await rig.start();
    await task.needs('permission');
    task.press(ENTER);
    await expect.poll(() => rig.model.requests.at(-1)?.latest).toContain('The other is done.');
    const beside = await rig.run({ prompt: 'Another task.', folder: join(rig.root, 'beside') });
    expect(beside).toMatchObject({ kind: 'finished', usage: tokensOf(1) });
    last.give(say('This one is done.'));
    const end = await task.ended;
    expect(end).toMatchObject({ kind: 'finished', lastMessage: 'This one is done.' });
    expect([end.usage, task.ids.length]).toMatchObject([tokensOf(2), 1]);
  });

  test('finish when idle lets the turn end, though a server holds the task open', async () => {
    const last = heldReply();
    const rig = await setUp(name, inTurn(backgroundShell('sleep 600'), last.reply));
    const task = await rig.start();
    await rig.asked(2);
    task.session.finish({ whenIdle: true });
    last.give(say('It is serving.'));
    expect(await task.ended).toMatchObject({ kind: 'finished', lastMessage: 'It is serving.' });
  });

  test('a session that was stopped in mid-turn, with a server running, goes on in another worktree', async () => {
    const work = inTurn(backgroundShell('sleep 600'), heldReply().reply);
    const rig = await setUp(name, (request) => {
      if (request.latest.includes('Go on.')) return shell('touch here.txt');
      return request.turn > 1 ? say('Went on.') : work(request);
    });
    const task = await rig.start();
    await rig.asked(2);
    await expect.poll(() => task.ids).toHaveLength(1);
    task.session.stop();
    expect(await task.ended).toMatchObject({ kind: 'stopped', lastMessage: null });

    const cwd = rig.addWorktree();
    const end = await rig.run({ cwd, resume: task.ids[0], prompt: 'Go on.' });
    expect(end).toMatchObject({ kind: 'finished', lastMessage: 'Went on.', usage: tokensOf(2) });
    expect([existsSync(join(cwd, 'here.txt')), rig.has('here.txt')]).toEqual([true, false]);
    expect(rig.model.requests.at(-1)?.prompt).toContain('Do the task.');
  });
});
