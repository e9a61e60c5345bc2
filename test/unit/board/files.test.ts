import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { projectRoot } from '../../../scripts/tools/paths';
import { claimTask } from '../../../src/board/claims';
import { createTask, removeTasks, updateTask } from '../../../src/board/edits';
import type { BoardSnapshot } from '../../../src/board/task';
import { Problem } from '../../../src/common/problem';
import { Leases } from '../../../src/mcp/leases';
import { useBoard } from '../../support/scratch-board';

test('a board stored by the first version opens, and takes new tasks', async () => {
  const { store } = useBoard();
  cpSync(join(projectRoot, 'test/fixtures/board-v1'), store.folder, { recursive: true });

  expect(await store.read()).toMatchObject({
    problems: [],
    tasks: [
      { id: 1, subject: 'Design the API', status: 'completed', owner: 'planner', commit: null },
      { id: 2, status: 'completed', commit: '5f2b7c0e9a1d4c6b8e3f0a7d2c9b4e6f1a8d3c5b' },
      { id: 3, status: 'in_progress', owner: 'writer', description: 'Für alle.\nIn two lines.' },
      { id: 4, status: 'pending', owner: null, ready: true },
      { id: 5, status: 'pending', blockedBy: [2, 3], openBlockers: [3], ready: false },
    ],
  });
  expect((await store.create({ subject: 'Task 6 was deleted' })).id).toBe(7);
});

test('a task can be created, edited and claimed in one change', async () => {
  const { store } = useBoard();
  await store.change((board) => {
    const { id } = createTask(board, { subject: 'Draft' });
    const next = createTask(board, { subject: 'Next' });
    updateTask(board, next.id, { blockedBy: [id] });
    claimTask(board, { id, owner: 'me' });
  });

  expect((await store.read()).tasks).toMatchObject([
    { id: 1, status: 'in_progress', owner: 'me', leaseExpiresAt: expect.any(String) },
    { id: 2, blockedBy: [1] },
  ]);
});

test('an id is never used twice', async () => {
  const { store, write } = useBoard({ '8.json': { id: '8', subject: 'From another tool' } });
  await store.delete(8);
  expect((await store.create({ subject: 'Next' })).id).toBe(9);
  rmSync(join(store.folder, 'task_9.json'));
  expect((await store.create({ subject: 'Next' })).id).toBe(10);
  write('task_11.json', 'broken');
  write('task_1.json', { id: 1, subject: 'Waits for what is gone', blockedBy: [12] });
  expect((await store.create({ subject: 'Next' })).id).toBe(13);
  write('.highwatermark', 'lost');
  await expect(store.create({ subject: 'Next' })).rejects.toThrow('does not hold a number');
});

test("other tools' boards keep their file names, layout and unknown fields", async () => {
  const typed =
    '{\r\n\t"id": "1",\r\n\t"subject": "One",\r\n\t"Status": "In-Progress",\r\n\t"owner": "",\r\n' +
    '\t"activeForm": "Doing one",\r\n\t"big": 12345678901234567890,\r\n\t"blocks": ["2"]\r\n}\r\n';
  const { store, text } = useBoard({
    '1.json': `\uFEFF${typed}`,
    '2.json': { id: '2', subject: 'Two', status: 'pending', blockedBy: [] },
    'task_20260906_a3f1.json': { id: '20260906_a3f1', subject: 'Dated', status: 'done' },
    'task_b.json': { subject: 'Typed by hand', blocked_by: 2 },
  });

  expect((await store.read()).tasks).toMatchObject([
    { id: '1', status: 'in_progress', owner: null, ready: false },
    { id: '2', openBlockers: ['1'] },
    { id: '20260906_a3f1', status: 'completed' },
    { id: 'b', openBlockers: [2] },
  ]);
  expect((await store.complete(1)).unblocked).toEqual(['2']);
  expect(text('1.json')).toBe(typed.replace('In-Progress', 'completed'));

  expect((await store.update(2, { blockedBy: [] })).blockedBy).toEqual([]);
  await store.update('b', { blockedBy: [1] });
  expect(JSON.parse(text('task_b.json'))).toEqual({ subject: 'Typed by hand', blocked_by: ['1'] });
  expect((await store.get(2)).blockedBy).toEqual([]);
  expect(readdirSync(store.folder).filter((name) => name.endsWith('.json'))).toHaveLength(4);
});

test('a task that is added to another tool’s board has that board’s form', async () => {
  const theirs = {
    id: '1',
    subject: 'One',
    description: '',
    status: 'pending',
    blocks: [],
    blocked_by: [],
  };
  const { store, text } = useBoard({
    '1.json': JSON.stringify(theirs, null, 4).replaceAll('\n', '\r\n'),
  });

  await store.create({ subject: 'Two', blockedBy: [1] });
  const added = {
    id: '2',
    subject: 'Two',
    description: '',
    status: 'pending',
    blocked_by: ['1'],
    blocks: [],
  };
  expect(text('2.json')).toBe(`${JSON.stringify(added, null, 4)}\n`.replaceAll('\n', '\r\n'));
  expect(JSON.parse(text('1.json')).blocks).toEqual(['2']);

  await store.claim({ id: 1, owner: 'me' });
  await store.release(1);
  await store.delete(2);
  expect(JSON.parse(text('1.json'))).toEqual({ ...theirs, leaseExpiresAt: null });
});

test('a named task does not turn the numbers of Plait’s own board into text', async () => {
  const { store } = useBoard();
  await store.create({ subject: 'Named', id: 'login' });
  expect(await store.create({ subject: 'Numbered' })).toMatchObject({ id: 1, file: 'task_1.json' });
  await store.create({ subject: 'Ahead', id: '40' });
  await store.delete(40);
  expect((await store.create({ subject: 'After it' })).id).toBe(41);
});

test('broken files, missing blockers and cycles are reported, and block', async () => {
  const { store } = useBoard({
    'task_1.json': '{"id": 1, "subj',
    'task_2.json': { id: 2, subject: 'Behind a broken one', blockedBy: [1] },
    'task_3.json': { id: 3, subject: 'Hen', blockedBy: [4] },
    'task_4.json': { id: 4, subject: 'Egg', blockedBy: [3] },
    'task_5 copy.json': { id: 5, subject: 'A copy' },
    'task_5.json': { id: 5, subject: 'Sound' },
  });
  const { tasks, problems } = await store.read();
  expect(tasks.filter(({ ready }) => ready)).toMatchObject([{ id: 5, subject: 'Sound' }]);
  expect(problems.map(({ code, file }) => `${code} ${file}`).sort()).toEqual([
    'broken-file task_1.json',
    'broken-file task_5 copy.json',
    'cycle task_3.json',
    'missing-blocker task_2.json',
  ]);
  await expect(store.get(1)).rejects.toThrow('task_1.json is not a usable task');
  expect((await store.update(3, { blockedBy: [] })).ready).toBe(true);
});

test('a damaged file is a task or a report, and never hides or harms the rest', async () => {
  const sound = { id: 2, subject: 'Twö', description: 'Text', status: 'pending', blockedBy: [] };
  const bytes = Buffer.from(JSON.stringify({ ...sound, owner: null }, null, 2));
  const spliced = fc
    .tuple(fc.nat(bytes.length), fc.oneof(fc.nat(3), fc.nat(bytes.length)), fc.uint8Array())
    .map(([at, cut, added]) =>
      Buffer.concat([bytes.subarray(0, at), added.subarray(0, 2), bytes.subarray(at + cut)]),
    );
  const key = fc.constantFrom(...Object.keys(sound), 'owner', 'leaseExpiresAt', '__proto__');
  const retyped = fc.tuple(key, fc.jsonValue()).map(([key, value]) => ({ ...sound, [key]: value }));
  const { store, write } = useBoard({ 'task_1.json': { id: 1, subject: 'Sound' } });
  const seen = { tasks: 0, reports: 0 };

  const property = fc.asyncProperty(fc.oneof(spliced, retyped, fc.json()), async (content) => {
    write('task_2.json', content);
    const { tasks, problems } = await store.read();
    expect(tasks).toContainEqual(expect.objectContaining({ id: 1, subject: 'Sound', ready: true }));
    const task = tasks.find(({ file }) => file === 'task_2.json');
    expect(problems.some(({ code }) => code === 'broken-file')).toBe(!task);
    seen[task ? 'tasks' : 'reports']++;
    if (!task?.ready) return;
    await store.claim({ id: task.id, owner: 'agent' });
    expect(await store.get(task.id)).toMatchObject({ subject: task.subject, owner: 'agent' });
  });
  await fc.assert(property, { seed: 11, numRuns: 400 });
  expect(Math.min(seen.tasks, seen.reports)).toBeGreaterThan(20);
});

test('neither an id nor a link reaches outside the folder', async () => {
  const { root, store } = useBoard({ 'odd.json': { id: '../odd', subject: 'Odd id' } });
  const outside = join(root, 'outside.json');
  writeFileSync(outside, '{"subject": "Outside"}');
  symlinkSync(outside, join(store.folder, 'link.json'));

  await expect(store.delete('../outside')).rejects.toThrow('no task ../outside');
  await expect(store.complete('link')).rejects.toThrow('not a plain file');
  await store.complete('../odd');
  await store.delete('../odd');
  expect(readdirSync(root).sort()).toEqual(['.tasks', 'outside.json']);
});

test('a task may have 1 MiB, and one that was taken can also be claimed', async () => {
  const text = (spare: number) => 'x'.repeat(1024 * 1024 - spare);
  const { store } = useBoard({ 'big.json': { subject: 'Too big', description: text(0) } });
  expect((await store.read()).problems[0]!.message).toContain('at most 1 MiB');
  await expect(store.create({ subject: 'Big', description: text(100) })).rejects.toThrow('1 MiB');
  const { id } = await store.create({ subject: 'Big', description: text(2200) });
  expect((await store.claim({ id, owner: '\u0001'.repeat(200) })).status).toBe('in_progress');
});

test('a refusal leaves no folder behind, and a folder that cannot be used says so', async () => {
  const { store } = useBoard();
  await expect(store.claim({ owner: 'agent' })).rejects.toThrow('No task is ready');
  expect(existsSync(store.folder)).toBe(false);
  writeFileSync(store.folder, 'A file.');
  await expect(store.read()).rejects.toBeInstanceOf(Problem);
});

test('a silent holder loses the lock, and can then no longer write', async () => {
  const { store } = useBoard({ 'task_1.json': { id: 1, subject: 'One' } });
  const lock = join(store.folder, '.plait-lock');
  const elsewhere = join(lock, '1.another-machine.token');
  mkdirSync(elsewhere, { recursive: true });
  let written = false;
  const waiting = store.update(1, { subject: 'Changed' }).then(() => (written = true));
  await store.read();
  expect(written).toBe(false);
  utimesSync(elsewhere, 0, 0);
  await waiting;

  const overtaken = store.change((board) => {
    rmSync(join(lock, readdirSync(lock)[0]!), { recursive: true });
    return claimTask(board, { owner: 'slow' });
  });
  await expect(overtaken).rejects.toThrow('Another writer took over');
  expect(await store.get(1)).toMatchObject({ subject: 'Changed', owner: null });
});

test('a watcher hears of a new board, of the end of a lease, and of a board made anew', async () => {
  const { store } = useBoard();
  const heard: BoardSnapshot[] = [];
  const errors: unknown[] = [];
  const watch = store.watch(
    (board) => heard.push(board),
    (error) => errors.push(error),
  );
  onTestFinished(() => watch.dispose());
  const latest = () => heard.at(-1)?.tasks.map(({ subject, status }) => `${subject} ${status}`);

  await expect.poll(latest).toEqual([]);
  await store.create({ subject: 'One' });
  await store.claim({ owner: 'agent' });
  await expect.poll(latest).toEqual(['One in_progress']);
  await store.claim({ id: 1, owner: 'agent', leaseMs: 300 });
  await expect.poll(latest).toEqual(['One pending']);
  rmSync(store.folder, { recursive: true });
  await expect.poll(latest).toEqual([]);
  await store.create({ subject: 'Again' });
  await expect.poll(latest).toEqual(['Again pending']);
  expect(errors).toEqual([]);
});

test("the MCP server's leases are renewed", async () => {
  const { store } = useBoard({ 'task_1.json': { id: 1, subject: 'One' } });
  const first = await store.claim({ owner: 'agent' });
  const leases = new Leases(6000);
  leases.keep(store, 1, 'agent');
  onTestFinished(() => leases.forget(1));
  await expect.poll(async () => (await store.get(1)).leaseExpiresAt).not.toBe(first.leaseExpiresAt);
  expect((await store.get(1)).owner).toBe('agent');
});

test('tasks that are removed together leave the `blocks` of those that stay', async () => {
  const { store, text } = useBoard({
    '1.json': { id: '1', subject: 'One', blocks: ['2', '3', '4'], blockedBy: [] },
    '2.json': { id: '2', subject: 'Two', blocks: ['3'], blockedBy: ['1'] },
    '3.json': { id: '3', subject: 'Three', blocks: ['4'], blockedBy: ['1', '2'] },
    '4.json': { id: '4', subject: 'Four', blocks: [], blockedBy: ['1', '3'] },
  });

  await store.change((board) => removeTasks(board, new Set(['2', '3'])));

  expect((await store.read()).tasks.map(({ id }) => id)).toEqual(['1', '4']);
  expect(JSON.parse(text('1.json')).blocks).toEqual(['4']);
  expect(JSON.parse(text('4.json')).blockedBy).toEqual(['1']);
});
