import { describe, expect, test } from 'vitest';
import { CheckoutExecutor } from '../../../src/executor/checkout';
import {
  setUp,
  testExecutor,
  testIsolation,
  worktreeExecutor,
} from '../../support/executor-contract';

describe('the checkout executor', () => {
  testExecutor(({ repository }) => Promise.resolve(new CheckoutExecutor(repository.checkout)));
});

describe('the worktree executor', () => {
  testExecutor(worktreeExecutor);
  testIsolation(worktreeExecutor);

  test('a task takes the worktree that is being given back, and makes no other', async () => {
    const { open, executor } = await setUp(worktreeExecutor);
    const first = await open();

    const [, second] = await Promise.all([executor.release(first.ref), open()]);

    expect(second.ref).toBe(first.ref);
  });
});
