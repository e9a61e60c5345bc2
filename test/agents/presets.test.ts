import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { installPinnedAgents, PRESET_AGENTS } from '../../scripts/tools/pinned-agents';
import { apiError, say, tool } from '../../scripts/tools/replies';
import type { Script } from '../../scripts/tools/scripted-agents';
import { PRESETS } from '../../src/agents/presets';
import type { DoctorReport } from '../../src/protocol/replies';
import { useAgentProject } from '../support/agent-project';
import type { Files } from '../support/git-repository';
import { stateOf, taskIn } from '../support/project';

const TOOLS = {
  gemini: {
    shell: (command: string) => tool('run_shell_command', { command }),
    read: (file_path: string) => tool('read_file', { file_path }),
  },
  opencode: {
    shell: (command: string) => tool('bash', { command, description: 'Run it' }),
    read: (filePath: string) => tool('read', { filePath }),
  },
  copilot: {
    shell: (command: string) => tool('bash', { command, description: 'Run it' }),
    read: (path: string) => tool('view', { path }),
  },
};

const OPTIONS = {
  gemini: { model: 'gemini-2.5-pro' },
  opencode: { model: 'anthropic/claude-haiku-4-5', effort: 'high' },
  copilot: { model: 'claude-opus-4.6', effort: 'high' },
};

const usePresetProject = (definition: object, script: Script, files?: Files) =>
  useAgentProject(definition, script, files, PRESET_AGENTS);

beforeAll(() => installPinnedAgents(PRESET_AGENTS), 600_000);

describe.each(PRESETS)('$label', ({ id: agent, label, versions }) => {
  const { shell, read } = TOOLS[agent];

  test('does a task, reviews it, and is launched again with the findings', async () => {
    const prompt = '- Write $(the) text.\nBe brief.';
    const check = { agent, prompt: 'Review it.' };
    let reviews = 0;
    const { project, requests } = await usePresetProject(
      { tasks: [{ id: 'a', agent, mode: 'yolo', ...OPTIONS[agent], prompt, check: [check] }] },
      ({ prompt: told, turn }) => {
        if (told.includes('Review it.'))
          return say(++reviews === 1 ? 'Say please.\n\nPLAIT: fail' : 'Fine.\n\nPLAIT: pass');
        if (turn > 0) return say('Written.');
        return shell(told.includes('Say please.') ? 'echo please >> text' : 'echo rude > text');
      },
    );

    const status = await project.run();

    expect(project.integrated(status)).toMatchObject({ text: 'rude\nplease\n' });
    expect(taskIn(status, 'a')).toMatchObject({
      agent,
      lastMessage: expect.stringContaining('Written.'),
      checks: [{ kind: 'agent', name: agent, outcome: 'pass' }],
    });
    const launches = requests.filter((it) => it.turn === 0 && !it.prompt.includes('Review it.'));
    expect(launches.map((it) => it.prompt.includes(prompt))).toEqual([true, true]);
    expect(OPTIONS[agent].model).toContain(launches[0]!.model);
  });

  test('is pinned at the tested version, which `doctor` shows', async () => {
    const { project } = await usePresetProject({}, () => say('Never asked.'));
    expect((await project.json<DoctorReport>(0, 'doctor')).agents).toContainEqual(
      expect.objectContaining({ name: agent, version: versions!.tested, remedy: null }),
    );
  });

  test('without a mode, what needs an approval is not done, and the task is not accepted', async () => {
    const settings = { 'opencode.json': JSON.stringify({ permission: { bash: 'ask' } }) };
    const { project } = await usePresetProject(
      { tasks: [{ id: 'a', agent, prompt: 'Write it.' }] },
      ({ turn }) => (turn === 0 ? shell('echo made > made') : say('It was refused.')),
      settings,
    );

    const task = taskIn(await project.run(3), 'a');

    // Gemini CLI does not offer such a tool to its model at all.
    expect(stateOf(task)).toBe(agent === 'gemini' ? 'review/no-changes' : 'review/blocked');
    if (agent !== 'gemini') expect(task.message).toContain(`${label} needed an approval`);
    expect(project.filesAt(task.branch!)).not.toHaveProperty('made');
  });

  test('takes a prompt that starts with a slash as text, and may say that it is blocked', async () => {
    const prompt = '/init is broken. If you cannot fix it, end with:\nPLAIT: blocked';
    const { project, requests } = await usePresetProject(
      { tasks: [{ id: 'a', agent, prompt, allowEmpty: true }] },
      () => say('PLAIT: blocked: no key'),
    );

    expect(taskIn(await project.run(3), 'a')).toMatchObject({
      reason: 'blocked',
      message: 'no key',
    });
    expect(requests[0]!.prompt).toContain(prompt);
  });

  test("fails when its model's service refuses it", async () => {
    const { project } = await usePresetProject(
      { tasks: [{ id: 'a', agent, prompt: '42', allowEmpty: true }] },
      () => apiError(400, 'No such model'),
    );

    const task = taskIn(await project.run(1), 'a');

    expect(stateOf(task)).toBe('failed/exit');
    expect(task.message).toContain(`${label} exited with code`);
    expect((await project.plait('logs', 'flow', 'a')).stdout).toContain('No such model');
  });

  test('may read a prompt that is too long for a command line, without a mode', async () => {
    const prompt = `The word is marzipan.\n${'Padding.\n'.repeat(14_000)}`;
    const { project, requests } = await usePresetProject(
      { tasks: [{ id: 'a', agent, prompt, allowEmpty: true }] },
      ({ prompt: told, turn }) =>
        turn === 0 ? read(/\/\S*message\.md/.exec(told)![0]) : say('Read.'),
    );

    await project.run();

    expect(requests[0]!.prompt).toContain(join(project.path, '.git'));
    expect(requests[1]!.latest).toMatch(/marzipan|too large/);
  });
});

test('OpenCode resolves a conflict, and is declared with other arguments', async () => {
  const command = ['opencode', 'run', '--model', 'anthropic/claude-haiku-4-5', '${{ prompt }}'];
  const { project, requests } = await usePresetProject(
    {
      agents: { quick: { command } },
      mergeConflictAgent: { agent: 'opencode' },
      tasks: [
        { id: 'red', agent: 'quick', prompt: 'Paint' },
        { id: 'blue', run: 'echo blue > colour' },
      ],
    },
    ({ prompt, turn }) =>
      turn > 0
        ? say('Done.')
        : TOOLS.opencode.shell(`echo ${prompt === 'Paint' ? 'red' : 'purple'} > colour`),
  );

  expect(project.integrated(await project.run())).toMatchObject({ colour: 'purple\n' });
  expect(requests.filter((it) => it.turn === 0).map((it) => it.model)).toEqual([
    'claude-haiku-4-5',
    'claude-sonnet-4-5',
  ]);
});
