import { execFileSync } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { TOKENS_PER_REPLY } from '../../../scripts/tools/models/scripted-model';
import { rateLimit, say, shell, writeFile } from '../../../scripts/tools/replies';
import { AGENT_NAMES } from '../../../src/workflow/model';
import { useAgentProject } from '../../support/agent-project';
import { statesOf, taskIn } from '../../support/project';
import { heldReply, MODES, readLastLine, sessionsOf } from '../rig';

describe.each(AGENT_NAMES)('%s in a workflow', (agent) => {
  const defaults = { agent, mode: MODES[agent] };

  test('resolves a conflict, and repairs a failed check in the same session', async () => {
    const { project, requests } = await useAgentProject(
      {
        defaults,
        tasks: [
          { id: 'red', run: 'echo red > colour.txt' },
          { id: 'blue', run: 'echo blue > colour.txt' },
          {
            id: 'paint',
            title: 'A title for people',
            dependencies: ['red', 'blue'],
            prompt: 'Paint the wall.',
            check: `cmp -s wall.txt colour.txt || { seq 500; echo "error: not $(cat colour.txt)"; seq 5000; exit 1; }`,
          },
        ],
      },
      ({ prompt, latest, turn }) => {
        if (prompt.includes('git merge')) {
          if (turn === 0) return say('Looks fine to me.');
          const told = latest.includes('not resolved yet');
          return told ? shell('echo purple > colour.txt') : say('Resolved.');
        }
        if (turn === 0) return writeFile('wall.txt', 'green\n');
        return latest.includes('not purple') ? shell('cp colour.txt wall.txt') : say('Painted.');
      },
    );

    const status = await project.run();

    expect(project.integrated(status)).toMatchObject({
      'colour.txt': 'purple\n',
      'wall.txt': 'purple\n',
    });
    expect(requests[0]!.prompt).toMatch(/echo blue[^]*echo red/);
    const painting = requests.filter(({ prompt }) => !prompt.includes('git merge'));
    expect(painting[0]!.prompt).toBe('Paint the wall.');
    expect([sessionsOf(painting), sessionsOf(requests)]).toEqual([1, 2]);
    expect(taskIn(status, 'paint').lastMessage).toBe('Painted.');
    expect(status.usage.outputTokens).toBe(requests.length * TOKENS_PER_REPLY.output);
    expect((await project.plait('logs', 'flow', 'paint')).stdout).toMatch(
      /not purple[^]*Painted\./,
    );
  });

  test('goes on in its session after a crash, a lost worktree, and a revision on a new runner', async () => {
    const { project, requests } = await useAgentProject(
      { defaults, tasks: [{ id: 'a', prompt: 'Write notes.', review: true }] },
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
  });

  test('a new session takes over from one that the agent has forgotten', async () => {
    const { project, requests } = await useAgentProject(
      { defaults, tasks: [{ id: 'a', prompt: 'Write notes.', allowEmpty: true }] },
      () => say('Done.'),
    );
    await project.run();
    const history = agent === 'claude' ? '.claude/projects' : '.codex/sessions';
    await rm(join(project.home, history), { recursive: true });

    await project.decide(0, 'revise', 'a', '-m', 'Add a second.');

    expect(requests.at(-1)?.prompt).toMatch(/^Write notes\.[^]*earlier session[^]*Add a second\.$/);
    expect(sessionsOf(requests)).toBe(2);
  });

  test('waits out a usage limit, starts nothing new meanwhile, and then reads its long prompt', async () => {
    let resetsAt: number | undefined;
    const { project, requests } = await useAgentProject(
      {
        defaults,
        maxConcurrency: 1,
        tasks: [
          { id: 'a', prompt: `${'Step.\n'.repeat(30_000)}The last step.`, allowEmpty: true },
          { id: 'b', prompt: 'Second.', allowEmpty: true },
        ],
      },
      ({ prompt, latest }) => {
        if (requests.length === 1) resetsAt = Date.now() + 8000;
        if (Date.now() < resetsAt!) return rateLimit(resetsAt);
        const file = /^\/.*\.md$/m.exec(prompt)?.[0];
        return file && latest.includes('Go on') ? readLastLine(agent, file, 30_001) : say('Done.');
      },
    );

    const { code, stderr } = await project.plait('run', 'flow', '--json');

    expect(code).toBe(0);
    expect(stderr).toMatch(/flow\/a: waiting \(rate-limit[^]*flow\/b: waiting \(rate-limit/);
    expect(requests.some(({ latest }) => latest.includes('The last step.'))).toBe(true);
    expect(sessionsOf(requests)).toBe(2);
  });
});
