import { expect, test } from 'vitest';
import { layOutTimeline, timelinePage, timeSpent } from '../../../src/extension/timeline/timeline';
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

test('the page shows the cost, and names as text', () => {
  const page = timelinePage(run, timeline, { href: 'timeline.css', source: 'self' });
  expect(page).toContain('2K tokens · $0.25');
  expect(page).toContain('&lt;b&gt;slow');
  expect(page).not.toMatch(/<[bi]>/);
});
