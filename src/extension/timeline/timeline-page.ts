import escape from 'escape-html';
import { durationWords } from '../../common/elapsed-words';
import type { RunStatus } from '../../protocol/status';
import { dateWords, dotted, runStateWords, standingWords, usageWords } from '../wording';
import { timeSpent, type Activity, type Lane, type Timeline } from './timeline';

const ACTIVITIES: Record<Activity, string> = {
  work: 'At work',
  person: 'Waiting for you',
  limit: 'Waiting for a limit',
};

/** A page without scripts. Bars are SVG, whose geometry needs no inline style. */
export function timelinePage(
  run: RunStatus,
  { lanes, totalMs }: Timeline,
  style: { href: string; source: string },
): string {
  const all = lanes.flatMap(({ stretches }) => stretches);
  const totals = (Object.keys(ACTIVITIES) as Activity[])
    .filter((activity) => activity !== 'limit' || timeSpent(all, activity) > 0)
    .map((activity) =>
      figure(ACTIVITIES[activity], durationWords(timeSpent(all, activity)), activity),
    );
  const facts = dotted(`Run ${run.runNumber}`, runStateWords(run.state), dateWords(run.startedAt));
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
    ${figure('Cost', usageWords(run.usage) || 'none')}
  </dl>
  <table>
    <thead><tr>
      <th scope="col">Task</th>
      <th scope="col" class="chart"><span>0s</span><span>${durationWords(totalMs)}</span></th>
      <th scope="col">At work</th><th scope="col">Waited for you</th><th scope="col">Cost</th>
    </tr></thead>
    <tbody>${lanes.map((lane) => laneRow(lane, totalMs)).join('')}</tbody>
  </table>
  <p>◆ marks the critical path: the chain of tasks that decided when the run ended.</p>
</body>
</html>`;
}

function figure(label: string, value: string, className = ''): string {
  return `<div><dt class="${className}">${label}</dt><dd>${escape(value)}</dd></div>`;
}

function laneRow({ task, stretches, critical }: Lane, totalMs: number): string {
  const percent = (ms: number): string => `${((100 * ms) / Math.max(1, totalMs)).toFixed(3)}%`;
  const bars = stretches.map(({ activity, standing, from, to }) => {
    const title = dotted(standingWords(standing), durationWords(to - from));
    return `<rect class="${activity}" x="${percent(from)}" width="${percent(to - from)}" height="100%"><title>${title}</title></rect>`;
  });
  const spent = (activity: Activity): string => {
    const ms = timeSpent(stretches, activity);
    return ms > 0 ? durationWords(ms) : '';
  };
  const mark = critical
    ? '<span role="img" aria-label="On the critical path">◆</span>'
    : '<span></span>';
  return `<tr class="${critical ? 'critical' : ''}">
    <th scope="row">${mark}${escape(task.title)}</th>
    <td class="chart"><svg aria-hidden="true">${bars.join('')}</svg></td>
    <td>${spent('work')}</td><td>${spent('person')}</td><td>${escape(usageWords(task.usage))}</td>
  </tr>`;
}
