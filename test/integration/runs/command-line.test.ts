import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  note,
  statesOf,
  useBuiltProject,
  useProject,
  waitFor,
  writer,
} from '../../support/project';

function expectUntouched(project) {
  expect(existsSync(join(project.path, '.git/plait/runs'))).toBe(false);
  expect(project.git('branch', '--list', 'plait/*')).toBe('');
  expect(existsSync(project.env.PLAIT_HOME)).toBe(false);
}

test('init writes a valid example once, for the agent that is installed', async () => {
  const project = useProject();
  project.env.PLAIT_CODEX_PATH = process.execPath;
  const { workflow, file } = await project.json<{ workflow: string; file: string }>(0, 'init');
  expect(readFileSync(file, 'utf8')).toContain('agent: codex');
  expect(await project.json(0, 'validate', workflow)).toMatchObject({ ok: true, diagnostics: [] });
  expect(await project.json(0, 'init')).toMatchObject({ created: false });
  expect(await project.json(0, 'status', workflow)).toMatchObject({ state: null, tasks: [] });
  expectUntouched(project);
});

test('validate and graph describe a workflow, from any folder', async () => {
  const project = useProject({
    tasks: [
      { id: 1, prompt: 'Read notes/draft.md.' },
      { id: 'b', dependencies: [1], run: 'true' },
    ],
  });
  project.write({ 'notes/draft.md': 'Not committed.\n' });
  const cwd = join(project.path, 'notes');

  const { code, stdout } = await project.start(['validate', 'flow', '--json'], { cwd }).done;

  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    ok: true,
    tasks: [
      { id: '1', title: '1', dependencies: [], prompt: 'Read notes/draft.md.' },
      { id: 'b', dependencies: ['1'], prompt: null, run: 'true' },
    ],
    diagnostics: [{ severity: 'warning', code: 'uncommitted-input', line: 3 }],
  });
  expect((await project.plait('graph', 'flow', '--format', 'dot')).stdout).toMatch(
    /^digraph[^]*->/,
  );
});

test('a file outside the workflows folder runs under its stem', async () => {
  const project = useProject();
  project.at(project.root).write({ 'side.json': JSON.stringify({ tasks: [writer('a')] }) });
  await project.json(0, 'run', '../side.json');
  expect(await project.json(0, 'run', 'side')).toMatchObject({
    state: 'done',
    file: '../side.json',
  });
  expect((await project.refusal(2, 'status', '--run', '1')).code).toBe('usage');
  expect(await project.json(0, 'status')).toMatchObject([{ workflow: 'side' }]);
});

test('a namesake does not take over a run, but a file that has moved goes on with it', async () => {
  const project = useProject();
  const outside = project.at(project.root);
  outside.write({ 'one/side.json': JSON.stringify({ tasks: [writer('a')] }) });
  outside.write({ 'two/side.json': JSON.stringify({ tasks: [writer('b')] }) });
  await project.json(0, 'run', '../one/side.json');
  expect((await project.refusal(2, 'run', '../two/side.json')).code).toBe('ambiguous-workflow');

  renameSync(join(project.root, 'one'), join(project.root, 'moved'));
  expect(await project.json(0, 'run', '../moved/side.json')).toMatchObject({ runNumber: 1 });
  expect(project.notes()).toEqual(['a']);
});

test('an invalid file, name or flag exits 2 with its cause, and changes nothing', async () => {
  const project = useBuiltProject({ tasks: [{ ...writer('a'), dependancies: ['b'] }] });
  expect(await project.plait('run', 'flow')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/flow\.yaml:\d+:\d+: error: .*dependancies.*dependencies/),
  });
  expect(await project.json(2, 'run', 'flow')).toMatchObject({ ok: false });
  expect((await project.refusal(2, 'run', 'flwo')).remedy).toContain('flow');
  expect((await project.refusal(2, 'run', 'flow', '--nope')).code).toBe('usage');
  expect((await project.plait('nonsense')).code).toBe(2);
  expect((await project.refusal(1, 'wait', 'flow')).code).toBe('no-run');
  expectUntouched(project);
});

test('no repository, no commit, an old git and a missing agent each name their remedy', async () => {
  const project = useProject({ tasks: [writer('a'), { id: 'b', prompt: 'Hello.' }] }, null);
  const outside = join(project.root, 'outside');
  mkdirSync(outside);
  expect(await project.start(['init'], { cwd: outside }).done).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('git init'),
  });
  expect(readdirSync(outside)).toEqual([]);

  expect((await project.refusal(2, 'run', 'flow')).code).toBe('no-commit');
  project.commit();

  project.at(outside).write({ git: '#!/bin/sh\necho "git version 2.30.1"\n' });
  chmodSync(join(outside, 'git'), 0o755);
  expect(await project.start(['run', 'flow'], { env: { PATH: outside } }).done).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/2\.30\.1[^]*2\.38|2\.38[^]*2\.30\.1/),
  });

  expect(await project.refusal(1, 'run', 'flow')).toMatchObject({
    code: 'agent-missing',
    message: expect.stringContaining('Claude Code'),
    remedy: expect.stringMatching(/install/i),
  });
  expectUntouched(project);
});

test('in a pipe, run prints a line for each change and no escape codes', async () => {
  const project = useBuiltProject({
    tasks: [{ id: 'a', title: '\x1b[2Jtitle', run: waitFor('go') }, writer('b', ['a'])],
  });
  const { output, done } = project.start(['run', 'flow']);
  await expect.poll(() => output.stdout).toContain('flow/a: running (command)\n');
  project.open('go');

  const { stdout } = await done;
  expect(stdout).toMatch(/flow\/a: accepted\n[^]*flow\/b: accepted\n[^]*plait land flow/);
  expect(stdout).not.toContain('\x1b');
});

test('on a terminal, run shows a live table', async () => {
  const project = useBuiltProject({ tasks: [{ id: 'a', run: waitFor('go') }, writer('b', ['a'])] });
  const terminal = project.inTerminal('run', 'flow');
  await expect.poll(terminal.text).toMatch(/a +running \(command\)/);
  expect(terminal.text()).toMatch(/b +waiting \(upstream\)/);
  project.open('go');

  expect(await terminal.exited).toBe(0);
  expect(terminal.text()).toContain('flow, run 1: done');
  expect(terminal.text()).not.toContain('flow/a:');
});

test('an Enter that is pressed as soon as attach draws arrives as Enter', async () => {
  const run = `stty raw; echo Proceed?; ${note()}; head -c 1 > key`;
  const project = useBuiltProject({ tasks: [{ id: 'a', run }] });
  await project.run(0, '--detach');
  await project.noted('a');

  const { pty, exited } = project.inTerminal('attach', 'flow', 'a');
  const drawn = pty.onData(() => {
    pty.write('\r');
    drawn.dispose();
  });

  await exited;
  expect(project.integrated(await project.json(0, 'wait', 'flow')).key).toBe('\r');
});

test('attach shows the screen and takes keys; Ctrl+] leaves the task at work', async () => {
  const run = `printf 'Your %s? ' name; ${note()}; read name; echo "Hello, $name" | tee hello.txt; ${waitFor('go')}`;
  const project = useBuiltProject({ tasks: [{ id: 'a', run }] });
  await project.run(0, '--detach');
  await project.noted('a');
  const logs = project.start(['logs', 'flow', 'a', '-f']);

  const terminal = project.inTerminal('attach', 'flow', 'a');
  await expect.poll(terminal.text).toContain('Your name?');
  terminal.pty.write('世界\r');
  await expect.poll(terminal.text).toContain('Hello, 世界');
  terminal.pty.write('\x1d');
  expect(await terminal.exited).toBe(0);
  expect(statesOf(await project.status())).toEqual({ a: 'running/command' });

  project.open('go');
  expect(project.integrated(await project.json(0, 'wait', 'flow'))['hello.txt']).toBe(
    'Hello, 世界\n',
  );
  expect((await logs.done).stdout).toContain('Your name? 世界\nHello, 世界');
  expect((await project.refusal(1, 'attach', 'flow', 'a')).code).toBe('not-live');
});
