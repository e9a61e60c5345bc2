// On Linux, Node starts a program with `fork`, which blocks it for longer the more memory it has.
// The runner starts git some twenty times for a task, so it has a small process do that.
import { fork } from 'node:child_process';
import { tmpdir } from 'node:os';
import { launchChild, type Exit, type Launch, type Launcher } from './launch';

export interface ForkRequest {
  id: number;
  launch: Launch;
}

export type ForkReply =
  | 'ready'
  | { id: number; pid: number }
  | { id: number; exit: Exit }
  | { id: number; error: { code: string; message: string } };

interface Call {
  started(pid: number): void;
  resolve(exit: Exit): void;
  reject(error: Error): void;
}

/**
 * Starts `program`, the bundle of fork-server-main.ts. Until it is ready, and if it ever ends,
 * programs are launched from this process.
 */
export function startForkServer(program: string, onEnd: (why: string) => void): Launcher {
  const calls = new Map<number, Call>();
  let nextId = 0;
  let isReady = false;

  const receive = (reply: ForkReply): void => {
    if (reply === 'ready') return void (isReady = true);
    const call = calls.get(reply.id);
    if ('pid' in reply) return call?.started(reply.pid);
    calls.delete(reply.id);
    if ('exit' in reply) call?.resolve(reply.exit);
    else call?.reject(Object.assign(new Error(), reply.error));
  };
  const end = (how: string): void => {
    isReady = false;
    const why = `The process that starts git ${how}.`;
    onEnd(why);
    for (const call of calls.values()) call.reject(new Error(why));
    calls.clear();
  };
  const server = fork(program, {
    // In a worktree, it would count as a process that uses it.
    cwd: tmpdir(),
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1', NODE_OPTIONS: '' },
    // These keep its memory at about half.
    execArgv: ['--max-semi-space-size=1', '--no-opt'],
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  })
    .on('message', receive)
    .on('error', (error) => end(`failed: ${error.message}`))
    .on('disconnect', () => end('was ended'));

  return (launch, started) => {
    if (!isReady) return launchChild(launch, started);
    return new Promise((resolve, reject) => {
      const id = nextId++;
      calls.set(id, { started, resolve, reject });
      server.send({ id, launch } satisfies ForkRequest);
    });
  };
}
