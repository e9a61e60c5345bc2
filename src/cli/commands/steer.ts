import { EXIT } from '../../common/exit-codes';
import { Problem } from '../../common/problem';
import { allTasksOf, type RunStatus } from '../../protocol/status';
import { withRun, type Context } from '../context';
import { answer, type OutputOptions } from '../output';
import { headline, taskRows } from '../view/table';

type TaskCommand<Options = object> = (
  nameOrPath: string,
  task: string,
  options: OutputOptions & Options,
) => Promise<number>;

export const accept = decision('accept');
export const redo = decision('redo');
export const skip = decision('skip');

export const revise: TaskCommand<{ message: string }> = (nameOrPath, task, options) => {
  const { message } = options;
  if (message.trim() === '') {
    throw new Problem('usage', 'The message is empty.', 'Say what should change.', 'invalid');
  }
  return steer(nameOrPath, task, options, ({ client, workflow, caller }) =>
    client.request('revise', { workflow, task, caller, message }),
  );
};

export const finish: TaskCommand<{ whenIdle?: boolean }> = (nameOrPath, task, options) =>
  steer(nameOrPath, task, options, ({ client, workflow, caller }) =>
    client.request('finish', { workflow, task, caller, whenIdle: options.whenIdle ?? false }),
  );

export function restore(
  nameOrPath: string,
  task: string,
  snapshot: string | undefined,
  options: OutputOptions,
): Promise<number> {
  return steer(nameOrPath, task, options, ({ client, workflow, caller }) =>
    client.request('restore', { workflow, task, caller, snapshot }),
  );
}

export function pause(nameOrPath: string, options: OutputOptions): Promise<number> {
  return steer(nameOrPath, undefined, options, ({ client, workflow }) =>
    client.request('pause', { workflow }),
  );
}

export function stop(
  nameOrPath: string,
  task: string | undefined,
  options: OutputOptions,
): Promise<number> {
  return steer(nameOrPath, task, options, ({ client, workflow }) =>
    client.request('stop', { workflow, task }),
  );
}

export function land(
  nameOrPath: string,
  options: OutputOptions & { squash?: boolean; mark?: boolean },
): Promise<number> {
  const { squash = false, mark = false } = options;
  return steer(nameOrPath, undefined, options, ({ client, workflow, caller }) =>
    client.request('land', { workflow, caller, squash, mark }),
  );
}

function decision(method: 'accept' | 'redo' | 'skip'): TaskCommand {
  return (nameOrPath, task, options) =>
    steer(nameOrPath, task, options, ({ client, workflow, caller }) =>
      client.request(method, { workflow, task, caller }),
    );
}

/** The run goes on in the background, so success means only that the command was taken. */
function steer(
  nameOrPath: string,
  task: string | undefined,
  options: OutputOptions,
  act: (context: Context & { workflow: string }) => Promise<RunStatus>,
): Promise<number> {
  return withRun(nameOrPath, async (context) => {
    const status = await act(context);
    const named = allTasksOf(status).filter(({ id }) => id === task);
    answer(options, status, () => [headline(status), ...taskRows(named)]);
    return EXIT.success;
  });
}
