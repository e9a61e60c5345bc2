import { once } from 'node:events';
import {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
} from 'node:fs';
import { createConnection, createServer, type Socket } from 'node:net';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { readAddress } from '../../../src/protocol/reach';
import { requestSchemas } from '../../../src/protocol/requests';
import { decodeProblem, speakOver } from '../../../src/protocol/wire';
import {
  statesOf,
  useBuiltProject,
  useProject,
  waitFor,
  type Project,
} from '../../support/project';

const socketOf = async ({ path }: Project) => (await readAddress(join(path, '.git')))!.socket;

/** The sockets that a process has open and that are not Unix sockets. */
function networkSockets(pid: number) {
  const local = readFileSync(`/proc/${pid}/net/unix`, 'utf8');
  return readdirSync(`/proc/${pid}/fd`)
    .flatMap((fd) => {
      try {
        return /^socket:\[(\d+)\]$/.exec(readlinkSync(`/proc/${pid}/fd/${fd}`))?.[1] ?? [];
      } catch {
        return []; // Closed meanwhile.
      }
    })
    .filter((inode) => !local.includes(` ${inode}`));
}

test('the runner opens no port, keeps its records private, and shrugs off malformed messages', async () => {
  const project = useProject({ tasks: [{ id: 'a', run: waitFor('go') }] }).withRunnerProcess();
  await project.run(0, '--detach');
  const pid = await project.runnerPid();
  await project.untilTask('a', 'running/command');
  await expect.poll(() => networkSockets(pid)).toEqual([]);
  for (const name of ['runner.json', 'runner.log', 'runs']) {
    expect(statSync(join(project.path, '.git/plait', name)).mode & 0o077, name).toBe(0);
  }

  const path = await socketOf(project);
  const framed = fc
    .json()
    .map((json) => `Content-Length: ${Buffer.byteLength(json)}\r\n\r\n${json}`);
  const header = fc.string().map((length) => `Content-Length: ${length}\r\n\r\n{}`);
  for (const bytes of fc.sample(fc.oneof(framed, header, fc.uint8Array()), {
    seed: 1,
    numRuns: 100,
  })) {
    const socket = createConnection(path).on('error', () => undefined);
    await new Promise((closed) => socket.resume().end(bytes).once('close', closed));
  }
  const connection = speakOver(createConnection(path));
  connection.listen();
  const methods = Object.keys(requestSchemas).filter((method) => method !== 'shutdown');
  const fields = {
    workflow: fc.jsonValue(),
    task: fc.jsonValue(),
    caller: fc.jsonValue(),
    viewer: fc.jsonValue(),
  };
  const request = fc.tuple(
    fc.constantFrom(...methods),
    fc.oneof(fc.jsonValue(), fc.record(fields)),
  );
  for (const [method, params] of fc.sample(request, { seed: 1, numRuns: 300 })) {
    const code = await connection.sendRequest(method, params).then(
      () => 'answered',
      (error: unknown) => decodeProblem(error)?.code,
    );
    expect(code, JSON.stringify([method, params])).toBeOneOf(['answered', 'bad-request', 'no-run']);
  }
  connection.end();

  project.open('go');
  expect(statesOf(await project.json(0, 'wait', 'flow'))).toEqual({ a: 'accepted' });
  expect(await project.runnerPid()).toBe(pid);
});

test('a client says nothing to whoever has taken a dead runner’s socket name', async () => {
  const project = useProject().withRunnerProcess();
  const killed = await project.runnerPid();
  const path = await socketOf(project);
  await project.killRunner();
  rmSync(dirname(path), { recursive: true });
  mkdirSync(dirname(path));
  // Another user has to open the folder, or the client could not get in.
  chmodSync(dirname(path), 0o755);
  const callers: Socket[] = [];
  const impostor = createServer((socket) => callers.push(socket.destroy()));
  onTestFinished(() => void impostor.close());
  await once(impostor.listen(path), 'listening');

  expect(await project.runnerPid()).not.toBe(killed);
  expect(await socketOf(project)).not.toBe(path);
  expect(callers).toEqual([]);
});

test('a command ends although its connection broke off in the middle of a message', async () => {
  const project = useBuiltProject();
  const killed = await project.runnerPid();
  const path = await socketOf(project);
  await project.killRunner();
  rmSync(path);
  const dying = createServer((socket) => {
    socket.resume().end('Content-Length: 100\r\n\r\n{');
    dying.close();
  });
  const wasCalled = once(dying, 'connection');
  await once(dying.listen(path), 'listening');

  expect(await project.runnerPid()).not.toBe(killed);
  expect(await socketOf(project)).not.toBe(path);
  await wasCalled;
});

test('a runner goes on when its whole temporary folder is removed', async () => {
  const project = useBuiltProject({ tasks: ['a', 'b'].map((id) => ({ id, run: `touch ${id}` })) });
  mkdirSync((project.env.TMPDIR = join(project.root, 'tmp')));
  const pid = await project.runnerPid();
  rmSync(project.env.TMPDIR, { recursive: true });
  delete project.env.TMPDIR;

  expect((await project.run()).state).toBe('done');
  expect(await project.runnerPid()).toBe(pid);
});
