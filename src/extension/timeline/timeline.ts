import { durationWords } from '../../common/words';
import {
  shownTasksOf,
  withCandidates,
  type RunStatus,
  type Span,
  type TaskStatus,
} from '../../protocol/status';
import type { TimelineRowView, TimelineView, TimeUse } from '../../protocol/timeline-messages';
import { dateText, dotted, runStateText, taskStateText, usageText } from '../wording';

interface TimelineBar {
  use: TimeUse;
  span: Span;
  /** Milliseconds since the timeline's start. */
  from: number;
  to: number;
}

interface TimelineRow {
  task: TaskStatus;
  bars: TimelineBar[];
  critical: boolean;
}

interface Timeline {
  rows: TimelineRow[];
  totalMs: number;
  /** Whether a span is still open. */
  isGrowing: boolean;
}

/** Lays a run's spans out by task. Those that are still open end at `now`. */
export function layOutTimeline(run: RunStatus, spans: readonly Span[], now: number): Timeline {
  const start = spans.reduce((first, { from }) => Math.min(first, Date.parse(from)), now);
  const rows = new Map(
    shownTasksOf(run)
      .flatMap(withCandidates)
      .map((task): [string, TimelineRow] => [task.id, { task, bars: [], critical: false }]),
  );
  for (const span of spans) {
    rows.get(span.task)?.bars.push({
      use: timeUseOf(span),
      span,
      from: Date.parse(span.from) - start,
      to: (span.to === null ? now : Date.parse(span.to)) - start,
    });
  }

  // The critical path: from the task that ended last, back through whichever dependency did.
  const last = lastToEnd([...rows.values()]);
  for (let row = last; row;) {
    row.critical = true;
    const { dependencies, candidates = [] } = row.task;
    const earlier = [...dependencies, ...candidates.map(({ id }) => id)];
    row = lastToEnd(earlier.flatMap((id) => rows.get(id) ?? []));
  }
  const isGrowing = spans.some(({ to }) => to === null);
  return { rows: [...rows.values()], totalMs: last ? endOf(last) : 0, isGrowing };
}

/** The time during which at least one of these bars had this use. */
export function timeSpent(bars: readonly TimelineBar[], use: TimeUse): number {
  let covered = 0;
  let reached = 0;
  const matching = bars.filter((bar) => bar.use === use);
  for (const { from, to } of matching.sort((a, b) => a.from - b.from)) {
    covered += Math.max(0, to - Math.max(from, reached));
    reached = Math.max(reached, to);
  }
  return covered;
}

function timeUseOf({ state }: Span): TimeUse {
  if (state === 'running') return 'work';
  return state === 'waiting' ? 'limit' : 'person';
}

function endOf(row: TimelineRow): number {
  return row.bars.at(-1)?.to ?? 0;
}

function lastToEnd(rows: TimelineRow[]): TimelineRow | undefined {
  const started = rows.filter(({ bars }) => bars.length > 0);
  return started.sort((a, b) => endOf(a) - endOf(b)).at(-1);
}

const TIME_USES: Record<TimeUse, string> = {
  work: 'At work',
  person: 'Waiting for you',
  limit: 'Waiting for a limit',
};

export function timelineView(run: RunStatus, { rows, totalMs, isGrowing }: Timeline): TimelineView {
  const all = rows.flatMap(({ bars }) => bars);
  const uses = (Object.keys(TIME_USES) as TimeUse[])
    .filter((use) => use !== 'limit' || timeSpent(all, use) > 0)
    .map((use) => ({ label: TIME_USES[use], value: durationWords(timeSpent(all, use)), use }));
  const chartMs = isGrowing ? withRoomToGrow(totalMs) : totalMs;
  return {
    title: run.workflow,
    facts: dotted(`Run ${run.runNumber}`, runStateText(run), dateText(run.startedAt)),
    totals: [
      { label: isGrowing ? 'Start to now' : 'Start to end', value: durationWords(totalMs) },
      ...uses,
      { label: 'Cost', value: usageText(run.usage) || 'none' },
    ],
    end: durationWords(chartMs),
    rows: rows.map((row) => rowView(row, chartMs)),
  };
}

/** On a chart that ended now, the bar of a task at work would always look the same. */
function withRoomToGrow(ms: number): number {
  const minutes = ms / 60_000;
  const round = [0.5, 1, 2, 5, 10, 20, 30].find((each) => each > minutes);
  return 60_000 * (round ?? 60 * Math.floor(minutes / 60 + 1));
}

function rowView({ task, bars, critical }: TimelineRow, chartMs: number): TimelineRowView {
  const percent = (ms: number): string => `${((100 * ms) / Math.max(1, chartMs)).toFixed(3)}%`;
  const spent = (use: TimeUse): string => {
    const ms = timeSpent(bars, use);
    return ms > 0 ? durationWords(ms) : '';
  };
  return {
    id: task.id,
    title: task.title,
    state: taskStateText(task),
    critical,
    bars: bars.map(({ use, span, from, to }) => ({
      use,
      title: dotted(taskStateText(span), durationWords(to - from)),
      x: percent(from),
      width: percent(to - from),
    })),
    worked: spent('work'),
    waited: spent('person'),
    cost: usageText(task.usage),
  };
}
