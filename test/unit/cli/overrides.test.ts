import { expect, test } from 'vitest';
import { overrideLines, summary } from '../../../src/cli/view/run';
import type { RunStatus } from '../../../src/protocol/status';

const usage = { inputTokens: 0, outputTokens: 0, costUsd: null };
const plain = (_style, text: string) => text;
const accepted = (id: string, more: object = {}) => ({
  ...{ id, title: id, state: 'accepted', reason: null, message: null, lastMessage: null },
  ...{
    resumeAt: null,
    workedMs: 0,
    workingSince: null,
    usage,
    worktree: null,
    snapshots: [],
    warnings: [],
    checks: [],
    forecast: [],
    changedFiles: null,
    resolvedConflicts: [],
  },
  ...more,
});
const status = {
  ...{ workflow: 'flow', runNumber: 1, state: 'landed', usage },
  tasks: [accepted('a'), accepted('b', { overridden: true, message: '`npm test`\nfailed.' })],
  integration: accepted('@integration', { overridden: true, message: 'finalCheck failed.' }),
} as unknown as RunStatus;

test('the table marks only the results that were accepted despite a check', () => {
  expect(summary(status, plain).slice(1, 4)).toEqual([
    '  ✓ a             accepted',
    '  ✓ b             accepted (overridden)',
    '  ✓ @integration  accepted (overridden)',
  ]);
});

test('land names each override with its check, on one line', () => {
  expect(overrideLines(status, plain)).toEqual([
    '  b: accepted (overridden): `npm test` failed.',
    '  @integration: accepted (overridden): finalCheck failed.',
  ]);
});
