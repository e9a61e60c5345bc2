import { EXIT, Problem } from '../../common/problem';
import type { Params } from '../../protocol/requests';
import type { RunStatus } from '../../protocol/status';
import { answer, type Invocation, type OutputOptions } from '../invocation';
import { withRun, type RunnerSession } from '../runner-session';
import { decisionLines, droppedLines } from '../view/run';

type DecisionCommand<Options = object> = (
  cli: Invocation,
  nameOrPath: string,
  task: string,
  options: OutputOptions & Options,
) => Promise<number>;

export const accept: DecisionCommand<{ commit?: string }> = (cli, nameOrPath, task, options) =>
  steer(cli, nameOrPath, task, options, ({ client, workflow, caller }) =>
    client.request('accept', { workflow, task, caller, commit: options.commit }),
  );

export const redo: DecisionCommand<
  Pick<Params<'redo'>, 'keepResolutions' | 'message' | 'onUpstreamChange'>
> = (cli, nameOrPath, task, options) => {
  const { keepResolutions, message, onUpstreamChange } = options;
  if (message !== undefined) requireText(message);
  return withRun(cli, nameOrPath, async ({ client, workflow, caller }) => {
    const request = { workflow, task, caller, keepResolutions, message, onUpstreamChange };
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
  const { message, onUpstreamChange } = options;
  requireText(message);
  return steer(cli, nameOrPath, task, options, ({ client, workflow, caller }) =>
    client.request('revise', { workflow, task, caller, message, onUpstreamChange }),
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
  const { whenIdle = false, dropBoth } = options;
  return steer(cli, nameOrPath, task, options, ({ client, workflow, caller }) =>
    client.request('finish', { workflow, task, caller, whenIdle, dropBoth }),
  );
};

export function restore(
  cli: Invocation,
  nameOrPath: string,
  task: string,
  snapshot: string | undefined,
  options: OutputOptions,
): Promise<number> {
  return steer(cli, nameOrPath, task, options, ({ client, workflow, caller }) =>
    client.request('restore', { workflow, task, caller, snapshot }),
  );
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
  options: OutputOptions,
): Promise<number> {
  return steer(cli, nameOrPath, task, options, ({ client, workflow }) =>
    client.request('stop', { workflow, task }),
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
