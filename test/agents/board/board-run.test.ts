import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import {
  mcpTool,
  rateLimit,
  say,
  shell,
  shellNeedingApproval,
  writeFile,
} from '../../../scripts/tools/replies';
import { BoardStore } from '../../../src/board/store';
import { NATIVE_NAMES } from '../../../src/workflow/model';
import { useAgentProject } from '../../support/agent-project';
import { CLI, statesOf, taskIn, type Project } from '../../support/project';
import { ENTER, MODES } from '../rig';

/** Registers `plait mcp` in the scratch home as a person would, for a board of its own, under two names. */
function addOwnServer(project: Project, agent: string, folder: string) {
  const server = { command: process.execPath, args: [CLI, 'mcp', `--dir=${folder}`] };
  const home = project.at(project.home);
  if (agent === 'codex') {
    const table = Object.entries({
      ...server,
      required: true,
      startup_timeout_sec: 120,
      default_tools_approval_mode: 'approve',
    }).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
    const config = [
      home.read('.codex/config.toml'),
      ...['own', 'plait'].flatMap((name) => [`[mcp_servers.${name}]`, ...table]),
    ].join('\n');
    home.write({ '.codex/config.toml': config });
  } else {
    const state = JSON.parse(home.read('.claude/.claude.json'));
    const settings = JSON.parse(home.read('.claude/settings.json'));
    settings.permissions.allow.push('mcp__own');
    home.write({
      '.claude/.claude.json': JSON.stringify({
        ...state,
        mcpServers: { own: server, plait: server },
      }),
      '.claude/settings.json': JSON.stringify(settings),
    });
  }
}

test.each(NATIVE_NAMES)('%s files a follow-up, which runs on top of its work', async (agent) => {
  const { project, requests } = await useAgentProject(null, ({ prompt, turn }) => {
    const steps = prompt.startsWith('Write the API')
      ? [
          writeFile('api.txt', 'search\n'),
          mcpTool(agent, 'plait', 'task_complete', { task_id: 1 }),
          mcpTool(agent, 'plait', 'task_create', { subject: 'Test it', description: 'Copy it.' }),
          mcpTool(agent, 'own', 'task_create', { subject: 'A note to myself' }),
        ]
      : [shell('echo "$GREETING $(cat api.txt)" > test.txt')];
    return steps[turn] ?? say('Done.');
  });
  const defaults = { agent, mode: MODES[agent], env: { GREETING: 'tested' } };
  project.write({ '.plait/board.yaml': stringify({ defaults }) });
  const own = new BoardStore(join(project.root, 'own'));
  addOwnServer(project, agent, own.folder);
  const board = new BoardStore(join(project.path, '.tasks'));
  await board.create({ subject: 'Write the API' });

  const status = await project.json(0, 'board', 'run');

  expect(status).toMatchObject({ workflow: 'board', state: 'done' });
  expect(project.integrated(status)['test.txt']).toBe('tested search\n');
  expect((await board.read()).tasks).toMatchObject([
    { id: 1, status: 'completed', commit: taskIn(status, '1').commit },
    { id: 2, status: 'completed', commit: taskIn(status, '2').commit, blockedBy: [1] },
  ]);
  expect(requests[2]!.latest).toContain("Task 1 is this session's own");
  expect(new Set(requests.map(({ prompt }) => prompt))).toEqual(
    new Set(['Write the API', 'Test it\n\nCopy it.']),
  );
  expect((await own.read()).tasks).toMatchObject([{ subject: 'A note to myself' }]);
});

test('a board run keeps its claims and results through decisions, a crash and later runs', async () => {
  const { project, requests } = await useAgentProject(null, ({ prompt, turn }) =>
    turn === 0 ? writeFile(`${prompt.split('\n')[0]!}.txt`, 'done\n') : say('Done.'),
  );
  const settings = (review: boolean) =>
    project.write({
      '.plait/board.yaml': stringify({ defaults: { agent: 'codex', mode: MODES.codex, review } }),
    });
  const board = new BoardStore(join(project.path, '.tasks'));
  const decide = async (code: number, command: string, task: string) => {
    await project.json(0, command, 'board', task);
    return project.json(code, 'wait', 'board');
  };
  const filesAt = (commit: string | null) => Object.keys(project.filesAt(commit!));
  const sessions = () => requests.filter(({ turn }) => turn === 0).map(({ prompt }) => prompt);
  for (const [subject, blockedBy] of [['A'], ['B', [1]], ['C', [2]], ['Theirs']] as const) {
    await board.create({ subject, blockedBy });
  }
  await board.claim({ id: 4, owner: 'someone' });
  settings(true);

  // Only what has started is claimed, and what another owner holds is left to them.
  const first = await project.json(3, 'board', 'run', '--max-tasks', '2');
  expect(statesOf(first)).toEqual({ 1: 'review/requested', 2: 'waiting/upstream' });
  expect((await board.read()).tasks.map(({ owner }) => owner)).toEqual([
    'plait board run 1',
    null,
    null,
    'someone',
  ]);
  expect((await project.plait('logs', 'board', '1')).stdout).toContain('Done.');

  // The editor's Retry keeps the limit.
  const { caller } = project;
  const retry = { workflow: 'board', file: join(project.path, '.plait', 'board.yaml'), caller };
  const { tasks } = await project.request('preview', {
    ...retry,
    tasks: ['1'],
    fresh: false,
    keepSelection: true,
  });
  expect(tasks.map(({ id }) => id)).toEqual(['1', '2', '@integration']);

  // A lease that is running out during a review is renewed, and an edit starts nothing.
  await board.update(1, { description: 'Second thoughts.' });
  await board.claim({ id: 1, owner: 'plait board run 1', leaseMs: 60_000 });
  const minutesLeft = async () =>
    (Date.parse((await board.get(1)).leaseExpiresAt!) - Date.now()) / 60_000;
  await expect.poll(minutesLeft).toBeGreaterThan(20);

  await project.killRunner();
  const second = await decide(3, 'accept', '1');
  expect(await board.get(1)).toMatchObject({ status: 'completed' });
  expect(statesOf(second)).toEqual({ 1: 'accepted', 2: 'review/requested' });
  expect(sessions()).toEqual(['A', 'B']);

  expect((await decide(0, 'skip', '2')).state).toBe('done');
  expect(await board.get(2)).toMatchObject({ status: 'pending', owner: null, ready: true });

  const redone = await decide(3, 'redo', '1');
  expect(await board.get(1)).toMatchObject({ status: 'in_progress', commit: null });
  expect(sessions().at(-1)).toBe('A\n\nSecond thoughts.');
  await decide(0, 'accept', '1');
  expect((await board.get(1)).commit).toBe(taskIn(redone, '1').commit);

  // A new run on a new base starts from the result that never landed.
  settings(false);
  project.write({ 'newer.txt': 'On main.\n' });
  project.git('add', 'newer.txt');
  project.git('commit', '--message', 'Move on');
  const fresh = await project.json(0, 'board', 'run', '--fresh', '--max-tasks', '1');
  expect(statesOf(fresh)).toEqual({ 2: 'accepted' });
  expect(filesAt(taskIn(fresh, '2').baseline)).toEqual(['A.txt', 'README.md', 'newer.txt']);

  // What landed as a squash is not merged in again.
  await project.json(0, 'land', 'board', '--squash');
  const last = await project.json(0, 'board', 'run');
  expect(taskIn(last, '3').baseline).toBe(project.git('rev-parse', 'HEAD'));
  expect(filesAt(taskIn(last, '3').commit)).toEqual([
    'A.txt',
    'B.txt',
    'C.txt',
    'README.md',
    'newer.txt',
  ]);
  expect(sessions()).toHaveLength(5);
});

test('a later board run builds on a task that landed by itself, and on one that did not', async () => {
  const { project } = await useAgentProject(null, ({ prompt, turn }) =>
    turn === 0
      ? writeFile(['First', 'Second'].includes(prompt) ? 'f.txt' : `${prompt}.txt`, prompt)
      : say('Done.'),
  );
  const defaults = { agent: 'codex', mode: MODES.codex };
  project.write({ '.plait/board.yaml': stringify({ defaults, mergeConflictAgent: false }) });
  const board = new BoardStore(join(project.path, '.tasks'));
  await board.create({ subject: 'First' });
  await board.create({ subject: 'Second', blockedBy: [1] });
  const first = await project.json(0, 'board', 'run');
  await project.json(0, 'land', 'board', '--task', '1', '--squash');
  for (const id of ['1', '2']) {
    const { commit } = taskIn(first, id);
    expect(await board.get(id)).toMatchObject({ status: 'completed', commit });
  }

  await board.create({ subject: 'Third', blockedBy: [2] });
  await board.create({ subject: 'Fourth', blockedBy: [1] });
  const second = await project.json(0, 'board', 'run', '--fresh', '--max-tasks', '1');
  const made = project.filesAt(taskIn(first, '2').commit!)['f.txt'];
  expect(project.filesAt(taskIn(second, '3').baseline!)['f.txt']).toBe(made);
  const third = await project.json(0, 'board', 'run', '--fresh');
  expect(taskIn(third, '4').baseline).toBe(project.git('rev-parse', 'HEAD'));
});

test('a board task is completed only after its conflict, its limit and its approval', async () => {
  let resetsAt: number | undefined;
  const { project } = await useAgentProject(null, ({ prompt, latest, turn }) => {
    if (prompt !== 'Paint') return turn === 0 ? writeFile('colour.txt', prompt) : say('Done.');
    resetsAt ??= Date.now() + 8000;
    if (Date.now() < resetsAt) return rateLimit(resetsAt);
    return latest.includes('Go on') ? shellNeedingApproval('cp colour.txt wall.txt') : say('Done.');
  });
  const defaults = { agent: 'codex', mode: MODES.codex };
  project.write({ '.plait/board.yaml': stringify({ defaults, mergeConflictAgent: false }) });
  const board = new BoardStore(join(project.path, '.tasks'));
  for (const [subject, blockedBy] of [['Red'], ['Blue'], ['Paint', [1, 2]]] as const) {
    await board.create({ subject, blockedBy });
  }
  const held = { status: 'in_progress', owner: 'plait board run 1' };

  const conflicted = taskIn(await project.json(3, 'board', 'run'), '3');
  expect(conflicted).toMatchObject({ reason: 'conflict', conflicts: ['colour.txt'] });
  expect(await board.get(3)).toMatchObject(held);

  project.at(conflicted.worktree!).write({ 'colour.txt': 'Purple\n' });
  await project.json(0, 'finish', 'board', '3');
  await project.untilTask('3', 'needs-input/permission', 'board');
  expect(await board.get(3)).toMatchObject(held);

  const terminal = project.inTerminal('attach', 'board', '3');
  await expect.poll(terminal.text).toMatch(/Yes,\s*proceed/);
  terminal.pty.write(ENTER);
  const done = await project.until(({ state }) => state === 'done', 'board');
  expect(project.integrated(done)['wall.txt']).toBe('Purple\n');
  await expect
    .poll(() => board.get(3))
    .toMatchObject({ status: 'completed', commit: taskIn(done, '3').commit });
});

test('a run that was merged by hand no longer corrects the board', async () => {
  const { project } = await useAgentProject(null, ({ turn }) =>
    turn === 0 ? writeFile('api.txt', 'search\n') : say('Done.'),
  );
  project.write({
    '.plait/board.yaml': stringify({ defaults: { agent: 'claude', mode: MODES.claude } }),
  });
  await project.json(0, 'board', 'create', 'Write the API');
  const reopened = project.read('.tasks/task_1.json');
  project.git('merge', '--quiet', (await project.json(0, 'board', 'run')).integration.branch!);

  project.write({ '.tasks/task_1.json': reopened });

  expect(await project.json(0, 'board', 'run', '--dry-run')).toMatchObject({
    runNumber: 2,
    tasks: [{ id: '1', action: 'run' }, { id: '@integration' }],
  });
  expect(await project.json(0, 'board', 'get', '1')).toMatchObject({ status: 'pending' });
});

test('a discarded run gives its tasks back, except those that are published', async () => {
  const { project } = await useAgentProject(null, ({ prompt, turn }) => {
    if (prompt.startsWith('Wait')) return shellNeedingApproval('touch waited.txt');
    return turn === 0 ? writeFile(`${prompt.slice(0, 4)}.txt`, 'done\n') : say('Done.');
  });
  project.write({ '.plait/board.yaml': stringify({ defaults: { mode: MODES.claude } }) });
  const board = new BoardStore(join(project.path, '.tasks'));
  for (const subject of ['Keep', 'Drop', 'Wait']) await board.create({ subject });
  await project.json(3, 'board', 'run');
  await project.json(0, 'publish', 'board', '--task', '1');

  await project.json(0, 'discard', 'board');

  expect((await board.read()).tasks).toMatchObject([
    { status: 'completed' },
    { status: 'pending', owner: null, commit: null },
    { status: 'pending', owner: null },
  ]);
});
