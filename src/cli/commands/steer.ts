import { EXIT, Problem } from '../../common/problem';
import { allTasksOf, type RunStatus } from '../../protocol/status';
import { answer, type Invocation, type OutputOptions } from '../invocation';
import { withRun, type RunnerSession } from '../runner-session';
import { headline, overrideLines, taskRows } from '../view/run';

type DecisionCommand<Options = object> = (
  cli: Invocation,
  nameOrPath: string,
  task: string,
  options: OutputOptions & Options,
) => Promise<number>;

export const accept = decision('accept');
export const redo = decision('redo');
export const skip = decision('skip');

export const revise: DecisionCommand<{ message: string }> = (cli, nameOrPath, task, options) => {
  const { message } = options;
  if (message.trim() === '') {
    throw new Problem('usage', 'The message is empty.', 'Say what should change.', 'invalid');
  }
  return steer(cli, nameOrPath, task, options, ({ client, workflow, caller }) =>
    client.request('revise', { workflow, task, caller, message }),
  );
};

export const finish: DecisionCommand<{ whenIdle?: boolean }> = (cli, nameOrPath, task, options) =>
  steer(cli, nameOrPath, task, options, ({ client, workflow, caller }) =>
    client.request('finish', { workflow, task, caller, whenIdle: options.whenIdle ?? false }),
  );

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

export function land(
  cli: Invocation,
  nameOrPath: string,
  options: OutputOptions & { squash?: boolean; mark?: boolean },
): Promise<number> {
  const { squash = false, mark = false } = options;
  return withRun(cli, nameOrPath, async ({ client, workflow, caller }) => {
    const status = await client.request('land', { workflow, caller, squash, mark });
    answer(cli, options, status, (paint) => [
      headline(status, paint),
      ...overrideLines(status, paint),
    ]);
    return EXIT.success;
  });
}

function decision(method: 'accept' | 'redo' | 'skip'): DecisionCommand {
  return (cli, nameOrPath, task, options) =>
    steer(cli, nameOrPath, task, options, ({ client, workflow, caller }) =>
      client.request(method, { workflow, task, caller }),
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
    const named = allTasksOf(status).filter(({ id }) => id === task);
    answer(cli, options, status, (paint) => [headline(status, paint), ...taskRows(named, paint)]);
    return EXIT.success;
  });
}
