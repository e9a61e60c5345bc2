import { expect, onTestFinished, test, vi } from 'vitest';
import { overlay } from '../../../src/common/environment';
import { WorkClock } from '../../../src/runner/work-clock';

test('a night of sleep does not count against a timeout, even where every clock runs on', () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'Date'] });
  onTestFinished(() => void vi.useRealTimers().restoreAllMocks());
  vi.spyOn(performance, 'now').mockImplementation(() => Date.now());
  const expire = vi.fn();
  new WorkClock(expire).run(60_000);

  vi.advanceTimersByTime(30_000);
  vi.setSystemTime(Date.now() + 8 * 3_600_000);
  vi.advanceTimersByTime(25_000);
  expect(expire).not.toHaveBeenCalled();
  vi.advanceTimersByTime(10_000);
  expect(expire).toHaveBeenCalledOnce();
});

test('a task’s variable replaces one in other letter case on Windows only', () => {
  expect(overlay({ Path: 'old' }, { PATH: 'new' }, 'win32')).toEqual({ PATH: 'new' });
  expect(overlay({ Path: 'old' }, { PATH: 'new' }, 'linux')).toEqual({ Path: 'old', PATH: 'new' });
});
