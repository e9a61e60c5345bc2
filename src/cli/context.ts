import { currentEnvironment } from '../common/environment';
import { Problem } from '../common/problem';
import { findRepository, type Repository } from '../project/repository';
import { findWorkflow } from '../project/workflow-files';
import { hasRuns } from '../protocol/address';
import type { RunnerClient } from '../protocol/client';
import { connectToRunner } from '../protocol/connect';
import { notRunYet } from '../protocol/problems';
import type { Caller } from '../protocol/requests';
import { AGENT_NAMES } from '../workflow/model';

export interface Context {
  repository: Repository;
  client: RunnerClient;
  caller: Caller;
}

export async function withRunner<T>(
  repository: Repository,
  use: (context: Context) => Promise<T>,
): Promise<T> {
  const caller = callerIn(repository);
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

/** A run keeps its name when its file is gone, or was never under the workflows folder. */
export async function runName(repository: Repository, nameOrPath: string): Promise<string> {
  try {
    return (await findWorkflow(repository.checkout, nameOrPath, process.cwd())).name;
  } catch (error) {
    if (hasRuns(repository.commonDir, nameOrPath)) return nameOrPath;
    throw error;
  }
}

function callerIn({ checkout }: Repository): Caller {
  const env = currentEnvironment();
  const executables = Object.fromEntries(
    AGENT_NAMES.flatMap((agent) => {
      const path = env[`PLAIT_${agent.toUpperCase()}_PATH`];
      return path ? [[agent, path]] : [];
    }),
  );
  const wanted = env.PLAIT_DEFAULT_AGENT?.toLowerCase();
  const defaultAgent = AGENT_NAMES.find((agent) => agent === wanted);
  if (wanted && !defaultAgent) {
    const remedy = `Set it to ${AGENT_NAMES.join(' or ')}.`;
    throw new Problem('usage', `PLAIT_DEFAULT_AGENT names no agent: ${wanted}.`, remedy, 'invalid');
  }
  return { checkout, env, executables, defaultAgent };
}
