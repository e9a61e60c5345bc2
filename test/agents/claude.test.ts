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
import { ENTER, GATE, inTurn, setUp, WRITE_LATE } from './rig';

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

test.each([
  ['goes on', say('Late.'), { kind: 'finished', lastMessage: 'Late.' }],
  ['fails', apiError(500, 'Down.'), { kind: 'failed', reason: 'api' }],
])("the user's own slow Stop hook prolongs a turn, which then %s", async (_, reply, end) => {
  const rig = await setUp('claude', ({ turn }) => (turn ? reply : say('Early.')));
  const blockOnce = `[ -e blocked ] || { touch blocked; ${GATE}; echo 'Not yet.' >&2; exit 2; }`;
  await rig.addOwnHook('Stop', blockOnce);
  const task = await rig.start();
  await expect.poll(() => rig.has('blocked')).toBe(true);
  await task.keepsRunning();
  await rig.open();
  expect(await task.ended).toMatchObject(end);
});

test.each([
  ['a plain turn', []],
  ['a background command', [backgroundShell(WRITE_LATE), say('Started it.')]],
])('the offer of another default mode after %s holds nothing up', async (_, replies) => {
  const rig = await setUp('claude', inTurn(...replies));
  await rig.configureClaude('.claude.json', { hasSeenAutoDefaultNudge: false });
  const task = await rig.start();
  if (replies.length > 0) {
    await task.isHeldOpen();
    await rig.open();
  }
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
  await task.isHeldOpen();
  task.session.finish({ whenIdle: true });
  expect(await task.ended).toMatchObject({ kind: 'finished' });
});

test('without credentials it fails as not logged in', async () => {
  const rig = await setUp('claude', inTurn());
  const { CLAUDE_CODE_OAUTH_TOKEN, ...env } = rig.env;
  expect(await rig.run({ env })).toMatchObject({ kind: 'failed', reason: 'auth' });
});

test("a mode overrides the user's default, also behind a wrapper script that moves the configuration", async () => {
  const rig = await setUp('claude', inTurn(writeFile('a.txt', 'a\n')));
  const executable = join(rig.root, 'wrapper');
  const script = '#!/bin/sh\nCLAUDE_CONFIG_DIR="$HOME/.claude" claude "$@"\nexit $?\n';
  await save(executable, script, { mode: 0o755 });
  const env = { ...rig.env, CLAUDE_CONFIG_DIR: join(rig.root, 'elsewhere') };
  const task = await rig.start({ executable, env, mode: 'askForPermissions' });
  await task.needs('permission', 'a.txt');
  expect(rig.has('a.txt')).toBe(false);
  await task.sees('Do you want to create');
  task.press(ENTER);
  expect(await task.ended).toMatchObject({ kind: 'finished' });
  expect(rig.has('a.txt')).toBe(true);
});
