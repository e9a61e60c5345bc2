import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { say, shell, writeFile } from '../../../scripts/tools/replies';
import { useAgentProject } from '../../support/agent-project';
import { limitFileSize } from '../../support/full-disk';
import { startOlderRunner } from '../../support/older-plait';
import { statesOf, taskIn, waitFor, type Project } from '../../support/project';

const MODES = { claude: 'acceptEdits', codex: 'yolo' };

/** Every live process that a task of this project has started, however it detached. */
function taskProcesses({ path }: Project) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/environ`, 'utf8').includes(`PLAIT_REPO=${path}\0`);
    } catch {
      return false;
    }
  });
}

test.each(['claude', 'codex'] as const)(
  '%s goes on after an update, and after a kill in the middle of a tool call',
  async (agent) => {
    let killed = false;
    const { project, requests } = await useAgentProject(
      {
        defaults: { agent, mode: MODES[agent], env: { OWN: 'own-secret' } },
        tasks: [
          { id: 'gate', run: waitFor('go') },
          { id: 'a', dependencies: ['gate'], prompt: 'Write a.' },
          { id: 'b', dependencies: ['a'], prompt: 'Write b.' },
        ],
      },
      ({ prompt, turn }) => {
        if (prompt === 'Write a.') return turn === 0 ? writeFile('a.txt', 'a\n') : say('Done.');
        if (turn === 0) return writeFile('b.txt', 'b\n');
        return killed ? say('Done.') : shell('touch "$NOTES/begun"; nohup sleep 600');
      },
    );
    project.env.FROM_CALLER = 'caller-secret';
    startOlderRunner(project, 'run', 'flow', '--detach');
    project.open('go');
    await expect.poll(() => readdirSync(project.notesFolder)).toContain('begun');
    expect(taskProcesses(project).length).toBeGreaterThan(1);
    await project.killRunner();
    killed = true;

    const status = await project.status();
    expect(statesOf(status)).toMatchObject({ a: 'accepted', b: 'stopped/crash' });
    expect(taskProcesses(project)).toEqual([]);
    expect(project.at(taskIn(status, 'b').worktree!).read('b.txt')).toBe('b\n');

    expect(project.integrated(await project.run())).toMatchObject({
      'a.txt': 'a\n',
      'b.txt': 'b\n',
    });
    expect(requests.filter(({ prompt }) => prompt === 'Write a.')).toHaveLength(2);
    expect(new Set(requests.map(({ sessionId }) => sessionId)).size).toBe(2);
    project.git('fsck', '--strict');
    const records = project.at(join(project.path, '.git/plait'));
    const found = (text: string) =>
      records.git('grep', '--no-index', '-l', '-e', text, '-e', 'Plait 0.0.1 serves');
    expect(found('-secret')).toBe('runner.log');
  },
);

test('a session that ends on a full disk is not paid for again', async () => {
  let runner = 0;
  const { project, requests } = await useAgentProject(
    { tasks: [{ id: 'a', agent: 'claude', mode: MODES.claude, prompt: 'Write a.' }] },
    ({ turn }) => {
      if (turn === 0) return writeFile('a.txt', 'a\n');
      limitFileSize(runner, 1);
      return say('All of it is written.');
    },
  );
  runner = await project.runnerPid();
  await project.run(0, '--detach');
  await project.until(({ problem, tasks }) => !!problem && tasks[0]!.lastMessage !== null);
  limitFileSize(runner, 'unlimited');
  await project.json(0, 'wait', 'flow');
  await project.plait('shutdown');

  expect(taskIn(await project.status(), 'a')).toMatchObject({
    state: 'accepted',
    lastMessage: 'All of it is written.',
  });
  expect(requests).toHaveLength(2);
});
