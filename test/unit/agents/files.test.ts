import { execFileSync, execSync } from 'node:child_process';
import { appendFile, mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { beforeEach, describe, expect, test } from 'vitest';
import * as z from 'zod';
import { claude } from '../../../src/agents/claude/descriptor';
import { codex } from '../../../src/agents/codex/descriptor';
import { fitsMachine } from '../../../src/agents/in-extension';
import { locateAgent, programCommand } from '../../../src/agents/locate';
import { followHooks, installHook } from '../../../src/agents/session/hooks';
import { JsonLines } from '../../../src/agents/session/json-lines';
import { fitPrompt, longestPrompt } from '../../../src/agents/session/long-prompt';

let home: string;
beforeEach(async () => {
  home = await mkdtemp(join(tmpdir(), "plait's $home (1) "));
  return () => rm(home, { recursive: true });
});

async function program(path: string, content = '') {
  const file = join(home, path);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, content, { mode: 0o755 });
  return file;
}

describe('locating an agent', () => {
  const bare = () => ({ HOME: home, PATH: join(home, 'bin') });

  test('a variable named `path` does not hide the PATH', async () => {
    const executable = await program('bin/claude');
    const env = { path: join(home, 'notes'), ...bare() };
    expect((await locateAgent(claude, env))?.executable).toBe(executable);
  });

  test("the copy in the agent's newest editor extension comes last", async () => {
    const inClaude = (editor: string, version: string) =>
      program(
        `${editor}/extensions/anthropic.claude-code-${version}/resources/native-binary/claude`,
      );
    await inClaude('.vscode', '2.1.99-linux-x64');
    const newest = await inClaude('.cursor', '2.1.358-linux-x64');
    await inClaude('.vscode', 'helper-9.0.0');
    await program('.vscode-server/extensions/openai.chatgpt-26.1.0/bin/windows-x86_64/codex');
    const own = `${process.platform}-${process.arch}`;
    const ofCodex = await program(
      `.vscode-server/extensions/openai.chatgpt-26.1.0/bin/${own}/codex`,
    );

    expect((await locateAgent(claude, bare()))?.executable).toBe(newest);
    expect((await locateAgent(codex, bare()))?.executable).toBe(ofCodex);
    const installed = await program('.local/bin/claude');
    expect((await locateAgent(claude, bare()))?.executable).toBe(installed);
  });

  test.each([
    ['linux', 'x64', 'linux-x86_64'],
    ['linux', 'arm64', 'linux-aarch64'],
    ['darwin', 'arm64', 'macos-aarch64'],
    ['win32', 'x64', 'windows-x86_64'],
  ] as const)("on %s %s, an extension's build is %s", (platform, arch, build) => {
    const builds = [
      'linux-x86_64',
      'linux-aarch64',
      'macos-aarch64',
      'macos-x86_64',
      'windows-x86_64',
      'native-binary',
    ];
    expect(builds.filter((it) => fitsMachine(it, { platform, arch }))).toEqual([
      build,
      'native-binary',
    ]);
  });

  test('PATH comes before the usual places, and is left as it is', async () => {
    const executable = await program('bin/claude');
    await Promise.all([program('bin/node'), program('.local/bin/claude')]);
    expect(await locateAgent(claude, bare())).toEqual({ executable, env: bare() });
  });

  test.each([
    '.nvm/versions/node/v*.0.0/bin',
    '.local/share/fnm/node-versions/v*.0.0/installation/bin',
    '.asdf/installs/nodejs/*.0.0/bin',
    '.local/share/mise/installs/node/*.0.0/bin',
  ])('in %s it takes the newest Node that has the agent', async (pattern) => {
    const under = (version: string, name: string) =>
      program(join(pattern.replace('*', version), name));
    await Promise.all([
      program('bin/node'),
      under('9', 'codex'),
      under('22', 'node'),
      under('24', 'node'),
    ]);
    const executable = await under('22', 'codex');
    const env = { HOME: home, PATH: dirname(executable) + delimiter + bare().PATH };
    expect(await locateAgent(codex, bare())).toEqual({ executable, env });
  });

  test('an agent with no Node beside it is given one', async () => {
    await program('.npm-global/bin/codex');
    const node = await program('.volta/bin/node');
    expect((await locateAgent(codex, bare()))?.env.PATH?.split(delimiter)[0]).toBe(dirname(node));
  });

  test('a setting is a path or a name, and a wrong one finds nothing else', async () => {
    const [, own, named] = await Promise.all(
      ['bin/claude', 'my tools/cc', 'bin/work'].map((path) => program(path)),
    );
    expect((await locateAgent(claude, bare(), ' ~/my tools/cc '))?.executable).toBe(own);
    expect((await locateAgent(claude, bare(), 'work'))?.executable).toBe(named);
    expect(await locateAgent(claude, bare(), join(home, 'my tools'))).toBeNull();
  });

  test("npm's batch file is bypassed for the script that it starts", async () => {
    const shim = await program(
      'npm/codex.cmd',
      '"%_prog%"  "%dp0%\\node_modules\\codex.js" %*\r\n',
    );
    const file = await program('bin/node');
    const args = [join(home, 'npm', 'node_modules', 'codex.js'), 'a & b'];
    expect(await programCommand(shim, ['a & b'], bare())).toEqual({ file, args });
  });
});

test('the hook runs with or without a shell, needs no PATH, and keeps no tool data', async () => {
  const hook = await installHook(home);
  const input = JSON.stringify({
    hook_event_name: 'PermissionRequest',
    session_id: 'one',
    tool_name: 'Write',
    tool_input: { file_path: '.env', content: 'secret' },
    tool_response: 'secret',
  });
  const options = {
    input,
    env: { PATH: '', NODE_OPTIONS: '--require ./absent' },
    encoding: 'utf8',
  } as const;
  expect(execFileSync(hook.file, hook.args, options) + execSync(hook.line, options)).toBe('');
  const event = {
    event: 'PermissionRequest',
    sessionId: 'one',
    subagent: false,
    tool: 'Write',
    subject: '.env',
  };
  expect(await followHooks(hook).read()).toEqual([event, event]);
  expect(await readFile(hook.log, 'utf8')).not.toContain('secret');
});

test('the hook records the whole path of an edit, once it has happened', async () => {
  const hook = await installHook(home);
  const path = join('folder '.repeat(60), 'a.ipynb');
  for (const hook_event_name of ['PermissionRequest', 'PostToolUse']) {
    const tool_input = { notebook_path: join('..', path) };
    const event = { hook_event_name, session_id: 'one', cwd: join(home, 'work'), tool_input };
    execFileSync(hook.file, hook.args, { input: JSON.stringify(event) });
  }
  const events = await followHooks(hook).read();
  expect(events.map(({ edited }) => edited)).toEqual([undefined, join(home, path)]);
});

test('a followed file gives each row once, wherever its writes are cut', async () => {
  const file = join(home, 'rows');
  const lines = new JsonLines(file, z.object({ text: z.string() }));
  const rows = await lines.read();
  for (const byte of Buffer.from('{"text":"計画"}\nbroken\n{"text":1}\n{"text":"🧵"}\n')) {
    await appendFile(file, Buffer.of(byte));
    rows.push(...(await lines.read()));
  }
  expect(rows).toEqual([{ text: '計画' }, { text: '🧵' }]);
});

test.each([
  ['too many bytes', '計'.repeat(50_000)],
  ['a NUL', 'a\0b'],
])('a prompt with %s goes into a file', async (_, text) => {
  const { prompt } = await fitPrompt(text, home);
  expect(await readFile(prompt!.split('\n').at(-1)!, 'utf8')).toBe(text);
});

test('a prompt fits the command line of its system, even if quoting doubles it', () => {
  expect(longestPrompt('linux')).toBeLessThan(128 * 1024);
  expect(longestPrompt('darwin')).toBeLessThan(256 * 1024);
  expect(2 * longestPrompt('win32')).toBeLessThan(32_767);
});
