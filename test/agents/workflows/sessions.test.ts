import { expect, describe, test } from 'vitest';
import {
  apiError,
  rateLimit,
  say,
  shell,
  shellNeedingApproval,
  writeFile,
} from '../../../scripts/tools/replies';
import { useAgentProject } from '../../support/agent-project';
import { statesOf, stateOf, taskIn } from '../../support/project';

const MODES = {
  claude: 'acceptEdits',
  codex: 'sandbox=workspace-write,ask-for-approval=on-request',
};
const sessionsOf = (requests) => new Set(requests.map(({ sessionId }) => sessionId)).size;
const never = () => new Promise<never>(() => undefined);

describe.each(['claude', 'codex'] as const)('%s in a workflow', (agent) => {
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
            check: 'cmp wall.txt colour.txt || { echo "error: wrong colour"; seq 500; exit 1; }',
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
        return latest.includes('wrong colour') ? shell('cp colour.txt wall.txt') : say('Painted.');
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
    expect(status.usage.outputTokens).toBeGreaterThan(0);
    expect((await project.plait('logs', 'flow', 'paint')).stdout).toMatch(
      /wrong colour[^]*Painted\./,
    );
  });

  test('goes on in its session after a crash, and after revise on a new runner', async () => {
    const { project, requests } = await useAgentProject(
      { defaults, tasks: [{ id: 'a', prompt: 'Write notes.', review: true }] },
      ({ latest, turn }) => {
        if (turn === 0) return writeFile('first.txt', 'first\n');
        if (latest.includes('Add a second.')) return writeFile('second.txt', 'second\n');
        const resumed = requests.some((request) => request.latest.includes('was interrupted'));
        return resumed ? say('Written.') : never();
      },
    );
    await project.run(0, '--detach');
    await expect.poll(() => requests.length).toBe(2);
    await project.killRunner();
    expect(statesOf(await project.status())).toEqual({ a: 'stopped/crash' });

    expect(statesOf(await project.run(3))).toEqual({ a: 'review/requested' });
    await project.plait('shutdown');
    await project.decide(3, 'revise', 'a', '-m', 'Add a second.');
    const done = await project.decide(0, 'accept', 'a');

    expect(project.integrated(done)).toMatchObject({
      'first.txt': 'first\n',
      'second.txt': 'second\n',
    });
    expect(sessionsOf(requests)).toBe(1);
    project.git('fsck', '--strict');
  });

  test('waits out a usage limit, and starts nothing new meanwhile', async () => {
    let resetsAt: number | undefined;
    const { project, requests } = await useAgentProject(
      {
        defaults,
        maxConcurrency: 1,
        tasks: [
          { id: 'a', prompt: 'First.', allowEmpty: true },
          { id: 'b', prompt: 'Second.', allowEmpty: true },
        ],
      },
      () => (Date.now() < (resetsAt ??= Date.now() + 10_000) ? rateLimit(resetsAt) : say('Done.')),
    );
    const following = project.start(['run', 'flow', '--json']);

    const resting = await project.untilTask('a', 'waiting/rate-limit');
    expect(taskIn(resting, 'a').resumeAt).not.toBeNull();
    expect((await following.done).code).toBe(0);
    expect((await following.done).stderr).toContain('flow/b: waiting (rate-limit');
    expect(sessionsOf(requests)).toBe(2);
  });
});

test('both agents work in one workflow, and an approval is given in the terminal', async () => {
  const { project } = await useAgentProject(
    {
      defaults: { agent: 'claude', mode: MODES.claude },
      tasks: [
        { id: 'ask', prompt: 'Ask first.' },
        {
          id: 'next',
          dependencies: ['ask'],
          agent: 'codex',
          mode: MODES.codex,
          prompt: 'Copy it.',
        },
      ],
    },
    ({ agent, turn }) => {
      if (turn > 0) return say('Done.');
      return agent === 'claude'
        ? shellNeedingApproval('echo approved > asked.txt')
        : shell('cp asked.txt copy.txt');
    },
  );
  expect(taskIn(await project.run(3), 'ask')).toMatchObject({
    state: 'needs-input',
    reason: 'permission',
    message: expect.stringContaining('asked.txt'),
  });

  const terminal = project.inTerminal('attach', 'flow', 'ask');
  await expect.poll(terminal.text).toMatch(/Do\s*you\s*want\s*to\s*proceed/);
  terminal.pty.write('\r');
  expect(await terminal.exited).toBe(0);

  expect(project.integrated(await project.json(0, 'wait', 'flow'))['copy.txt']).toBe('approved\n');
});

test('an API error fails the run; words alone stop for review, where the session opens', async () => {
  let broken = true;
  const { project, requests } = await useAgentProject(
    { tasks: [{ id: 'a', mode: 'acceptEdits', prompt: 'Do it.' }] },
    ({ latest }) => {
      if (broken) return apiError(400, 'Your credit balance is too low');
      return latest.includes('Use blue') ? writeFile('blue.txt', 'blue\n') : say('Which colour?');
    },
  );
  expect(statesOf(await project.run(1))).toEqual({ a: 'failed/api' });
  broken = false;
  const { stdout } = await project.plait('run', 'flow');
  expect(stdout).toMatch(/review \(no-changes\)[^]*Which colour\?/);

  const terminal = project.inTerminal('attach', 'flow', 'a');
  await project.untilTask('a', 'needs-input/your-turn');
  await expect.poll(terminal.text).toMatch(/Which\s*colour/);
  terminal.pty.write('Use blue');
  await expect.poll(terminal.text).toMatch(/Use\s*blue/);
  terminal.pty.write('\r');
  await expect.poll(() => requests.some(({ latest }) => latest.includes('Use blue'))).toBe(true);
  await project.json(0, 'finish', 'flow', 'a', '--when-idle');
  const done = await project.until(({ state }) => state === 'done');

  expect(stateOf(taskIn(done, 'a'))).toBe('accepted');
  expect(project.integrated(done)['blue.txt']).toBe('blue\n');
  expect(sessionsOf(requests)).toBe(1);
});
