import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { TOKENS_PER_REPLY } from '../../scripts/tools/models/scripted-model';
import { installPinnedAgents, OLDEST_AGENTS } from '../../scripts/tools/pinned-agents';
import { backgroundShell, say, shellNeedingApproval, writeFile } from '../../scripts/tools/replies';
import { startScriptedAgents } from '../../scripts/tools/scripted-agents';
import type { DoctorReport } from '../../src/protocol/replies';
import { NATIVE_NAMES } from '../../src/workflow/model';
import { statesOf, taskIn, useBuiltProject } from '../support/project';
import { dependencies } from './oldest/package.json';
import { agentOf, ENTER, inTurn, MODES, sessionsOf } from './rig';

const OLDEST = {
  claude: dependencies['@anthropic-ai/claude-code'],
  codex: dependencies['@openai/codex'],
};

const APPROVAL_DIALOG = /Do\s*you\s*want\s*to\s*proceed|Yes,\s*proceed/;

// The first run downloads them.
beforeAll(() => installPinnedAgents(OLDEST_AGENTS), 600_000);

test.each(NATIVE_NAMES)(
  'the oldest %s edits, asks for approval, takes a follow-up, is waited for and reports its usage',
  async (agent) => {
    const project = useBuiltProject({
      tasks: [{ id: 'a', agent, mode: MODES[agent], prompt: 'Do it.', review: true }],
    });
    const model = await startScriptedAgents({
      home: project.home,
      trusted: [project.path],
      programs: OLDEST_AGENTS,
      script: inTurn(
        writeFile('edited.txt', 'edited\n'),
        shellNeedingApproval('echo approved > approved.txt'),
        say('Did it.'),
        writeFile('revised.txt', 'revised\n'),
        backgroundShell('sleep 600'),
        say('Revised it.'),
      ),
    });
    onTestFinished(() => model.close());
    Object.assign(project.env, model.env, { PLAIT_CLAUDE_PATH: '', PLAIT_CODEX_PATH: '' });
    expect((await project.json<DoctorReport>(0, 'doctor')).agents).toContainEqual(
      expect.objectContaining({
        name: agent,
        version: OLDEST[agent],
        minimumVersion: OLDEST[agent],
        remedy: null,
      }),
    );

    expect(taskIn(await project.run(3), 'a')).toMatchObject({
      state: 'needs-input',
      reason: 'permission',
      message: expect.stringContaining('echo approved > approved.txt'),
    });
    const terminal = project.inTerminal('attach', 'flow', 'a');
    await expect.poll(terminal.text).toMatch(APPROVAL_DIALOG);
    terminal.pty.write(ENTER);
    expect(await terminal.exited).toBe(0);
    expect(statesOf(await project.json(3, 'wait', 'flow'))).toEqual({ a: 'review/requested' });

    await project.json(0, 'revise', 'flow', 'a', '-m', 'Revise it.');
    const revised = await project.until((status) => {
      const { lastMessage, state, message } = taskIn(status, 'a');
      return lastMessage === 'Revised it.' && (state !== 'running' || message !== null);
    });
    // Older releases of Codex do not tell of a command that is still running.
    expect(taskIn(revised, 'a')).toMatchObject({
      state: 'running',
      message: expect.stringContaining('holds the task open'),
    });
    expect(model.requests[3]?.latest).toContain('Revise it.');
    expect(sessionsOf(model.requests)).toBe(1);

    await project.decide(3, 'finish', 'a');
    const done = await project.decide(0, 'accept', 'a');
    expect(project.integrated(done)).toMatchObject({
      'edited.txt': 'edited\n',
      'approved.txt': 'approved\n',
      'revised.txt': 'revised\n',
    });
    expect(done.usage).toMatchObject({
      inputTokens: 6 * TOKENS_PER_REPLY.input,
      outputTokens: 6 * TOKENS_PER_REPLY.output,
    });
    expect((done.usage.costUsd ?? 0) > 0).toBe(agentOf(agent).reports === 'cost');
  },
);
