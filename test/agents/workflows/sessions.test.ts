import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { TOKENS_PER_REPLY } from '../../../scripts/tools/models/scripted-model';
import { rateLimit, say, shell, writeFile } from '../../../scripts/tools/replies';
import { NATIVE_NAMES } from '../../../src/workflow/model';
import { useAgentProject } from '../../support/agent-project';
import { taskIn } from '../../support/project';
import { MODES, readLastLine, sessionsOf } from '../rig';

describe.each(NATIVE_NAMES)('%s in a workflow', (agent) => {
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
    const askedTooSoon: string[] = [];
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
        if (Date.now() < resetsAt!) {
          if (latest !== requests[0]!.latest) askedTooSoon.push(latest);
          return rateLimit(resetsAt);
        }
        const file = /^\/.*\.md$/m.exec(prompt)?.[0];
        return file && latest.includes('Go on') ? readLastLine(agent, file, 30_001) : say('Done.');
      },
    );

    const { code, stderr } = await project.plait('run', 'flow', '--json');

    expect(code).toBe(0);
    expect(askedTooSoon).toEqual([]);
    expect(stderr).toMatch(/flow\/a: waiting \(rate-limit[^]*flow\/b: waiting \(rate-limit/);
    expect(requests.some(({ latest }) => latest.includes('The last step.'))).toBe(true);
    expect(sessionsOf(requests)).toBe(2);
  });
});
