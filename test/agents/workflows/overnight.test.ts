import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { say, shell, shellNeedingApproval } from '../../../scripts/tools/replies';
import type { RunHistory } from '../../../src/protocol/history';
import { useAgentProject } from '../../support/agent-project';
import { stateOf, statesOf, taskIn, writer } from '../../support/project';
import { MODES } from '../rig';

const on = (agent: 'claude' | 'codex') => ({ agent, mode: MODES[agent] });

test.each([
  ['claude', 'usd=0.000001'],
  ['codex', 'tokens=10'],
] as const)(
  '%s is interrupted at a budget of %s, and goes on when it is raised',
  async (agent, budget) => {
    const tasks = [{ id: 'a', ...on(agent), prompt: 'Work.' }, writer('b', ['a'])];
    const { project, requests } = await useAgentProject(
      { tasks, notify: 'cat >> "$NOTES/events"' },
      ({ turn, whole }) => {
        if (whole.includes('left off')) return say('Done.');
        return turn === 0 ? shell('echo half > half') : shell('sleep 30');
      },
    );

    const paused = await project.run(3, '--budget', budget);
    expect([paused.state, statesOf(paused)]).toEqual([
      'paused',
      { a: 'waiting/budget', b: 'waiting/upstream' },
    ]);
    await expect
      .poll(() => readFileSync(join(project.notesFolder, 'events'), 'utf8'))
      .toContain('"event":"budget"');
    const paid = requests.length;
    await project.run(3);
    expect(requests).toHaveLength(paid);

    const done = await project.run(0, '--budget', 'none');
    expect(project.integrated(done).half).toBe('half\n');
    expect(new Set(requests.map(({ sessionId }) => sessionId)).size).toBe(1);
    expect(done.usage.costIncomplete).toBe(agent === 'codex' || undefined);
  },
);

test("a task's budget counts its reviewer, stops no other task, and lets finished work be accepted", async () => {
  const check = { ...on('codex'), prompt: 'Review it.' };
  const flow = (tokens: number) => ({
    budget: { usd: 100 },
    tasks: [
      { id: 'a', ...on('claude'), prompt: 'Work.', allowEmpty: true, check, budget: { tokens } },
      { id: 'b', ...on('claude'), prompt: 'Work.', allowEmpty: true, budget: { tokens: 1 } },
    ],
  });
  const { project, requests } = await useAgentProject(flow(1), ({ agent }) =>
    say(agent === 'codex' ? 'PLAIT: pass' : 'Done.'),
  );
  const { stderr, code } = await project.plait('run', 'flow');
  expect([code, stderr]).toEqual([3, expect.stringContaining('Codex reports no cost')]);
  expect(statesOf(await project.status())).toEqual({ a: 'waiting/budget', b: 'accepted' });

  project.workflow(flow(1e9));
  await project.run();
  expect(requests.map(({ agent }) => agent)).toEqual(['claude', 'claude', 'codex']);
  expect((await project.plait('status', 'flow')).stdout).toMatch(/done \(.* tokens, more than \$/);
});

test.each(['claude', 'codex'] as const)(
  '%s runs unattended on a machine where it has never run',
  async (agent) => {
    const tasks = [
      { id: 'asks', agent, prompt: 'Ask.', ...(agent === 'claude' && { mode: 'default' }) },
      { id: 'works', ...on(agent), prompt: 'Work.', cwd: 'app' },
    ];
    const { project } = await useAgentProject(
      { tasks },
      ({ turn, prompt }) => {
        if (turn > 0) return say('Done.');
        return prompt.startsWith('Ask') ? shellNeedingApproval('touch asked') : shell('touch made');
      },
      { 'app/keep': '' },
    );
    const { env } = project;
    const [state, config] = [
      join(env.CLAUDE_CONFIG_DIR ?? env.HOME!, '.claude.json'),
      join(env.CODEX_HOME!, 'config.toml'),
    ];
    rmSync(state);
    rmSync(join(env.CLAUDE_CONFIG_DIR!, 'settings.json'), { force: true });
    const untrusting = readFileSync(config, 'utf8').replace(/^\[projects.*\ntrust_level.*$/gm, '');
    expect(untrusting).not.toContain('trust');
    writeFileSync(config, untrusting);
    env.ANTHROPIC_API_KEY ??= env.ANTHROPIC_AUTH_TOKEN!;
    delete env.ANTHROPIC_AUTH_TOKEN;

    const status = await project.run(1, '--unattended');

    expect(stateOf(taskIn(status, 'asks'))).toBe('failed/unattended');
    expect(taskIn(status, 'asks').message).toContain('touch asked');
    expect(project.filesAt(taskIn(status, 'works').commit!)).toHaveProperty(['app/made']);
    expect(readFileSync(config, 'utf8')).not.toContain('trust');
    expect(existsSync(state) ? readFileSync(state, 'utf8') : '').not.toMatch(
      /"has(TrustDialogAccepted|CompletedOnboarding)": true/,
    );
  },
);

test.each(['claude', 'codex'] as const)(
  '`do` runs one task with %s, whose whole conversation is in its log',
  async (agent) => {
    const { project, requests } = await useAgentProject(
      { tasks: [writer('unused')] },
      ({ turn, latest }) => {
        if (turn === 0) return shell('seq 1001 1100; echo one > text');
        return latest.includes('Add more') ? shell('echo two > more') : say('It is written.');
      },
    );
    const flags = ['--agent', agent, '--mode', MODES[agent], '--check', 'test -e text'];
    const { workflow } = await project.json(0, 'do', 'Write the ${{ text }}.', ...flags);
    expect(workflow).toBe('do-write-the-text');
    await project.json(0, 'revise', workflow, 'task', '-m', 'Add more.');
    await project.json(0, 'wait', workflow);

    const { stdout } = await project.plait('logs', workflow, 'task');
    expect(stdout).toMatch(
      /User: Write the \$\{\{ text.*Tool call: .*seq 1001 1100.*Result: .*1001.*1100.*Agent: It is written.*User: .*Add more.*── Terminal ──/s,
    );
    const [history] = await project.json<RunHistory[]>(0, 'history', workflow);
    const session = { id: requests[0]!.sessionId, agent, role: 'work' };
    expect(history!.tasks[0]).toMatchObject({
      attempts: [{ sessions: [session, session] }],
      decisions: [{ decision: 'revise', detail: 'Add more.' }],
    });

    const paid = requests.length;
    for (const command of ['validate', 'run', 'land']) await project.json(0, command, workflow);
    expect(requests).toHaveLength(paid);
    expect(project.filesAt('HEAD')).toMatchObject({ text: 'one\n', more: 'two\n' });
    await project.refusal(2, 'do', 'Write.', '--agent', 'nobody');
  },
);

test("a new line in an upstream task's list costs one session", async () => {
  const flow = (lines: string) => ({
    tasks: [
      { id: 'plan', run: `printf '${lines}' > list` },
      {
        id: 'mod',
        dependencies: ['plan'],
        forEach: { lines: 'list' },
        ...on('claude'),
        prompt: 'Port ${{ item }}',
      },
    ],
  });
  const { project, requests } = await useAgentProject(flow('a'), ({ turn }) =>
    turn === 0 ? shell('touch "$PLAIT_ITEM"') : say('Done.'),
  );
  await project.run();
  requests.length = 0;
  project.workflow(flow('a\\nb'));
  expect(project.integrated(await project.run())).toMatchObject({ a: '', b: '', list: 'a\nb' });
  expect([...new Set(requests.map(({ prompt }) => prompt.trim()))]).toEqual(['Port b']);
});
