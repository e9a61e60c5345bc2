import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { mcpTool, say, shell } from '../../scripts/tools/replies';
import type { Script } from '../../scripts/tools/scripted-agents';
import { TEST_IMAGES } from '../../scripts/tools/test-images';
import { BoardStore } from '../../src/board/store';
import type { DoctorReport } from '../../src/protocol/replies';
import { NATIVE_NAMES } from '../../src/workflow/model';
import { ENTER, heldReply, inTurn } from '../agents/rig';
import {
  containersOf,
  killRunner,
  logOf,
  placesOf,
  podman,
  useRemoteAgents,
  wrapPodman,
} from '../support/containers';
import type { Files } from '../support/git-repository';
import { stateOf, taskIn, useProject } from '../support/project';

const useAgents = (definition: Record<string, unknown>, script: Script, files?: Files) =>
  useRemoteAgents({ runsOn: (container) => ({ container }) }, definition, script, files);

test('a person approves a command in the terminal', async () => {
  const { project } = await useAgents(
    { tasks: [{ id: 'ask', agent: 'claude', mode: 'askForPermissions', prompt: 'Ask first.' }] },
    inTurn(shell('id -un > asked.txt')),
  );
  expect(taskIn(await project.run(3), 'ask')).toMatchObject({
    reason: 'permission',
    message: 'Bash: id -un > asked.txt',
  });

  const { text, pty, exited } = project.inTerminal('attach', 'flow', 'ask');
  await expect.poll(text).toMatch(/Do\s*you\s*want\s*to\s*proceed/);
  pty.write(ENTER);

  expect(await exited).toBe(0);
  const status = await project.json(0, 'wait', 'flow');
  expect(project.integrated(status)['asked.txt']).toBe('dev\n');
  expect(taskIn(status, 'ask').usage.outputTokens).toBeGreaterThan(0);
});

test.each(NATIVE_NAMES)(
  '%s mends a failed check, and is revised in another container',
  async (agent) => {
    const { project, requests } = await useAgents(
      {
        defaults: { agent, mode: 'yolo' },
        tasks: [{ id: 'a', prompt: 'Write it.', check: 'test -e fixed.txt', review: true }],
      },
      inTurn(
        shell('echo draft > a.txt'),
        say('A draft.'),
        shell('touch fixed.txt'),
        say('Fixed.'),
        shell('cat a.txt >> b.txt'),
      ),
    );
    const { worktree } = taskIn(await project.run(3), 'a');
    await expect.poll(() => containersOf(project)).toEqual([]);
    project.at(worktree!).write({ 'a.txt': 'by hand\n' });

    await project.decide(3, 'revise', 'a', '-m', 'Copy it.');

    expect(project.integrated(await project.decide(0, 'accept', 'a'))['b.txt']).toBe('by hand\n');
    expect(new Set(requests.map(({ sessionId }) => sessionId)).size).toBe(1);
    expect(requests.at(-2)).toMatchObject({ turn: 4, latest: expect.stringContaining('Copy it.') });
    expect(new Set(await placesOf(project, 'a')).size).toBe(2);
    expect((await project.plait('logs', 'flow', 'a')).stdout).toContain('A draft.');
  },
);

test('a session that resumes in a new container is told so, and finds what it had stashed', async () => {
  const { project, requests } = await useAgents(
    { tasks: [{ id: 'a', agent: 'claude', mode: 'yolo', prompt: 'Write it.' }] },
    ({ turn, latest }) => {
      if (turn === 0) return shell('echo stashed > a.txt; git stash -u');
      const [ref] = /refs\/plait\/snapshots\/\S+/.exec(latest) ?? [];
      if (ref) return shell(`git checkout -q ${ref} a.txt`);
      return turn === 1 ? heldReply().reply : say('Done.');
    },
  );
  await project.run(0, '--detach');
  await expect.poll(() => requests).toHaveLength(2);
  await project.json(0, 'stop', 'flow');

  expect(project.integrated(await project.run())['a.txt']).toBe('stashed\n');
  expect(requests[2]!.latest).toContain('You are now in a new container');
});

/** Its session has written a file, and waits for the model. */
async function busyProject(env: Record<string, string> = {}) {
  const { project, requests } = await useAgents(
    { tasks: [{ id: 'a', agent: 'claude', mode: 'yolo', prompt: 'Write it.' }] },
    ({ turn, latest }) => {
      if (turn === 0) return shell('echo paid >> a.txt');
      return latest.includes('interrupted') ? say('Done.') : heldReply().reply;
    },
  );
  Object.assign(project.env, env);
  await project.run(0, '--detach');
  await expect.poll(() => requests).toHaveLength(2);
  const goesOn = async () => {
    expect(project.integrated(await project.run())['a.txt']).toBe('paid\n');
    expect(requests.map(({ sessionId }) => sessionId)).toEqual(
      Array(3).fill(requests[0]!.sessionId),
    );
    await expect.poll(() => containersOf(project)).toEqual([]);
  };
  return { project, name: containersOf(project)[0]!, goesOn };
}

test('after a killed runner, a session goes on once its container can be reached', async () => {
  const { project, name, goesOn } = await busyProject();
  await expect
    .poll(() => podman('exec', name, 'sh', '-c', 'cat ~/.claude/projects/*/*.jsonl'))
    .toContain('tool_result');
  await killRunner(project);
  const unwrap = wrapPodman(project, 'echo "Cannot connect to Podman" >&2; exit 125');

  const { message } = taskIn(await project.run(1), 'a');

  expect(message).toMatch(new RegExp(`latest work is still in ${name}.*Cannot connect to Podman`));
  unwrap();
  await goesOn();
});

test('after a lost container, a session goes on from the last capture', async () => {
  const { project, name, goesOn } = await busyProject({ PLAIT_CAPTURE_SECONDS: '0.5' });
  const { worktree } = taskIn(await project.status(), 'a');
  await expect.poll(() => existsSync(join(worktree!, 'a.txt'))).toBe(true);
  await expect
    .poll(async () => (await project.plait('logs', 'flow', 'a')).stdout)
    .toContain('echo paid');

  podman('rm', '--force', name);

  const task = taskIn(await project.json(1, 'wait', 'flow'), 'a');
  expect([stateOf(task), task.message]).toEqual([
    'failed/exit',
    expect.stringContaining('Plait lost the container'),
  ]);
  await goesOn();
});

test('what no commit can hold outlasts a lost container, and a person is asked', async () => {
  const { project } = await useAgents(
    { tasks: [{ id: 'a', agent: 'claude', mode: 'yolo', prompt: 'Write it.' }] },
    ({ turn, latest }) => {
      if (turn === 0) return shell('git init -q app; echo inner > app/file.txt; touch a.txt');
      return latest.includes('interrupted') ? say('Done.') : heldReply().reply;
    },
  );
  project.env.PLAIT_CAPTURE_SECONDS = '0.5';
  await project.run(0, '--detach');
  const { worktree } = taskIn(await project.until((it) => taskIn(it, 'a').worktree !== null), 'a');
  const lease = `.git/worktrees/${basename(worktree!)}/plait-lease.json`;
  await expect
    .poll(() => existsSync(join(worktree!, 'a.txt')) && project.read(lease))
    .toMatch(/left-in-container/);
  await expect.poll(() => logOf(project, 'a')).toContain('git init');

  podman('rm', '--force', ...containersOf(project));
  await project.json(1, 'wait', 'flow');

  const task = taskIn(await project.run(3), 'a');
  expect(stateOf(task)).toBe('review/left-in-container');
  const { message } = task.warnings.find(({ code }) => code === 'not-captured')!;
  expect(project.filesAt(/refs\/\S+\w/.exec(message)![0])['app/file.txt']).toBe('inner\n');
});

test('a merge that its resolver has aborted is no resolution, also when it is stopped and goes on', async () => {
  const { project, requests } = await useAgents(
    {
      defaults: { agent: 'claude', mode: 'yolo' },
      tasks: ['red', 'blue'].map((id) => ({ id, run: `echo ${id} | tee colour.txt ${id}.txt` })),
    },
    ({ turn, latest }) => {
      if (turn === 0) return shell('git merge --abort');
      return turn === 1 && !latest.includes('interrupted') ? heldReply().reply : say('Done.');
    },
  );
  await project.run(0, '--detach');
  await expect.poll(() => requests).toHaveLength(2);
  await project.json(0, 'stop', 'flow');
  await project.run(3);

  const { message } = await project.refusal(1, 'finish', 'flow', '@integration');

  expect(message).toContain('the merge was aborted');
  expect(requests.at(-1)!.latest).toContain('the merge was aborted');
});

test.each(NATIVE_NAMES)('%s files a follow-up on the board', async (agent) => {
  const { project } = await useAgents({ defaults: { agent, mode: 'yolo' } }, ({ prompt, turn }) => {
    const steps = prompt.startsWith('Write the API')
      ? [
          shell('echo search > api.txt'),
          mcpTool(agent, 'plait', 'task_create', { subject: 'Test it' }),
        ]
      : [shell('echo "$(id -un) $(cat api.txt)" > test.txt')];
    return steps[turn] ?? say('Done.');
  });
  const board = new BoardStore(join(project.path, '.tasks'));
  await board.create({ subject: 'Write the API' });

  const status = await project.json(0, 'board', 'run');

  expect(project.integrated(status)['test.txt']).toBe('dev search\n');
  expect((await board.read()).tasks).toMatchObject([
    { status: 'completed' },
    { status: 'completed', blockedBy: [1] },
  ]);
});

test('reviewers, judges and resolvers run where the defaults say, and see what they are told to', async () => {
  const here = { runsOn: 'local', check: [{ prompt: 'Review it.' }] };
  const { project, requests } = await useAgents(
    {
      defaults: { agent: 'claude', mode: 'yolo' },
      tasks: [
        { id: 'red', ...here, run: 'echo red > colour.txt; rm logo.bin' },
        {
          id: 'blue',
          run: String.raw`echo "blue $PLAIT_CANDIDATE" > colour.txt; printf 'b\0' > logo.bin`,
          candidates: 2,
          choose: { prompt: 'Pick one.' },
        },
      ],
    },
    ({ prompt, turn, latest }) => {
      const named = Array.from(
        prompt.matchAll(/`(git (?:diff|show) \w{40}[^`]*)`/g),
        ([, it]) => it,
      );
      if (prompt.includes('A git merge')) {
        // The first round leaves the file without markers undecided.
        if (turn === 0) return shell('id -un > colour.txt');
        return latest.includes('no side has been chosen')
          ? shell('git add logo.bin')
          : say('Resolved.');
      }
      if (turn === 0) return shell(`touch litter; ${named.join('; ')}`);
      return say(prompt.includes('Pick one.') ? 'PLAIT: A' : 'PLAIT: pass');
    },
    { 'colour.txt': 'white\n', 'logo.bin': 'a\0' },
  );

  const status = await project.run();

  expect(project.integrated(status)).toEqual({ 'colour.txt': 'dev\n', 'logo.bin': 'b\0' });
  const seen = (text: string) =>
    requests.find((it) => it.prompt.includes(text) && it.turn === 1)!.latest;
  expect(status.integration.warnings).toEqual([]);
  expect(seen('Review it.')).toContain('+red');
  expect(
    seen('Pick one.')
      .match(/\+blue \d/g)
      ?.sort(),
  ).toEqual(['+blue 1', '+blue 2']);
  expect(await logOf(project, 'red')).toMatch(/\$ echo red[^]*This runs in the container/);
});

test('`doctor` tells which agents of an image are logged in, and Codex takes a key', async () => {
  const runsOn = (passEnv: string[]) => ({
    container: { image: TEST_IMAGES.agents, network: 'none', passEnv },
  });
  const quiet = ['DISABLE_AUTOUPDATER', 'DISABLE_TELEMETRY'];
  const project = useProject({
    tasks: [
      { id: 'a', run: 'true', runsOn: runsOn(quiet) },
      {
        id: 'b',
        run: 'true',
        runsOn: runsOn([...quiet, 'OPENAI_API_KEY', 'CLAUDE_CODE_OAUTH_TOKEN']),
      },
    ],
  });
  Object.assign(
    project.env,
    { OPENAI_API_KEY: 'dummy', CLAUDE_CODE_OAUTH_TOKEN: 'dummy' },
    ...quiet.map((name) => ({ [name]: '1' })),
  );

  const report = await project.json<DoctorReport>(0, 'doctor');

  expect(report.runsOn.map(({ agents }) => agents.map(({ loggedIn }) => loggedIn))).toEqual([
    [false, false],
    [true, true],
  ]);
  expect(report.ok).toBe(true);
});

test('a declared agent is launched again for a failed check, and an old agent is refused', async () => {
  const script = 'case "$1" in *fixed*) touch fixed;; *) id -un > who;; esac';
  const old = `printf '#!/bin/sh\\necho 2.0.1' > /tmp/claude; chmod +x /tmp/claude`;
  const project = useProject({
    agents: { mine: { command: ['sh', '-c', script, 'sh', '${{ prompt }}'] } },
    defaults: { runsOn: { container: { image: TEST_IMAGES.standard } } },
    workspace: { setup: old },
    tasks: [
      { id: 'a', agent: 'mine', prompt: 'Say who you are.', check: 'test -e fixed' },
      { id: 'b', agent: 'claude', prompt: 'Work.', env: { PLAIT_CLAUDE_PATH: '/tmp/claude' } },
    ],
  });

  const status = await project.run(1);

  expect(project.filesAt(taskIn(status, 'a').branch!)).toMatchObject({ who: 'dev\n', fixed: '' });
  expect(stateOf(taskIn(status, 'b'))).toBe('failed/agent-too-old');
});
