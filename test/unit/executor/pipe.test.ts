import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Problem } from '../../../src/common/problem';
import { Channel } from '../../../src/executor/remote/channel';
import type { Platform } from '../../../src/executor/remote/platforms/platform';
import { Worker } from '../../../src/executor/remote/worker';

const HELLO = { folder: '/tmp/plait', home: '/home/dev', node: '22.0.0', git: '2.39.5' };

/** The runner's end of a pipe, and the other, which answers with `answer`. */
async function connect(answer: (method: string) => unknown, hello = HELLO) {
  const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()];
  const child = Object.assign(new EventEmitter(), { stdin, stdout, stderr, kill: () => true });
  stdin.on('finish', () => child.emit('exit'));
  const far = new Channel(stdin, stdout, (method) => (method === 'hello' ? hello : answer(method)));
  const platform = {
    settings: { image: 'image' },
    describe: (name: string) => name,
    exec: () => child as unknown as ChildProcessWithoutNullStreams,
    whyEnded: () => Promise.resolve(null),
  } as unknown as Platform;
  const worker = await Worker.start(platform, 'box', { command: [], input: Buffer.alloc(0) });
  onTestFinished(() => worker.close());
  return { worker, far, stdout };
}

const never = () => new Promise(() => undefined);

test('a worker’s problem arrives as one, and cannot steer a terminal', async () => {
  const { worker } = await connect(() => {
    throw new Problem('setup-failed', 'It \x1b[2Jfailed.', 'Fix it.');
  });

  await expect(worker.call('reset', {})).rejects.toMatchObject({
    code: 'setup-failed',
    message: 'It \uFFFD[2Jfailed.',
  });
  expect(worker.isConnected).toBe(true);
});

test('an old git makes the image unfit', async () => {
  await expect(connect(never, { ...HELLO, git: '2.30.2' })).rejects.toThrow(
    /Git 2.30.2 is too old/,
  );
});

test('an answer of the wrong form ends the connection', async () => {
  const { worker } = await connect(() => ({ id: '../../outside', path: 'a', stamp: '' }));

  await expect(worker.call('record', {})).rejects.toThrow(
    /lost box: it sent something that Plait does not accept/,
  );
});

test.for([
  [
    'update',
    {
      kind: 'progress',
      lastMessage: null,
      usage: { inputTokens: -1, outputTokens: 0, costUsd: 0 },
    },
  ],
  ['update', { kind: 'edited', files: ['/etc/passwd'] }],
  ['constructor', {}],
] as const)('so does %s with %j', async ([method, params]) => {
  const { worker, far } = await connect(never);
  const update = vi.fn();
  worker.handlers = { update };
  const call = worker.call('reset', {});

  far.tell(method, params);

  await expect(call).rejects.toThrow(/does not accept/);
  expect(update).not.toHaveBeenCalled();
});

test.for([
  ['what is no message', ['Welcome!\r\n\r\n'], /broke/],
  [
    'a message without end',
    ['Content-Length: 9999999999\r\n\r\n', ...Array(65).fill(Buffer.alloc(2 ** 20))],
    /too large/,
  ],
] as const)('and %s', async ([, chunks, why]) => {
  const { worker, stdout } = await connect(never);
  const call = worker.call('reset', {});

  for (const chunk of chunks) stdout.write(chunk);

  await expect(call).rejects.toThrow(why);
});

test('a pipe that falls silent is closed after two minutes', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const channel = new Channel(new PassThrough(), new PassThrough(), never);

  vi.advanceTimersByTime(120_000);
  expect(channel.isOpen).toBe(true);
  vi.advanceTimersByTime(15_000);

  expect(await channel.closed).toBe('it stopped answering');
});
