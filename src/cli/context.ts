import { findRepository, type Repository } from '../git/repository';
import { callerFromEnvironment } from '../project/caller';
import { findRunName } from '../project/run-name';
import { hasRuns } from '../protocol/address';
import type { RunnerClient } from '../protocol/client';
import { connectToRunner } from '../protocol/connect';
import type { Caller } from '../protocol/requests';
import { notRunYet } from '../protocol/status';

export interface Context {
  repository: Repository;
  client: RunnerClient;
  caller: Caller;
}

export async function withRunner<T>(
  repository: Repository,
  use: (context: Context) => Promise<T>,
): Promise<T> {
  const caller = callerFromEnvironment(repository.checkout);
  const client = await connectToRunner(repository);
  try {
    return await use({ repository, client, caller });
  } finally {
    client.close();
  }
}

/** For the commands that act on a workflow's run. */
export async function withRun<T>(
  nameOrPath: string,
  use: (context: Context & { workflow: string }) => Promise<T>,
): Promise<T> {
  const repository = await findRepository(process.cwd());
  const workflow = await runName(repository, nameOrPath);
  if (!hasRuns(repository.commonDir, workflow)) throw notRunYet(workflow);
  return withRunner(repository, (context) => use({ ...context, workflow }));
}

export function runName({ checkout, commonDir }: Repository, nameOrPath: string): Promise<string> {
  return findRunName(checkout, nameOrPath, (name) => hasRuns(commonDir, name));
}
