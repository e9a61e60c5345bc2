import { expect, test } from 'vitest';
import { Meter } from '../../../src/agents/session/meter';

const spent = (outputTokens: number) => ({
  lastMessage: null,
  usage: { inputTokens: 0, outputTokens, costUsd: null },
});
const QUIET = { hasCalled: false, hasClosed: false };
const CLOSED = { hasCalled: false, hasClosed: true };

test('a reply that calls a tool counts at the next call, or if the tool takes long', () => {
  const [meter, called] = [new Meter(), { ...QUIET, hasCalled: true }];
  expect(meter.release(spent(1), QUIET, 0)).toBeNull();
  expect(meter.release(spent(2), called, 100)).toBeNull();
  expect(meter.release(spent(3), called, 200)).toEqual(spent(2));
  expect(meter.release(spent(3), QUIET, 5200)).toEqual(spent(3));
});

test('a last reply does not count before the end of its turn is signalled, nor just after', () => {
  const meter = new Meter();
  expect(meter.release(spent(1), QUIET, 0)).toBeNull();
  expect(meter.release(spent(1), CLOSED, 4000)).toBeNull();
  expect(meter.release(spent(1), { ...CLOSED, hasCalled: true }, 8000)).toBeNull();
  expect(meter.release(spent(1), CLOSED, 9000)).toEqual(spent(1));
});

test('each reply without a tool call waits for its own time', () => {
  const meter = new Meter();
  expect(meter.release(spent(1), QUIET, 0)).toBeNull();
  expect(meter.release(spent(2), QUIET, 5000)).toEqual(spent(1));
  expect(meter.release(spent(2), QUIET, 6000)).toBeNull();
  expect(meter.release(spent(2), QUIET, 11_000)).toEqual(spent(2));
});
