import { expect, test } from 'vitest';
import { layOutTimeline, timelineView, timeSpent } from '../../../src/extension/timeline/timeline';
import type { RunStatus, Span } from '../../../src/protocol/status';

const usage = { inputTokens: 1500, outputTokens: 500, costUsd: 0.25 };
const task = (id: string, ...dependencies: string[]) => ({ id, title: id, dependencies, usage });
const at = (seconds: number) => new Date(seconds * 1000).toISOString();
const span = (id: string, state: string, from: number, to: number | null) =>
  ({ task: id, state, reason: null, from: at(from), to: to === null ? null : at(to) }) as Span;

const run = {
  workflow: '<i>name</i>',
  runNumber: 1,
  state: 'running',
  startedAt: at(100),
  usage,
  tasks: [task('a'), task('quick', 'a'), task('<b>slow', 'a'), task('join', 'quick', '<b>slow')],
  integration: task('@integration', 'join'),
} as unknown as RunStatus;

const timeline = layOutTimeline(
  run,
  [
    span('a', 'running', 100, 110),
    span('quick', 'running', 110, 125),
    span('<b>slow', 'running', 110, 115),
    span('<b>slow', 'review', 115, 140),
    span('removed', 'running', 120, 121),
    span('join', 'running', 140, null),
  ],
  150_000,
);

test('the critical path follows the dependency that ended last, waits included', () => {
  const path = timeline.rows.filter(({ critical }) => critical).map((row) => row.task.id);
  expect(path).toEqual(['a', '<b>slow', 'join']);
  expect(timeline.totalMs).toBe(50_000);
});

test('time that tasks spend side by side counts once', () => {
  const all = timeline.rows.flatMap(({ bars }) => bars);
  expect(timeSpent(all, 'work')).toBe(35_000);
  expect(timeSpent(all, 'person')).toBe(25_000);
});

test('the view shows the cost', () => {
  const { totals, rows } = timelineView(run, timeline);
  expect([totals.at(-1)?.value, rows[0]?.cost]).toEqual(Array(2).fill('2K tokens · $0.25'));
});

test('an open bar grows on a chart with room for it, and a finished run fills the chart', () => {
  const chart = (to: number | null, now: number) => {
    const spans = [span('a', 'running', 100, to)];
    const { end, rows } = timelineView(run, layOutTimeline(run, spans, now * 1000));
    return [end, rows[0]?.bars[0]?.width];
  };
  expect(chart(null, 103)).toEqual(['30s', '10.000%']);
  expect(chart(null, 115)).toEqual(['30s', '50.000%']);
  expect(chart(null, 100 + 3600)).toEqual(['2h 0m', '50.000%']);
  expect(chart(115, 500)).toEqual(['15s', '100.000%']);
});
