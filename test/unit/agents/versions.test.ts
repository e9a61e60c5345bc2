import { expect, test } from 'vitest';
import { readVersion } from '../../../src/agents/program';
import { descriptorOf, isTooOld } from '../../../src/workflow/model';

test.each([
  ['claude', '2.1.334 (Claude Code)\n', '2.1.334', true],
  ['claude', 'wrapper 1.4.0\r\n2.1.1000 (Claude Code)\r\n', '2.1.1000', false],
  ['claude', 'Now using node v20.20.2\n2.0.1 (Claude Code)\n', '2.0.1', true],
  ['claude', 'wrapper 1.4.0\n', null, false],
  ['codex', 'codex-cli 0.99.0\nWARNING: /opt/codex/9.9.9 is not writable\n', '0.99.0', true],
  ['codex', 'codex-cli 0.178.0-alpha.1\n', '0.178.0-alpha.1', false],
  ['codex', 'codex-cli 0.0.0\n', '0.0.0', false],
  ['copilot', "GitHub Copilot CLI 0.0.423.\nRun 'copilot update'.\n", '0.0.423', true],
  ['opencode', '1.19.5\n', '1.19.5', false],
])('%s that prints %j is version %s', (agent, output, version, tooOld) => {
  const descriptor = descriptorOf({ agent });
  expect([readVersion(descriptor, output), isTooOld(descriptor, version)]).toEqual([
    version,
    tooOld,
  ]);
});
