import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TOKENS_PER_REPLY } from '../../../scripts/tools/models/scripted-model';
import { say, shell, writeFile } from '../../../scripts/tools/replies';
import { NATIVE_NAMES } from '../../../src/workflow/model';
import { useAgentProject } from '../../support/agent-project';
import { limitFileSize } from '../../support/full-disk';
import { startOlderRunner } from '../../support/older-plait';
import { statesOf, taskIn, waitFor, type Project } from '../../support/project';
import { heldReply, MODES, sessionsOf } from '../rig';

/** Codex's sandbox would keep a command from writing outside its worktree. */
const SHELL_MODES = { ...MODES, codex: 'yolo' };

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

test.each(NATIVE_NAMES)(
  '%s goes on after an update, and after a kill in the middle of a tool call',
  async (agent) => {
    let killed = false;
    const { project, requests } = await useAgentProject(
      {
        defaults: { agent, mode: SHELL_MODES[agent], env: { OWN: 'own-secret' } },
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

test.each(NATIVE_NAMES)(
  '%s goes on in its session after a crash, a lost worktree, and a revision on a new runner',
  async (agent) => {
    const { project, requests } = await useAgentProject(
      {
        defaults: { agent, mode: MODES[agent] },
        tasks: [{ id: 'a', prompt: 'Write notes.', review: true }],
      },
      ({ latest, turn }) => {
        if (turn === 0) return writeFile('first.txt', 'first\n');
        if (latest.includes('Add a second.')) return writeFile('second.txt', 'second\n');
        const told = requests.some((request) => request.latest.includes('was deleted'));
        return told ? say('Written.') : heldReply().reply;
      },
    );
    const agentIsAlive = () =>
      execFileSync('ps', ['-Awwo', 'args'], { encoding: 'utf8' })
        .split('\n')
        .some((line) => line.includes(project.root) && line.includes('Write notes.'));
    await project.run(0, '--detach');
    await expect.poll(() => requests.length).toBe(2);
    // What was spent is on record before the launch ends.
    await project.until(({ usage }) => usage.outputTokens > 0);
    expect(agentIsAlive()).toBe(true);
    await project.killRunner();
    expect(statesOf(await project.status())).toEqual({ a: 'stopped/crash' });
    expect(agentIsAlive()).toBe(false);

    await project.run(0, '--detach');
    await expect.poll(() => requests.at(-1)?.latest).toContain('was interrupted');
    const stopped = await project.json(0, 'stop', 'flow');
    await rm(taskIn(stopped, 'a').worktree!, { recursive: true });
    expect(statesOf(await project.run(3))).toEqual({ a: 'review/requested' });

    await project.plait('shutdown');
    await project.decide(3, 'revise', 'a', '-m', 'Add a second.');
    const done = await project.decide(0, 'accept', 'a');

    expect(project.integrated(done)).toMatchObject({
      'first.txt': 'first\n',
      'second.txt': 'second\n',
    });
    expect(requests.at(-2)?.latest).toBe('Add a second.');
    expect(done.usage.outputTokens).toBe(4 * TOKENS_PER_REPLY.output);
    expect(sessionsOf(requests)).toBe(1);
    project.git('fsck', '--strict');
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
