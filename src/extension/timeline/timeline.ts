import escape from 'escape-html';
import { durationWords } from '../../common/words';
import { allTasksOf, type RunStatus, type Span, type TaskStatus } from '../../protocol/status';
import { dateText, dotted, runStateText, taskStateText, usageText } from '../wording';

export type TimeUse = 'work' | 'person' | 'limit';

interface TimelineBar {
  use: TimeUse;
  span: Span;
  /** Milliseconds since the timeline's start. */
  from: number;
  to: number;
}

export interface TimelineRow {
  task: TaskStatus;
  bars: TimelineBar[];
  critical: boolean;
}

export interface Timeline {
  rows: TimelineRow[];
  totalMs: number;
}

/** Lays a run's spans out by task. Those that are still open end at `now`. */
export function layOutTimeline(run: RunStatus, spans: readonly Span[], now: number): Timeline {
  const start = spans.reduce((first, { from }) => Math.min(first, Date.parse(from)), now);
  const rows = new Map(
    allTasksOf(run).map((task): [string, TimelineRow] => [
      task.id,
      { task, bars: [], critical: false },
    ]),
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
    row = lastToEnd(row.task.dependencies.flatMap((id) => rows.get(id) ?? []));
  }
  return { rows: [...rows.values()], totalMs: last ? endOf(last) : 0 };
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

/** A page without scripts. Bars are SVG, whose geometry needs no inline style. */
export function timelinePage(
  run: RunStatus,
  { rows, totalMs }: Timeline,
  style: { href: string; source: string },
): string {
  const all = rows.flatMap(({ bars }) => bars);
  const totals = (Object.keys(TIME_USES) as TimeUse[])
    .filter((use) => use !== 'limit' || timeSpent(all, use) > 0)
    .map((use) => figure(TIME_USES[use], durationWords(timeSpent(all, use)), use));
  const facts = dotted(`Run ${run.runNumber}`, runStateText(run), dateText(run.startedAt));
  return `<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${style.source}">
  <link rel="stylesheet" href="${escape(style.href)}">
</head>
<body>
  <h1>${escape(run.workflow)}</h1>
  <p>${escape(facts)}</p>
  <dl>
    ${figure('Start to end', durationWords(totalMs))}
    ${totals.join('')}
    ${figure('Cost', usageText(run.usage) || 'none')}
  </dl>
  <table>
    <thead><tr>
      <th scope="col">Task</th>
      <th scope="col" class="chart"><span>0s</span><span>${durationWords(totalMs)}</span></th>
      <th scope="col">At work</th><th scope="col">Waited for you</th><th scope="col">Cost</th>
    </tr></thead>
    <tbody>${rows.map((row) => tableRow(row, totalMs)).join('')}</tbody>
  </table>
  <p>◆ marks the critical path: the chain of tasks that decided when the run ended.</p>
</body>
</html>`;
}

function figure(label: string, value: string, className = ''): string {
  return `<div><dt class="${className}">${label}</dt><dd>${escape(value)}</dd></div>`;
}

function tableRow({ task, bars, critical }: TimelineRow, totalMs: number): string {
  const percent = (ms: number): string => `${((100 * ms) / Math.max(1, totalMs)).toFixed(3)}%`;
  const rects = bars.map(({ use, span, from, to }) => {
    const title = dotted(taskStateText(span), durationWords(to - from));
    return `<rect class="${use}" x="${percent(from)}" width="${percent(to - from)}" height="100%"><title>${title}</title></rect>`;
  });
  const spent = (use: TimeUse): string => {
    const ms = timeSpent(bars, use);
    return ms > 0 ? durationWords(ms) : '';
  };
  const mark = critical
    ? '<span role="img" aria-label="On the critical path">◆</span>'
    : '<span></span>';
  return `<tr class="${critical ? 'critical' : ''}">
    <th scope="row">${mark}${escape(task.title)}</th>
    <td class="chart"><svg aria-hidden="true">${rects.join('')}</svg></td>
    <td>${spent('work')}</td><td>${spent('person')}</td><td>${escape(usageText(task.usage))}</td>
  </tr>`;
}
