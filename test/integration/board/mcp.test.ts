import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test } from 'vitest';
import { commandTask, useBoardProject } from '../../support/board-project';
import { CLI, note, taskIn, useProject, waitFor, type Project } from '../../support/project';

/** The longest reply that Claude Code and Codex both take whole. */
const REPLY_LIMIT = 10_000;

async function connect(project: Project, { cwd = project.path, env = {} } = {}) {
  const client = new Client({ name: 'tester', version: '1' });
  const server = { command: process.execPath, args: [CLI, 'mcp'], cwd };
  await client.connect(new StdioClientTransport({ ...server, env: { ...project.env, ...env } }));
  onTestFinished(() => client.close());
  const text = async (name: string, args = {}, isError = false) => {
    const result = await client.callTool({ name, arguments: args });
    const [{ text }] = result.content as [{ text: string }];
    expect(result.isError ?? false, text).toBe(isError);
    expect(text.length).toBeLessThan(REPLY_LIMIT);
    return text;
  };
  return {
    client,
    text,
    call: async (name: string, args = {}) => JSON.parse(await text(name, args)),
    refusal: (name: string, args = {}) => text(name, args, true),
    toolNames: async () => (await client.listTools()).tools.map(({ name }) => name),
  };
}

test('two sessions share the board', async () => {
  const project = useProject();
  const [one, two] = await Promise.all([connect(project), connect(project)]);
  expect(one.client.getServerVersion()?.name).toBe('plait');

  const description = 'Ten 😀 long\n'.repeat(2000);
  await one.call('task_create', { subject: 'API', description });
  await one.call('task_create', { subject: 'tests', blocked_by: [1] });
  await one.call('task_create', { subject: 'docs' });
  await one.call('task_update', { id: '3', blockedBy: ['1'] });
  expect(await one.refusal('task_update', { task_id: 1, blocked_by: [3] })).toContain('cycle');
  expect(await one.refusal('task_create', { subject: 'x', blocked: [1] })).toContain('blocked');

  let page = await one.call('task_claim');
  expect(page.owner).toMatch(/^tester-/);
  const parts = [page.description];
  while (page.next_cursor) {
    page = await one.call('task_get', { task_id: 1, cursor: page.next_cursor });
    parts.push(page.description);
  }
  expect(parts.join('')).toBe(description);

  const grab = { task_id: 1, status: 'in_progress', subject: 'Mine' };
  expect(await two.refusal('task_update', grab)).toMatch(/claimed by tester-.*Take another/);
  expect(await two.refusal('task_complete', { task_id: 1 })).toContain('claimed by');
  expect(await one.call('task_complete', { task_id: 1 })).toMatchObject({
    task: { subject: 'API', status: 'completed' },
    unblocked: [2, 3],
  });

  await two.call('task_update', { task_id: 2, status: 'in_progress', owner: 'helper' });
  await two.call('task_claim', { task_id: 3 });
  await two.call('task_release', { task_id: 3 });
  expect((await one.call('task_list', { ready: true })).tasks).toMatchObject([{ id: 3 }]);
  expect((await two.call('task_update', { task_id: 2, status: 'completed' })).task).toMatchObject({
    owner: 'helper',
  });
});

test('a list of 10,000 tasks comes in pages that hold while the board changes', async () => {
  const project = useProject();
  const ids = Array.from({ length: 10_000 }, (_, n) => n + 1);
  const file = (id: number) => [`.tasks/task_${id}.json`, `{"id":${id},"subject":"Task ${id}"}`];
  project.write({ ...Object.fromEntries(ids.map(file)), '.tasks/notes.json': '[]' });
  const { call } = await connect(project);

  const first = await call('task_list', { status_filter: 'pending' });
  expect(first).toMatchObject({ total: 10_000, problemCount: 1 });
  await call('task_complete', { task_id: 1 });
  const second = await call('task_list', { status_filter: 'pending', cursor: first.next_cursor });
  const listed = [...first.tasks, ...second.tasks].map(({ id }) => id);
  expect(listed).toEqual(ids.slice(0, listed.length));
  const last = await call('task_list', { cursor: '9998' });
  expect(last.tasks).toHaveLength(2);
  expect(last).not.toHaveProperty('next_cursor');
});

test("a planner validates, runs, reads and stops a workflow; a task's session cannot", async () => {
  const project = useProject({ tasks: [{ id: 'a', run: 'true', dependancies: [] }] });
  const planner = await connect(project);
  const flow = { workflow: 'flow' };
  const { tools } = await planner.client.listTools();
  expect(tools.find(({ name }) => name === 'workflow_run')?.annotations).toMatchObject({
    readOnlyHint: false,
    destructiveHint: true,
  });

  let guide = '';
  for (let cursor: string | undefined = ''; cursor !== undefined;) {
    const page = await planner.text('workflow_guide', { cursor });
    guide += page;
    cursor = /cursor "(\d+)"\.\]$/.exec(page)?.[1];
  }
  expect(guide).toMatch(/^# [^]*promptFile/);
  expect(await planner.call('workflow_validate', flow)).toMatchObject({
    ok: false,
    diagnostics: [{ severity: 'error', message: expect.stringContaining('dependencies') }],
  });
  expect(await planner.refusal('workflow_run', flow)).toContain('dependancies');
  expect(await planner.refusal('workflow_run', { workflow: 'board', as: 'x' })).toContain(
    'one run at a time',
  );
  expect(await planner.refusal('workflow_status', flow)).toContain('has not run yet');

  project.workflow({ tasks: [{ id: 'a', run: `seq 5000; ${note()}; ${waitFor('never')}` }] });
  expect((await planner.call('workflow_run', { ...flow, dry_run: true })).state).toBeNull();
  expect((await planner.call('workflow_run', flow)).state).toBe('running');
  await project.noted('a');
  expect(await planner.call('workflow_status')).toEqual({
    workflows: [{ workflow: 'flow', state: 'running' }],
  });

  const { worktree } = taskIn(await project.status(), 'a');
  const sessions = [{ cwd: worktree! }, { env: { PLAIT_TASK: 'a' } }];
  for (const session of await Promise.all(sessions.map((each) => connect(project, each)))) {
    const boardTools = (await planner.toolNames()).filter((name) => name.startsWith('task_'));
    expect(await session.toolNames()).toEqual(boardTools);
  }

  expect(await planner.call('workflow_stop', flow)).toMatchObject({ counts: { stopped: 1 } });
  const end = await planner.text('workflow_logs', { ...flow, task: 'a' });
  expect(end).toContain('4999\n5000');
  const cursor = /cursor "(\d+)"/.exec(end)![1];
  expect(await planner.text('workflow_logs', { ...flow, task: 'a', cursor })).toContain('\n3000\n');
});

test('a status says which task was accepted although its check failed', async () => {
  const project = useProject({
    tasks: [
      { id: 'forced', run: 'true', check: 'false' },
      { id: 'passed', run: 'true', check: 'true' },
    ],
  });
  await project.run(1);
  await project.decide(0, 'accept', 'forced');
  const { tasks } = await (await connect(project)).call('workflow_status', { workflow: 'flow' });
  expect(tasks[0]).toMatchObject({ id: 'forced', state: 'accepted', overridden: true });
  expect(tasks[1]).toEqual({ id: 'passed', state: 'accepted' });
});

test('outside a repository the server starts, and its tools say what is wrong', async () => {
  const project = useProject();
  const { refusal } = await connect(project, { cwd: project.home });
  expect(await refusal('task_list')).toContain('not in a git checkout');
});

test('an agent proposes tasks, sets only review and manual, and runs the board', async () => {
  const project = useBoardProject(
    { '.plait/board.yaml': '{ ids: unique, followUps: propose }' },
    commandTask(1),
    commandTask(2),
  );
  const { call, refusal } = await connect(project);

  const { id, ...brief } = await call('task_create', {
    subject: 'Get a key',
    blocks: [2],
    manual: true,
    review: true,
  });
  expect(brief).toEqual({ subject: 'Get a key', status: 'pending', manual: true, proposed: true });
  expect(await call('task_get', { id })).toMatchObject({
    createdBy: expect.stringMatching(/^tester-/),
    review: true,
  });
  for (const key of ['check', 'agent', 'model', 'mode', 'plait']) {
    expect(await refusal('task_create', { subject: 'x', [key]: 'true' })).toContain(key);
    expect(await refusal('task_update', { id, [key]: 'true' })).toContain(key);
  }
  expect(await refusal('task_claim', { id })).toContain('only proposed');
  await project.board('approve', id);
  for (const tool of ['task_claim', 'task_complete'])
    expect(await refusal(tool, { id })).toContain('only a person');

  expect(await call('workflow_run', { workflow: 'board' })).toMatchObject({
    workflow: 'board',
    affected: 2,
  });
  await project.json(0, 'wait', 'board');
  expect(await call('task_get', { id: 1 })).toMatchObject({ status: 'completed', landed: false });
  expect(project.notes()).toEqual(['1']);
});
