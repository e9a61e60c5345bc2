import { once } from 'node:events';
import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createConnection } from 'node:net';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { readAddress } from '../../../src/protocol/reach';
import { speakOver } from '../../../src/protocol/wire';
import {
  isAlive,
  note,
  statesOf,
  taskIn,
  useBuiltProject,
  useProject,
  waitFor,
  writer,
} from '../../support/project';

const interrupted = {
  tasks: [
    writer('a'),
    {
      id: 'b',
      dependencies: ['a'],
      run: `trap '' HUP; echo half > b.txt; ${note('$$')}; ${waitFor('go')}`,
    },
  ],
};

async function startInterrupted(project) {
  const following = project.start(['run', 'flow', '--json']);
  await expect.poll(() => project.notes()).toHaveLength(2);
  return { following, pid: Number(project.newNotes()[0]) };
}

test('clients that start at once share one runner, also in place of a killed one', async () => {
  const project = useBuiltProject();
  const race = async () =>
    new Set(await Promise.all(Array.from({ length: 4 }, () => project.runnerPid())));
  expect((await race()).size).toBe(1);
  await project.killRunner();
  expect((await race()).size).toBe(1);
});

test('a run outlives the command that started it', async () => {
  const project = useBuiltProject(interrupted);
  const { following } = await startInterrupted(project);
  following.child.kill('SIGINT');
  expect(await following.done).toMatchObject({
    code: 130,
    stderr: expect.stringContaining('plait wait flow'),
  });

  project.open('go');
  expect((await project.json(0, 'wait', 'flow')).state).toBe('done');
});

test('after a kill the next runner ends the leftovers, and nothing accepted runs twice', async () => {
  const project = useProject(interrupted).withRunnerProcess();
  const { following, pid } = await startInterrupted(project);
  await project.killRunner();

  const { code, stdout } = await following.done;
  const status = JSON.parse(stdout);
  expect(code).toBe(1);
  expect(statesOf(status)).toEqual({ a: 'accepted', b: 'stopped/crash' });
  expect(isAlive(pid)).toBe(false);
  expect(project.at(taskIn(status, 'b').worktree!).read('b.txt')).toBe('half\n');

  project.open('go');
  await project.run();
  expect(project.newNotes()).not.toContain('a');
});

test('a crash during a check costs only the check', async () => {
  const check = `echo junk > junk.txt; ${note('check')}; ${waitFor('go')}`;
  const project = useProject({ tasks: [writer('a', [], { check })] }).withRunnerProcess();
  await project.run(0, '--detach');
  await project.noted('check');
  await project.killRunner();
  await project.status();
  project.open('go');

  expect(Object.keys(project.integrated(await project.run()))).toEqual(['README.md', 'a.txt']);
  expect(project.notes()).toEqual(['a', 'check', 'check']);
});

test('shutdown stops the tasks and the runner', async () => {
  const project = useBuiltProject(interrupted);
  const { following, pid } = await startInterrupted(project);
  const runner = await project.runnerPid();

  expect(await project.json(0, 'shutdown')).toEqual({ stopped: true });

  expect(isAlive(pid)).toBe(false);
  expect(statesOf(JSON.parse((await following.done).stdout)).b).toBe('stopped/user');
  await expect.poll(() => isAlive(runner)).toBe(false);
  expect(await project.json(0, 'shutdown')).toEqual({ stopped: false });
});

test('the runner exits by itself once it has no client and no process', async () => {
  const project = useProject(interrupted).withRunnerProcess();
  project.env.PLAIT_IDLE_SECONDS = '1';
  const { following } = await startInterrupted(project);
  const runner = await project.runnerPid();
  project.open('go');
  expect((await following.done).code).toBe(0);
  await expect.poll(() => isAlive(runner)).toBe(false);
});

test('the socket is private, refuses malformed messages, and comes back if it is deleted', async () => {
  const project = useProject().withRunnerProcess();
  const pid = await project.runnerPid();
  const { socket } = (await readAddress(join(project.path, '.git')))!;
  expect(statSync(dirname(socket)).mode & 0o077).toBe(0);

  const connection = speakOver(createConnection(socket));
  connection.listen();
  await expect(connection.sendRequest('stop', { workflow: 7 })).rejects.toThrow(/malformed/);
  await expect(connection.sendRequest('constructor', {})).rejects.toThrow(/does not know/);
  connection.end();
  const garbled = createConnection(socket).on('error', () => undefined);
  garbled.resume().write('Content-Length: 5\r\n\r\nhello');
  await once(garbled, 'close');

  rmSync(dirname(socket), { recursive: true });
  expect(await project.runnerPid()).toBe(pid);
});

test('a damaged journal is reported and left alone, and other workflows go on', async () => {
  const project = useProject({ tasks: [writer('a')] });
  project.workflow({ tasks: [writer('b')] }, 'other');
  await project.run();
  await project.plait('shutdown');
  const file = join(project.path, '.git/plait/runs/flow/1/journal.jsonl');
  const damaged = readFileSync(file, 'utf8').replace('"accepted"', '"rejected"');
  writeFileSync(file, damaged);

  expect(await project.refusal(1, 'run', 'flow')).toMatchObject({
    code: 'journal-damaged',
    message: expect.stringMatching(/line \d+/),
  });
  await project.json(0, 'run', 'other');
  expect((await project.run(0, '--fresh')).runNumber).toBe(2);
  expect(readFileSync(file, 'utf8')).toBe(damaged);
});

test('a deleted data folder or branch loses no accepted or reviewed result', async () => {
  const project = useProject({ tasks: [writer('a'), writer('b', ['a'], { review: true })] });
  const status = await project.run(3);
  rmSync(project.env.PLAIT_HOME!, { recursive: true });
  project.git('branch', '-D', taskIn(status, 'a').branch!);
  project.git('gc', '--quiet', '--prune=now');

  const files = project.integrated(await project.decide(0, 'accept', 'b'));

  expect(Object.keys(files)).toEqual(['README.md', 'a.txt', 'b.txt']);
  expect(project.notes()).toEqual(['a', 'b']);
});
