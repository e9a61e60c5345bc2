import { beforeEach, expect, test, vi } from 'vitest';
import { Stopwatch } from '../../../src/agents/session/decide';

const machine = vi.hoisted(() => ({ load: 0 }));
vi.mock('node:os', () => ({ availableParallelism: () => 2, loadavg: () => [machine.load] }));

let stopwatch: Stopwatch;
beforeEach(() => {
  vi.useFakeTimers();
  machine.load = 0;
  stopwatch = new Stopwatch();
  return () => vi.useRealTimers();
});

function after(ms: number) {
  vi.advanceTimersByTime(ms);
  return stopwatch.read();
}

test('quiet counts once the program has drawn, and a repaint does not undo it', () => {
  stopwatch.noteOutput('\x1b[?2004h\x1b[c\x1b]11;?\x07');
  expect(after(300)).toEqual({ unchangedMs: 300, quietMs: 0 });
  stopwatch.noteOutput('\x1b[1mTrust this folder?');
  expect(after(300)).toEqual({ unchangedMs: 600, quietMs: 300 });
  stopwatch.noteOutput('\x1b[H');
  expect(after(100)).toEqual({ unchangedMs: 700, quietMs: 300 });
  stopwatch.restart();
  expect(after(100)).toEqual({ unchangedMs: 100, quietMs: 100 });
});

test('it runs slow on an overloaded machine, and hardly at all on a sleeping one', () => {
  machine.load = 6;
  expect(after(300).unchangedMs).toBe(100);
  machine.load = 0;
  expect(after(3_600_000).unchangedMs).toBe(600);
});

test('its total runs just as slow, and goes on across restarts', () => {
  machine.load = 8;
  after(400);
  vi.advanceTimersByTime(400);
  stopwatch.restart();
  expect([after(400).unchangedMs, stopwatch.totalMs]).toEqual([100, 300]);
});
