import { EXIT, Problem } from '../../common/problem';
import type { Params } from '../../protocol/requests';
import type { RunStatus } from '../../protocol/status';
import { findRepository, type Repository } from '../../git/repository';
import { boardSettingsFile, findWorkflow } from '../../project/workflow-files';
import { hasRuns } from '../../protocol/address';
import { notRunYet } from '../../protocol/replies';
import { BOARD_WORKFLOW } from '../../workflow/model';
import { answer, requireTaskFor, type Invocation, type OutputOptions } from '../invocation';
import { runName, withRun, withRunner, type RunnerSession } from '../runner-session';
import { decisionLines, droppedLines } from '../view/run';

type TaskOptions = OutputOptions & { candidate?: number };

type DecisionCommand<Options = object> = (
  cli: Invocation,
  nameOrPath: string,
  task: string,
  options: TaskOptions & Options,
) => Promise<number>;

export const accept: DecisionCommand<{ commit?: string }> = (cli, nameOrPath, task, options) => {
  const { commit, candidate } = options;
  return steer(cli, nameOrPath, task, options, ({ client, workflow, caller }) =>
    client.request('accept', { workflow, task, caller, commit, candidate }),
  );
};

export function choose(
  cli: Invocation,
  nameOrPath: string,
  task: string,
  candidate: number,
  options: OutputOptions & Pick<Params<'choose'>, 'onUpstreamChange'>,
): Promise<number> {
  const { onUpstreamChange } = options;
  return steer(cli, nameOrPath, task, options, ({ client, workflow, caller }) =>
    client.request('choose', { workflow, task, candidate, caller, onUpstreamChange }),
  );
}

export const redo: DecisionCommand<
  Pick<Params<'redo'>, 'keepResolutions' | 'message' | 'onUpstreamChange'>
> = (cli, nameOrPath, task, options) => {
  const { candidate, keepResolutions, message, onUpstreamChange } = options;
  if (message !== undefined) requireText(message);
  return withRun(cli, nameOrPath, async ({ client, workflow, caller }) => {
    const request = {
      workflow,
      task,
      candidate,
      caller,
      keepResolutions,
      message,
      onUpstreamChange,
    };
    const status = await client.request('redo', request);
    answer(cli, options, status, (paint) => [
      ...decisionLines(status, task, paint),
      ...droppedLines(status.droppedRevisions, paint),
    ]);
    return EXIT.success;
  });
};

export const skip: DecisionCommand = (cli, nameOrPath, task, options) =>
  steer(cli, nameOrPath, task, options, ({ client, workflow, caller }) =>
    client.request('skip', { workflow, task, caller }),
  );

export const revise: DecisionCommand<Pick<Params<'revise'>, 'message' | 'onUpstreamChange'>> = (
  cli,
  nameOrPath,
  task,
  options,
) => {
  const { candidate, message, onUpstreamChange } = options;
  requireText(message);
  return steer(cli, nameOrPath, task, options, ({ client, workflow, caller }) =>
    client.request('revise', { workflow, task, candidate, caller, message, onUpstreamChange }),
  );
};

function requireText(message: string): void {
  if (message.trim() !== '') return;
  throw new Problem('usage', 'The message is empty.', 'Say what should change.', 'invalid');
}

export const finish: DecisionCommand<{ whenIdle?: boolean; dropBoth?: boolean }> = (
  cli,
  nameOrPath,
  task,
  options,
) => {
  const { candidate, whenIdle = false, dropBoth } = options;
  return steer(cli, nameOrPath, task, options, ({ client, workflow, caller }) =>
    client.request('finish', { workflow, task, candidate, caller, whenIdle, dropBoth }),
  );
};

export async function restore(
  cli: Invocation,
  nameOrPath: string,
  task: string,
  snapshot: string | undefined,
  options: OutputOptions,
): Promise<number> {
  const repository = await findRepository(cli.cwd);
  const workflow = await runName(cli, repository, nameOrPath);
  const file = await fileOf(cli, repository, nameOrPath);
  const canStart = snapshot !== undefined && file !== undefined;
  if (!canStart && !hasRuns(repository.commonDir, workflow)) throw notRunYet(workflow);
  const status = await withRunner(cli, repository, ({ client, caller }) =>
    client.request('restore', { workflow, task, caller, snapshot, file }),
  );
  answer(cli, options, status, (paint) => decisionLines(status, task, paint));
  return EXIT.success;
}

/** A run may have outlived its file. */
async function fileOf(
  cli: Invocation,
  { checkout }: Repository,
  nameOrPath: string,
): Promise<string | undefined> {
  if (nameOrPath === BOARD_WORKFLOW) return boardSettingsFile(checkout);
  return (await findWorkflow(checkout, nameOrPath, cli.cwd).catch(() => undefined))?.file;
}

export function pause(
  cli: Invocation,
  nameOrPath: string,
  options: OutputOptions,
): Promise<number> {
  return steer(cli, nameOrPath, undefined, options, ({ client, workflow }) =>
    client.request('pause', { workflow }),
  );
}

export function stop(
  cli: Invocation,
  nameOrPath: string,
  task: string | undefined,
  options: TaskOptions,
): Promise<number> {
  const { candidate } = options;
  requireTaskFor(candidate, task);
  return steer(cli, nameOrPath, task, options, ({ client, workflow }) =>
    client.request('stop', { workflow, task, candidate }),
  );
}

/** The run goes on in the background, so success means only that the command was taken. */
function steer(
  cli: Invocation,
  nameOrPath: string,
  task: string | undefined,
  options: OutputOptions,
  act: (session: RunnerSession & { workflow: string }) => Promise<RunStatus>,
): Promise<number> {
  return withRun(cli, nameOrPath, async (session) => {
    const status = await act(session);
    answer(cli, options, status, (paint) => decisionLines(status, task, paint));
    return EXIT.success;
  });
}
