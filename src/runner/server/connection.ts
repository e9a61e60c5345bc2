import type { Socket } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { asExpected, explain, Problem } from '../../common/problem';
import { VERSION } from '../../common/version';
import type { RunChange } from '../../protocol/replies';
import { requestSchemas, type Method } from '../../protocol/requests';
import type { RunStatus, TaskStatus } from '../../protocol/status';
import { encodeProblem, speakOver } from '../../protocol/wire';
import { logError } from '../log';
import type { Runs } from '../runs';
import { createHandlers, type Handlers } from './handlers';
import { Viewers } from './viewers';

export interface RunnerControl {
  readonly closing: boolean;
  shutDown(onlyIfIdle: boolean): Promise<boolean>;
}

export interface Connection {
  /** Resolves once the client has read everything before it. */
  sayClosing(): Promise<unknown>;
}

/** Serves one client until its socket closes. */
export function serve(socket: Socket, runs: Runs, runner: RunnerControl): Connection {
  const connection = speakOver(socket);
  const viewers = new Viewers(runs, connection);
  const told = new Map<string, RunStatus>();
  let unwatch: (() => void) | undefined;

  const tell = (status: RunStatus): void => {
    const change = changeBetween(told.get(status.workflow), status);
    told.set(status.workflow, status);
    if (change && socket.writable) {
      connection.sendNotification('changed', change).catch(() => socket.destroy());
    }
  };
  const left = new AbortController();
  const handlers = createHandlers(runs, {
    left: left.signal,
    viewers,
    watch: () => (unwatch ??= socket.destroyed ? undefined : runs.watch(tell)),
    shutDown: (onlyIfIdle) => runner.shutDown(onlyIfIdle),
  });

  connection.onRequest(async (method, params) => {
    // Left unanswered: the client starts a new runner once this one is gone.
    if (runner.closing && method !== 'shutdown') await new Promise(() => undefined);
    try {
      return await dispatch(handlers, method, params);
    } catch (error) {
      throw encodeProblem(asProblem(error));
    }
  });
  connection.onError(() => socket.destroy());
  socket.once('close', () => {
    left.abort();
    unwatch?.();
    viewers.detachAll();
    connection.dispose();
  });
  connection.listen();
  return { sayClosing: async () => connection.sendRequest('closing') };
}

function dispatch(handlers: Handlers, method: string, params: unknown): unknown {
  if (!Object.hasOwn(requestSchemas, method)) {
    throw new Problem(
      'runner-version',
      `This repository's runner (Plait ${VERSION}) does not know the request ${JSON.stringify(method)}.`,
      'Stop it with `plait shutdown` when its tasks allow; the next command starts a current one.',
    );
  }
  const parsed = requestSchemas[method as Method].safeParse(params);
  if (!parsed.success) {
    const cause = `The request ${method} is malformed: ${z.prettifyError(parsed.error)}`;
    throw new Problem('bad-request', cause, 'Nothing was done.', 'invalid');
  }
  return (handlers[method as Method] as (params: unknown) => unknown)(parsed.data);
}

function asProblem(error: unknown): Problem {
  const expected = asExpected(error);
  if (expected) return expected;
  logError(error);
  const remedy = "The runner's log has more; `plait doctor` shows where it is.";
  return new Problem('internal', `Something unexpected happened: ${explain(error)}.`, remedy);
}

/** What a client that knows `before` needs to know `after`. Null if that is nothing. */
function changeBetween(before: RunStatus | undefined, after: RunStatus): RunChange | null {
  const whole = (): RunChange => ({ ...after, order: after.tasks.map(({ id }) => id) });
  if (before?.runNumber !== after.runNumber || before.tasks.length !== after.tasks.length)
    return whole();

  // This runs at each event, so it does not even look into the tasks that are the same object.
  const tasks: TaskStatus[] = [];
  for (let i = 0; i < after.tasks.length; i++) {
    const [was, task] = [before.tasks[i], after.tasks[i]];
    if (!task || task === was) continue;
    if (task.id !== was?.id) return whole();
    tasks.push(task);
  }
  const change = { ...after, tasks };
  return isDeepStrictEqual(change, { ...before, tasks: [] }) ? null : change;
}
