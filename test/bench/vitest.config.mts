import { defineConfig } from 'vitest/config';

/** Benchmarks borrow the tests' rigs. They fail only if the product does, never by being slow. */
export default defineConfig({
  test: {
    include: ['test/bench/*.bench.ts'],
    globalSetup: ['test/support/build-once.ts', 'test/bench/results.ts'],
    fileParallelism: false,
    testTimeout: 1_800_000,
    hookTimeout: 600_000,
    expect: { poll: { timeout: 600_000 } },
  },
});
