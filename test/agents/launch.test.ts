import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { say, shell } from '../../scripts/tools/replies';
import type { ModelRequest } from '../../scripts/tools/scripted-agents';
import { inspect } from '../../src/agents/installation';
import { NATIVE_NAMES } from '../../src/workflow/model';
import { agentOf, inTurn, readLastLine, setUp } from './rig';

const MODELS = { claude: 'claude-sonnet-4-6', codex: 'gpt-6-luna' };

/** Without what Plait puts before a prompt that the agent would take for a command. */
const promptOf = (request?: ModelRequest) => request?.prompt.replace(/^( |Task:\n)/, '');

describe.each(NATIVE_NAMES)('%s', (name) => {
  test.each(['doctor', '!touch ran.txt'])('the prompt %j arrives as text', async (prompt) => {
    const rig = await setUp(name, inTurn());
    expect(await rig.run({ prompt })).toMatchObject({ kind: 'finished' });
    expect(promptOf(rig.model.requests[0])).toBe(prompt);
    expect(rig.has('ran.txt')).toBe(false);
  });

  test('a prompt too long for a command line can be read whole, with no approval', async () => {
    const prompt = Array.from({ length: 20_000 }, (_, line) => `Step ${line + 1}.`).join('\n');
    let file = '';
    const rig = await setUp(name, (request) => {
      file = request.prompt.split('\n').at(-1)!;
      return inTurn(readLastLine(name, file, 20_000))(request);
    });
    expect(await rig.run({ prompt })).toMatchObject({ kind: 'finished' });
    expect(rig.model.requests[1]?.latest).toContain('Step 20000.');
    expect(await readFile(file, 'utf8')).toBe(prompt);
    expect(file.startsWith(rig.cwd)).toBe(false);
  });

  test("a prompt like a flag, the model, the effort and the task's variables arrive; an outer session's do not", async () => {
    const rig = await setUp(name, inTurn(shell('env > env.txt')));
    const outer = ['CLAUDE_CODE_SIMPLE', 'CLAUDE_PID', 'CODEX_THREAD_ID', 'ELECTRON_RUN_AS_NODE'];
    const env = { ...rig.env, ...Object.fromEntries(outer.map((key) => [key, 'outer'])), OWN: 'x' };
    const choice = {
      model: MODELS[name],
      effort: 'high',
      prompt: '--help "quoted" $HOME `id` \\n\n\n\t計画 🧵',
    };
    expect(await rig.run({ env, ...choice })).toMatchObject({ kind: 'finished' });
    expect(rig.model.requests[0]).toMatchObject(choice);
    expect(await rig.read('env.txt')).toMatch(/^OWN=x$/m);
    expect(await rig.read('env.txt')).not.toMatch(/=outer$|ELECTRON/m);
  });

  test("the user's hooks, settings and MCP servers stay in force, and a slash command arrives as text", async () => {
    const rig = await setUp(name, inTurn(shell('while [ ! -e served ]; do sleep 0.1; done')));
    const mcp = { command: process.execPath, args: await rig.mcpServer() };
    const file = join(rig.home, name === 'claude' ? '.claude/settings.json' : '.codex/config.toml');
    await rig.addOwnHook('SessionStart', 'touch hooked');
    if (name === 'claude') {
      await rig.configureClaude('settings.json', { model: MODELS.claude });
      await rig.configureClaude('.claude.json', { mcpServers: { own: mcp } });
    } else {
      const own = `command = ${JSON.stringify(mcp.command)}\nargs = ${JSON.stringify(mcp.args)}`;
      await rig.configureCodex(
        (toml) => `model = "${MODELS.codex}"\n${toml}[mcp_servers.own]\n${own}\n`,
      );
      const review = await rig.start();
      await review.trustHooks();
      await review.ended;
    }
    const before = await readFile(file, 'utf8');
    const task = await rig.start({ prompt: '/status of the build' });
    expect(await task.ended).toMatchObject({ kind: 'finished' });
    expect(task.attentions).toEqual([]);
    expect([rig.has('hooked'), rig.has('served')]).toEqual([true, true]);
    expect(rig.model.requests.at(-1)?.model).toBe(MODELS[name]);
    expect(promptOf(rig.model.requests.at(-1))).toBe('/status of the build');
    expect(await readFile(file, 'utf8')).toBe(before);
  });

  test('the pinned program is the tested version, and a missing login is noticed', async () => {
    const rig = await setUp(name, () => say('Never asked.'));
    const version = agentOf(name).versions!.tested;
    const loggedIn = name === 'claude' ? true : null;
    expect(await inspect(agentOf(name), rig)).toEqual({ version, loggedIn });

    const { CLAUDE_CODE_OAUTH_TOKEN, ...env } = rig.env;
    await rig.configureCodex(() => '');
    expect(await inspect(agentOf(name), { ...rig, env })).toEqual({ version, loggedIn: false });
    expect(await inspect(agentOf(name), { executable: rig.root, env })).toEqual({
      version: null,
      loggedIn: null,
    });
  });
});
