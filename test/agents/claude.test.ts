import { writeFile as save } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  apiError,
  backgroundShell,
  say,
  shell,
  tool,
  writeFile,
} from '../../scripts/tools/replies';
import { ENTER, inTurn, setUp } from './rig';

/** Sends the first end of a turn back to the model, slowly. */
const BLOCK_ONCE = `sleep 2; [ -e blocked ] || { touch blocked; echo 'Not yet.' >&2; exit 2; }`;

test("a mode overrides the user's default", async () => {
  const rig = await setUp('claude', inTurn(writeFile('a.txt', 'a\n')));
  const task = await rig.start({ mode: 'askForPermissions' });
  await task.needs('permission', 'a.txt');
  expect(rig.has('a.txt')).toBe(false);
});

test('an approval that raises no hook is named too', async () => {
  const rig = await setUp('claude', inTurn(shell('ls'), shell('sh build.sh')));
  await rig.configureClaude('settings.json', { permissions: {} });
  // Auto mode asks in this way when the service, like the scripted one, does not check actions.
  const task = await rig.start({ mode: 'auto' });
  await task.needs('question', 'dialog');
  await task.sees('enter to stay in auto mode');
  task.press(ENTER);
  await task.needs('permission', 'Bash: sh build.sh');
});

test("the user's own Stop hook prolongs the turn", async () => {
  const rig = await setUp('claude', inTurn(say('Early.'), say('Late.')));
  await rig.addOwnHook('Stop', BLOCK_ONCE);
  expect(await rig.run()).toMatchObject({ kind: 'finished', lastMessage: 'Late.' });
});

test('an error in a prolonged turn is a failure', async () => {
  const rig = await setUp('claude', ({ turn }) => (turn ? apiError(500, 'Down.') : say('Early.')));
  await rig.addOwnHook('Stop', BLOCK_ONCE);
  expect(await rig.run()).toMatchObject({ kind: 'failed', reason: 'api' });
});

test.each([
  ['a plain turn', []],
  ['a background command', [backgroundShell('sleep 4'), say('Started it.')]],
])('the offer of another default mode after %s holds nothing up', async (_, replies) => {
  const rig = await setUp('claude', inTurn(...replies));
  await rig.configureClaude('.claude.json', { hasSeenAutoDefaultNudge: false });
  const task = await rig.start();
  await task.sees('your default permission mode?');
  expect(await task.ended).toMatchObject({ kind: 'finished', lastMessage: 'Done.' });
  expect(task.attentions).toEqual([]);
});

test('a scheduled wake-up holds the task open', async () => {
  const rig = await setUp(
    'claude',
    inTurn(tool('CronCreate', { cron: '0 0 1 1 *', prompt: 'Wake.' })),
  );
  const task = await rig.start();
  await expect.poll(() => task.notes).toEqual([expect.stringContaining('holds the task open')]);
  task.session.finish({ whenIdle: true });
  expect(await task.ended).toMatchObject({ kind: 'finished' });
});

test('without credentials it fails as not logged in', async () => {
  const rig = await setUp('claude', inTurn());
  const { CLAUDE_CODE_OAUTH_TOKEN, ...env } = rig.env;
  expect(await rig.run({ env })).toMatchObject({ kind: 'failed', reason: 'auth' });
});

test('it is followed behind a wrapper script that moves its configuration', async () => {
  const rig = await setUp('claude', inTurn());
  const executable = join(rig.root, 'wrapper');
  const script = '#!/bin/sh\nCLAUDE_CONFIG_DIR="$HOME/.claude" claude "$@"\nexit $?\n';
  await save(executable, script, { mode: 0o755 });
  const env = { ...rig.env, CLAUDE_CONFIG_DIR: join(rig.root, 'elsewhere') };
  expect(await rig.run({ executable, env })).toMatchObject({ kind: 'finished' });
});

test('without a status file, the person is asked', async () => {
  const rig = await setUp('claude', inTurn());
  await save(join(rig.home, '.claude', 'sessions'), 'not a folder');
  const task = await rig.start();
  await task.needs('your-turn', 'status file');
  task.session.finish({ whenIdle: true });
  expect(await task.ended).toMatchObject({ kind: 'finished', lastMessage: 'Done.' });
});
