import { defineConfig } from 'vitest/config';

/** Benchmarks borrow the tests' rigs. They fail only if the product does, never by being slow. */
export default defineConfig(({ mode }) => ({
  test: {
    // Those of containers need Podman, in namespaces that have no network for the others.
    include: [
      mode === 'containers'
        ? 'test/bench/containers.bench.ts'
        : 'test/bench/!(containers).bench.ts',
    ],
    globalSetup: ['test/support/build-once.ts', 'test/bench/results.ts'],
    fileParallelism: false,
    testTimeout: 1_800_000,
    hookTimeout: 600_000,
    expect: { poll: { timeout: 600_000 } },
  },
}));
