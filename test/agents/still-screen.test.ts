// Plait acts on a still screen only after some seconds. These tests mostly wait, so they run together.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { say } from '../../scripts/tools/replies';
import { QUIET_MS } from '../../src/agents/session/decide';
import { NATIVE_NAMES } from '../../src/workflow/model';
import { GATE, heldReply, inTurn, sessionTime, setUp } from './rig';

describe.concurrent.each(NATIVE_NAMES)('%s', (name) => {
  test("a prompt that the user's own hook blocks is not a finished task", async (context) => {
    const rig = await setUp(name, () => say('Never asked.'), { context });
    await rig.addOwnHook('UserPromptSubmit', 'echo Not allowed. >&2; exit 2');
    const task = await rig.start();
    if (name === 'codex') await task.trustHooks();
    await Promise.race([task.needs('your-turn'), task.ended]);
    expect(task.reasons().at(-1)).toBe('your-turn');
    expect(rig.model.requests).toEqual([]);
  });

  test('with hooks turned off, the person is asked', async (context) => {
    const rig = await setUp(name, () => say('Done, unseen.'), { context });
    await rig.configureClaude('settings.json', { disableAllHooks: true });
    await rig.configureCodex((toml) => toml.replace('[features]', '[features]\nhooks = false'));
    const task = await rig.start();
    await task.needs('your-turn', 'its hooks do not run');
    expect(task.screen()).toContain('Done, unseen.');
    task.session.finish({ whenIdle: false });
    expect(await task.ended).toMatchObject({ kind: 'finished' });
  });

  test('the trust dialog is left to the person', async (context) => {
    const answer = heldReply();
    const rig = await setUp(name, inTurn(answer.reply), { trusted: false, context });
    const task = await rig.start();
    await task.needs('startup', 'trust');
    expect(rig.model.requests).toEqual([]);
    await task.trustFolder();
    await context.expect.poll(task.reasons).toEqual(['startup', null]);
    answer.give(say('Done.'));
    expect(await task.ended).toMatchObject({ kind: 'finished' });
    expect(task.reasons()).toEqual(['startup', null]);
  });
});

test.concurrent('claude: without a status file, the person is asked', async (context) => {
  const rig = await setUp('claude', inTurn(), { context });
  await writeFile(join(rig.home, '.claude', 'sessions'), 'not a folder');
  const task = await rig.start();
  await task.needs('your-turn', 'status file');
  task.session.finish({ whenIdle: true });
  expect(await task.ended).toMatchObject({ kind: 'finished', lastMessage: 'Done.' });
});

test.concurrent('codex: the login screen is a failure, with the remedy', async (context) => {
  const rig = await setUp('codex', inTurn(), { context });
  await rig.configureCodex((toml) =>
    toml.replace('wire_api', 'requires_openai_auth = true\nwire_api'),
  );
  const message = expect.stringContaining('codex login');
  expect(await rig.run()).toMatchObject({ kind: 'failed', reason: 'auth', message });
});

test.concurrent('codex: a slow MCP server is not taken for a start-up dialog', async (context) => {
  const rig = await setUp('codex', inTurn(), { context });
  const script = `touch loading; ${GATE}; exec "$0" "$@"`;
  const server = {
    command: 'sh',
    args: ['-c', script, process.execPath, ...(await rig.mcpServer())],
    cwd: rig.cwd,
    // As for Plait's own server. Codex does not wait for an optional one.
    required: true,
    startup_timeout_sec: 120,
  };
  const table = Object.entries(server).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
  await rig.configureCodex((toml) => `${toml}[mcp_servers.slow]\n${table.join('')}`);
  const task = await rig.start();
  await context.expect.poll(() => rig.has('loading')).toBe(true);
  await sessionTime(1.2 * QUIET_MS);
  expect(rig.model.requests).toEqual([]);
  await rig.open();
  expect(await task.ended).toMatchObject({ kind: 'finished' });
  expect(task.attentions).toEqual([]);
});
