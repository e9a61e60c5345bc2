import { findRepository, type Repository } from '../git/repository';
import { callerFromEnvironment } from '../project/caller';
import { findRunName } from '../project/workflow-files';
import { hasRuns } from '../protocol/address';
import type { RunnerClient } from '../protocol/client';
import type { Caller } from '../protocol/requests';
import { notRunYet } from '../protocol/replies';
import type { RunStatus } from '../protocol/status';
import type { Invocation } from './invocation';

/** A command's connection to the runner. */
export interface RunnerSession {
  repository: Repository;
  client: RunnerClient;
  caller: Caller;
}

export async function withRunner<T>(
  cli: Invocation,
  repository: Repository,
  use: (session: RunnerSession) => Promise<T>,
): Promise<T> {
  const caller = callerFromEnvironment(repository.checkout, cli.env);
  const client = await cli.connect(repository);
  try {
    return await use({ repository, client, caller });
  } finally {
    client.close();
  }
}

/** For the commands that act on a workflow's run. */
export async function withRun<T>(
  cli: Invocation,
  nameOrPath: string,
  use: (session: RunnerSession & { workflow: string }) => Promise<T>,
): Promise<T> {
  const repository = await findRepository(cli.cwd);
  const workflow = await runName(cli, repository, nameOrPath);
  if (!hasRuns(repository.commonDir, workflow)) throw notRunYet(workflow);
  return withRunner(cli, repository, (session) => use({ ...session, workflow }));
}

export function runName(
  cli: Invocation,
  { checkout, commonDir }: Repository,
  nameOrPath: string,
): Promise<string> {
  return findRunName({ checkout, cwd: cli.cwd }, nameOrPath, (name) => hasRuns(commonDir, name));
}

/**
 * Reports every change until `listener` returns true or the runner is shut down. If the runner
 * dies, it goes on with the next one, which tells what became of the run.
 */
export async function follow(
  cli: Invocation,
  { client: first, repository }: RunnerSession,
  listener: (status: RunStatus) => boolean,
): Promise<void> {
  for (let client = first; ; client = await cli.connect(repository)) {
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
      if ((await client.waitFor(Promise.race([satisfied, client.closed]))).onPurpose) return;
    } finally {
      client.close();
    }
  }
}
