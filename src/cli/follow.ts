import { connectToRunner } from '../protocol/connect';
import type { RunStatus } from '../protocol/status';
import type { Context } from './context';

/**
 * Reports every change until `listener` returns true or the runner is shut down. If the runner
 * dies, it goes on with the next one, which tells what became of the run.
 */
export async function follow(
  { client: first, repository }: Context,
  listener: (status: RunStatus) => boolean,
): Promise<void> {
  for (let client = first; ; client = await connectToRunner(repository)) {
    let over = false;
    const satisfied = new Promise<{ onPurpose: true }>((resolve, reject) => {
      client
        .watch((status) => {
          over ||= listener(status);
          if (over) resolve({ onPurpose: true });
        })
        .catch(reject);
    });
    try {
      if ((await Promise.race([satisfied, client.closed])).onPurpose) return;
    } finally {
      client.close();
    }
  }
}
