import { mkdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import which from 'which';
import {
  apiError,
  backgroundShell,
  say,
  shell,
  shellNeedingApproval,
  writeFile,
} from '../../../scripts/tools/replies';
import type { DoctorReport } from '../../../src/protocol/replies';
import { NATIVE_NAMES } from '../../../src/workflow/model';
import { useAgentProject } from '../../support/agent-project';
import { statesOf, taskIn } from '../../support/project';
import { agentOf, ENTER, inTurn, MODES, sessionsOf } from '../rig';

test('both agents, found under nvm, work in one workflow with a person at hand', async () => {
  const scripts = {
    claude: inTurn(shellNeedingApproval('echo approved > asked.txt')),
    codex: inTurn(shell('cp asked.txt copy.txt'), backgroundShell('sleep 600'), say('Serving.')),
  };
  const { project } = await useAgentProject(
    {
      tasks: [
        { id: 'ask', agent: 'claude', prompt: 'Ask first.' },
        { id: 'serve', dependencies: ['ask'], mode: MODES.codex, prompt: 'Copy it, and serve.' },
      ],
    },
    (request) => scripts[request.agent](request),
  );
  const link = async (folder: string, names: string[]) => {
    await mkdir(folder, { recursive: true });
    for (const name of names) {
      await symlink(await which(name, { path: project.env.PATH }), join(folder, name));
    }
    return folder;
  };
  const bin = await link(join(project.home, '.nvm/versions/node/v22.0.0/bin'), [
    'node',
    ...NATIVE_NAMES,
  ]);
  // As in an editor that was started from a dock: neither the agents nor Node.
  const PATH = await link(join(project.root, 'system'), ['git', 'sh', 'bash', 'cp', 'ps', 'sleep']);
  Object.assign(project.env, { PATH, PLAIT_DEFAULT_AGENT: 'codex' });

  expect((await project.json<DoctorReport>(0, 'doctor')).agents).toMatchObject(
    NATIVE_NAMES.map((name) => {
      const testedVersion = agentOf(name).versions!.tested;
      return { path: join(bin, name), version: testedVersion, testedVersion, remedy: null };
    }),
  );
  expect(taskIn(await project.run(3), 'ask')).toMatchObject({
    state: 'needs-input',
    reason: 'permission',
    message: 'Bash: echo approved > asked.txt',
  });

  const [watching, answering] = [1, 2].map(() => project.inTerminal('attach', 'flow', 'ask'));
  for (const { text } of [watching!, answering!]) {
    await expect.poll(text).toMatch(/Do\s*you\s*want\s*to\s*proceed/);
  }
  answering!.pty.write(ENTER);
  expect(await Promise.all([watching!.exited, answering!.exited])).toEqual([0, 0]);
  expect(watching!.text()).toContain('Done.');

  const held = await project.until((status) => taskIn(status, 'serve').message !== null);
  expect(taskIn(held, 'serve')).toMatchObject({
    state: 'running',
    message: expect.stringContaining('finish the task'),
    lastMessage: 'Serving.',
  });
  expect(taskIn(await project.json(0, 'finish', 'flow', 'serve'), 'serve').state).toBe('accepted');
  const done = await project.json(0, 'wait', 'flow');
  expect(project.integrated(done)['copy.txt']).toBe('approved\n');
});

test.each(NATIVE_NAMES)(
  '%s: an API error fails the run; words alone stop for review, where the session opens',
  async (agent) => {
    let broken = true;
    const { project, requests } = await useAgentProject(
      { tasks: [{ id: 'a', agent, mode: MODES[agent], prompt: 'Do it.' }] },
      ({ latest }) => {
        if (broken) return apiError(500, 'Down.');
        return latest.includes('Use blue') ? writeFile('blue.txt', 'blue\n') : say('Which colour?');
      },
    );
    const failed = await project.run(1);
    expect(statesOf(failed)).toEqual({ a: 'failed/api' });
    expect(taskIn(failed, 'a').message).toContain('Check the connection and the service');
    broken = false;
    const { stdout } = await project.plait('run', 'flow');
    expect(stdout).toMatch(/review \(no-changes\)[^]*Which colour\?/);

    const terminal = project.inTerminal('attach', 'flow', 'a');
    await project.untilTask('a', 'needs-input/your-turn');
    await expect.poll(terminal.text).toMatch(/Which\s*colour/);
    terminal.pty.write('\x1b[200~Use blue\x1b[201~');
    await expect.poll(terminal.text).toMatch(/Use\s*blue/);
    terminal.pty.write(ENTER);
    await expect.poll(() => requests.some(({ latest }) => latest.includes('Use blue'))).toBe(true);
    await project.json(0, 'finish', 'flow', 'a', '--when-idle');
    const done = await project.until(({ state }) => state === 'done');

    expect(project.integrated(done)['blue.txt']).toBe('blue\n');
    expect(sessionsOf(requests)).toBe(1);
  },
);

test('a conflict that the agent leaves alone for three rounds goes to a person', async () => {
  const tasks = ['red', 'blue'].map((id) => ({ id, run: `echo ${id} > colour.txt` }));
  const { project, requests } = await useAgentProject({ tasks }, () => say('Resolved.'));

  expect((await project.run(3)).integration).toMatchObject({
    state: 'needs-input',
    reason: 'conflict',
    message: expect.stringContaining('3 rounds'),
  });
  expect([requests.length, sessionsOf(requests)]).toEqual([3, 1]);
});
