import { createLogUpdate } from 'log-update';
import { count } from '../../common/words';
import { allTasksOf, type RunStatus, type TaskStatus } from '../../protocol/status';
import { writeLines } from '../output';
import { describeState, headline, taskRows } from './table';
import { oneLine } from './text';

export interface Progress {
  show(status: RunStatus): void;
  close(): void;
}

/** A live table on a terminal; a line for each change anywhere else. */
export function showProgress(stream: NodeJS.WriteStream): Progress {
  return stream.isTTY ? liveTable(stream) : changeLines(stream);
}

function changeLines(stream: NodeJS.WriteStream): Progress {
  const seen = new WeakSet<TaskStatus>();
  const said = new Map<string, string>();
  let problem: string | undefined;
  return {
    show(status) {
      const lines = allTasksOf(status).flatMap((task) => {
        if (seen.has(task)) return [];
        seen.add(task);
        const key = `${status.workflow}/${task.id}`;
        const line = `${oneLine(key)}: ${describeState(task)}${task.message ? `: ${oneLine(task.message)}` : ''}`;
        const before = said.get(key);
        said.set(key, line);
        // That a task has yet to start, or was accepted long ago, is no change.
        const atRest = task.state === 'waiting' || task.state === 'accepted';
        return line === before || (before === undefined && atRest) ? [] : line;
      });
      if (status.problem && status.problem !== problem) lines.push(headline(status));
      ({ problem } = status);
      writeLines(stream, lines);
    },
    close: () => undefined,
  };
}

const REDRAW_MS = 200;

function liveTable(stream: NodeJS.WriteStream): Progress {
  const draw = createLogUpdate(stream, { showCursor: true });
  const statuses = new Map<string, RunStatus>();
  const redraw = (): void => {
    const room = Math.floor((stream.rows - 1) / Math.max(1, statuses.size));
    draw([...statuses.values()].flatMap((status) => fitted(status, room)).join('\n'));
  };
  const timer = setInterval(redraw, REDRAW_MS);
  return {
    show: (status) => statuses.set(status.workflow, status),
    close() {
      clearInterval(timer);
      draw.clear();
    },
  };
}

/** Where the screen is too short, tasks that are at rest give way. */
function fitted(status: RunStatus, room: number): string[] {
  const tasks = allTasksOf(status);
  const asks = tasks.flatMap(({ id, state, message }) =>
    (state === 'needs-input' || state === 'running') && message
      ? `  ${oneLine(id)}: ${oneLine(message)}`
      : [],
  );
  const rows = room - 1 - asks.length;
  if (tasks.length <= rows) return [headline(status), ...taskRows(tasks), ...asks];
  const shown = tasks
    .filter(({ state }) => !['waiting', 'accepted', 'skipped'].includes(state))
    .slice(0, Math.max(1, rows - 1));
  const accepted = tasks.filter(({ state }) => state === 'accepted').length;
  const rest = `  and ${count(tasks.length - shown.length, 'more task')}, ${accepted} accepted`;
  return [headline(status), ...taskRows(shown), rest, ...asks];
}
