import { createLogUpdate } from 'log-update';
import { count } from '../../common/words';
import {
  allTasksOf,
  isCandidate,
  withCandidates,
  type RunStatus,
  type TaskStatus,
} from '../../protocol/status';
import { forecastText } from '../../protocol/status-text';
import { writeLines, type OutputStream } from '../invocation';
import { describeWithMessage, headline, taskRows } from './run';
import { oneLine, type Paint } from './text';

interface ProgressView {
  show(status: RunStatus): void;
  close(): void;
}

/** A live table on a terminal; a line for each change anywhere else. */
export function showProgress(stream: OutputStream, paint: Paint): ProgressView {
  return stream.isTTY ? liveTable(stream, paint) : changeLines(stream, paint);
}

function changeLines(stream: OutputStream, paint: Paint): ProgressView {
  const seen = new WeakSet<TaskStatus>();
  const said = new Map<string, string>();
  let problem: string | undefined;
  return {
    show(status) {
      const lines = allTasksOf(status)
        .flatMap(withCandidates)
        .flatMap((task) => {
          if (seen.has(task)) return [];
          seen.add(task);
          const key = `${status.workflow}/${isCandidate(task) ? `${task.task}, candidate ${task.number}` : task.id}`;
          const line = `${oneLine(key)}: ${describeWithMessage(task)}`;
          const before = said.get(key);
          said.set(key, line);
          // That a task has yet to start, or was accepted long ago, is no change.
          const atRest = task.state === 'waiting' || task.state === 'accepted';
          return line === before || (before === undefined && atRest) ? [] : line;
        });
      if (status.problem && status.problem !== problem) lines.push(headline(status, paint));
      ({ problem } = status);
      writeLines(stream, lines);
    },
    close: () => undefined,
  };
}

const REDRAW_MS = 200;

function liveTable(stream: OutputStream, paint: Paint): ProgressView {
  const draw = createLogUpdate(stream, { showCursor: true });
  const statuses = new Map<string, RunStatus>();
  const redraw = (): void => {
    const room = Math.floor(((stream.rows ?? 0) - 1) / Math.max(1, statuses.size));
    draw([...statuses.values()].flatMap((status) => fitted(status, room, paint)).join('\n'));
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
function fitted(status: RunStatus, room: number, paint: Paint): string[] {
  const tasks = allTasksOf(status);
  const asks = tasks.flatMap(({ id, state, message }) =>
    (state === 'needs-input' || state === 'running') && message
      ? `  ${oneLine(id)}: ${oneLine(message)}`
      : [],
  );
  for (const { id, forecast } of tasks) {
    asks.push(
      ...forecast.map((conflict) => `  ${oneLine(id)}: ${oneLine(forecastText(conflict))}`),
    );
  }
  const candidates = tasks.flatMap((task) => task.candidates ?? []);
  const rows = room - 1 - asks.length - candidates.length;
  if (tasks.length <= rows) return [headline(status, paint), ...taskRows(tasks, paint), ...asks];
  const shown = tasks
    .filter(({ state }) => !['waiting', 'accepted', 'skipped'].includes(state))
    .slice(0, Math.max(1, rows - 1));
  const accepted = tasks.filter(({ state }) => state === 'accepted').length;
  const rest = `  and ${count(tasks.length - shown.length, 'more task')}, ${accepted} accepted`;
  return [headline(status, paint), ...taskRows(shown, paint), rest, ...asks];
}
