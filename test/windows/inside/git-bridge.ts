// Loaded before the product. There is no git for Windows here, so the test runs this machine's.
import childProcess, { type SpawnOptions } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { connect } from 'node:net';
import { PassThrough } from 'node:stream';
import { buffer, json } from 'node:stream/consumers';
import { finished } from 'node:stream/promises';

const NO_SUCH_PID = 2 ** 30;

function bridgedGit(args: string[], { cwd, env }: SpawnOptions) {
  const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()];
  const child = Object.assign(new EventEmitter(), { pid: NO_SUCH_PID, stdin, stdout, stderr });
  // The package simple-git has no input for git, but leaves the stream open.
  const noInput = setImmediate(() => stdin.end());
  stdin.on('pipe', () => clearImmediate(noInput));
  void buffer(stdin).then(async (input) => {
    const socket = connect(Number(process.env.BRIDGE_PORT), '127.0.0.1');
    socket.write(`${JSON.stringify({ args, input: input.toString('latin1'), cwd, env })}\n`);
    const reply = (await json(socket)) as { code: number; stdout: string; stderr: string };
    await Promise.all([
      finished(stdout.end(reply.stdout, 'latin1')),
      finished(stderr.end(reply.stderr, 'latin1')),
    ]);
    for (const event of ['exit', 'close']) child.emit(event, reply.code, null);
  });
  return child;
}

const { spawn } = childProcess;
childProcess.spawn = ((file: string, args: string[], options: SpawnOptions) =>
  /(^|\\)git(\.exe)?$/.test(file)
    ? bridgedGit(args, options)
    : spawn(file, args, options)) as typeof spawn;
