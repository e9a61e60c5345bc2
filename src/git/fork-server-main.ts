// The program behind fork-server.ts. The less it loads, the faster it forks.
import { errorCode, explain } from '../common/problem';
import type { ForkReply, ForkRequest } from './fork-server';
import { launchChild } from './launch';

function reply(message: ForkReply): void {
  // It fails only if the runner is gone.
  process.send?.(message, () => undefined);
}

process.on('message', ({ id, launch }: ForkRequest) => {
  launchChild(launch, (pid) => reply({ id, pid })).then(
    (exit) => reply({ id, exit }),
    (error: unknown) => reply({ id, error: { code: errorCode(error), message: explain(error) } }),
  );
});
// A git that is under way is left to finish.
process.on('disconnect', () => process.exit());
// The runner answers these by saving its tasks' work, for which it needs git.
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => undefined);
reply('ready');
