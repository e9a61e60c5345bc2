import { expect, test } from 'vitest';
import { replayStash } from '../../../src/executor/worktree/shared/stash-replay';
import type { TracedTask } from '../../../src/executor/worktree/shared/trace';

test('a stash commit is the task’s if it was written in the last millisecond of its command', () => {
  const entry = { commit: 'abc', message: 'backup', date: '1 +0000' };
  const stash = (start: number, ...args: string[]) => ({
    name: 'stash',
    args,
    folder: 'task',
    start,
    end: start + 10,
    code: 0,
  });
  const commands = [stash(100, 'create'), stash(200, 'store', 'abc'), stash(300, 'drop')];
  const task = { location: { folder: 'task' }, branch: null, commands } as TracedTask;
  const samples = [0, 400].map((at) => ({ start: at, end: at, entries: [] }));
  const others = { repairs: [], usersBranches: [], lent: [] };

  const made = [{ entry, at: 110.5 }];
  const seen = { start: 250, end: 250, entries: [entry] };
  const history = { ...others, made, tasks: [task], samples: samples.toSpliced(1, 0, seen) };

  expect(replayStash(task, history)).toEqual({ taken: [], unused: [] });
});
