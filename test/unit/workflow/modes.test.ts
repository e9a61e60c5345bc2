import { describe, expect, test } from 'vitest';
import { claudePermissionMode } from '../../../src/agents/claude/descriptor';
import { parseCodexMode } from '../../../src/agents/codex/descriptor';
import { isFullAccess } from '../../../src/workflow/agent-choice';
import { onlyProblemOf, problemsOf, tasks, workflowOf } from './parsing';

describe('modes', () => {
  test('of Claude Code are passed on by name', () => {
    const modes = ['yolo', 'askForPermissions', 'Accept_Edits', 'someNewMode'];
    expect(modes.map(claudePermissionMode)).toEqual([
      'bypassPermissions',
      'default',
      'acceptEdits',
      'someNewMode',
    ]);
  });

  test('of Codex are a word or a list of settings', () => {
    expect(['yolo', 'auto', 'approve-for-me'].map(parseCodexMode)).toEqual([
      { kind: 'yolo' },
      { kind: 'approve-for-me' },
      { kind: 'approve-for-me' },
    ]);
    const all =
      'sandbox=read-only, ask-for-approval=never,approvals_reviewer=user,network_access=yes,search=false';
    expect(parseCodexMode(all)).toEqual({
      kind: 'settings',
      sandbox: 'read-only',
      askForApproval: 'never',
      approvalsReviewer: 'user',
      networkAccess: true,
      search: false,
    });
    expect(isFullAccess({ agent: 'codex' }, 'sandbox=danger-full-access')).toBe(true);
    expect(isFullAccess({ agent: 'codex' }, all)).toBe(false);
  });

  test("of Codex include the name of yolo's flag", () => {
    const mode = 'dangerously-bypass-approvals-and-sandbox';
    expect(workflowOf(tasks(`id: a, prompt: x, agent: codex, mode: ${mode}`)).tasks).toHaveLength(
      1,
    );
    expect(parseCodexMode(mode)).toEqual({ kind: 'yolo' });
    expect(isFullAccess({ agent: 'codex' }, mode)).toBe(true);
  });

  test.each([
    ['agent: claude, mode: acceptEdit', 'Did you mean "acceptEdits"?'],
    ['mode: acceptEdit', 'Did you mean "acceptEdits"?'],
    ['agent: claude, mode: someNewMode', 'Use askForPermissions, '],
    ['agent: claude, mode: solo', 'Use askForPermissions, '],
    ['agent: claude, mode: approve-for-me', 'of Claude Code'],
    ['mode: sandbox=open', 'of any agent'],
  ])('that nobody knows get a warning: %s', (fields, words) => {
    expect(onlyProblemOf(tasks(`id: a, prompt: x, ${fields}`))).toMatchObject({
      severity: 'warning',
      code: 'unknown-mode',
      message: expect.stringContaining(words) as string,
    });
  });

  test.each(['Accept_Edits', 'approve-for-me', 'search=yes'])('%s needs no agent', (mode) => {
    expect(problemsOf(tasks(`id: a, prompt: x, mode: ${mode}`))).toEqual([]);
  });

  test.each([
    ['codex', 'acceptEdits'],
    ['codex', 'sandbox=open'],
    ['codex', 'colour=red'],
    ['codex', 'search=yes,search=no'],
    ['claude', 'sandbox=read-only'],
  ])('%s refuses %s', (agent, mode) => {
    const text = `defaults: { agent: ${agent} }\n${tasks(`id: a, prompt: x, mode: "${mode}"`)}`;
    expect(problemsOf(text)).toEqual(['3:31 invalid-mode']);
  });
});
