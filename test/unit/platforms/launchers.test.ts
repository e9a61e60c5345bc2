import { expect, test } from 'vitest';
import { apiKeyHelper } from '../../../src/agents/claude/driver';
import { hookSource } from '../../../src/agents/codex/driver';
import { hookLauncher, hookVariables } from '../../../src/agents/session/hook-launcher';
import { batchFile } from '../../../src/common/batch-file';
import { mcpCommand } from '../../../src/extension/setup/launchers';

const ENV = { ComSpec: 'C:\\Windows\\cmd.exe', Path: 'C:\\tools' };
const POSIX = ['linux', 'darwin'] as const;

test.for(POSIX)('on %s, the hook and the MCP server start by their paths', (platform) => {
  const hook = hookLauncher('/R&D (1)', ['/bin/node'], ENV, platform);

  expect([hook.file, ...hook.args]).toEqual(['/bin/sh', '/R&D (1)/hook.sh']);
  expect(hook.line).toBe("/bin/sh '/R&D (1)/hook.sh'");
  expect(hookVariables(hook, ENV)).toEqual({});
  expect(mcpCommand('/R&D/plait', ENV, platform)).toEqual({ command: '/R&D/plait', args: ['mcp'] });
});

test('on win32, cmd.exe gets a path in quotes or with carets', () => {
  const hook = hookLauncher('C:\\R&D(1)\\a^b50%', ['C:\\node.exe'], ENV, 'win32');

  expect([hook.file, ...hook.args]).toEqual([
    ...[ENV.ComSpec, '/d', '/c', '@'],
    'C:\\R^&D^(1^)\\a^^b50^%\\bin\\plait-hook.cmd',
  ]);
  expect(mcpCommand('C:\\R & D\\plait', ENV, 'win32')).toEqual({
    command: ENV.ComSpec,
    args: ['/d', '/c', '@', 'C:\\R & D\\plait.cmd', 'mcp'],
  });
});

test('on win32, any shell finds the hook on the PATH', () => {
  const hook = hookLauncher('C:\\R&D', ['C:\\node.exe'], ENV, 'win32');

  expect(hook.line).toBe('plait-hook');
  expect(Object.keys(hook.scripts)).toEqual([
    'C:\\R&D\\bin\\plait-hook',
    'C:\\R&D\\bin\\plait-hook.cmd',
  ]);
  expect(hookVariables(hook, ENV)).toEqual({ Path: 'C:\\R&D\\bin;C:\\tools' });
  expect(hookVariables(hook, { PATH: 'C:\\own' })).toEqual({ PATH: 'C:\\R&D\\bin;C:\\own' });
});

test('a batch file does without the name of the user, and so without a code page', () => {
  const paths = { A: 'C:\\Users\\Zoë\\50%\\cli.js', B: 'C:\\Program Files\\Code.exe' };

  expect(batchFile('C:\\Users\\Zoë\\bin', paths, ['run']).split('\r\n')).toEqual([
    '@setlocal DisableDelayedExpansion',
    '@set "A=%~dp0..\\50%%\\cli.js"',
    '@set "B=C:\\Program Files\\Code.exe"',
    '@run',
    '',
  ]);
});

test('any other path beyond ASCII is read as UTF-8, and the code page is put back', () => {
  const lines = batchFile('C:\\bin', { A: 'D:\\软件\\Code.exe' }, ['run']).split('\r\n');

  expect(lines.slice(1, -1)).toEqual([
    expect.stringMatching(/chcp\.com \^<nul'\) do @set "PLAIT_CODE_PAGE=%%p"$/),
    expect.stringMatching(/chcp\.com 65001 >nul <nul$/),
    '@set "A=D:\\软件\\Code.exe"',
    expect.stringMatching(/chcp\.com %PLAIT_CODE_PAGE% >nul <nul$/),
    '@run',
  ]);
});

test.for([
  ['linux', '/<session-flags>/config.toml', 'printf %s "$ANTHROPIC_API_KEY"'],
  ['darwin', '/<session-flags>/config.toml', 'printf %s "$ANTHROPIC_API_KEY"'],
  ['win32', 'C:\\<session-flags>\\config.toml', 'echo %ANTHROPIC_API_KEY%'],
] as const)('what the agents are told on %s', ([platform, source, helper]) => {
  expect([hookSource(platform), apiKeyHelper(platform)]).toEqual([source, helper]);
});
