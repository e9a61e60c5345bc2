import { defineConfig, type TestProjectConfiguration } from 'vitest/config';

const setups = {
  unit: [],
  integration: ['test/support/build-once.ts'],
  agents: ['test/support/build-once.ts'],
  editor: ['test/support/prepare-editor.ts'],
};

/** One project per test layer. Agents mostly wait, so they share their turn with the integration tests. */
function layer(
  name: keyof typeof setups,
  groupOrder: number,
  maxWorkers?: number,
): TestProjectConfiguration {
  return {
    test: {
      name,
      include: [`test/${name}/**/*.test.ts`],
      globalSetup: setups[name],
      sequence: { groupOrder },
      maxWorkers,
      testTimeout: 180_000,
      hookTimeout: 180_000,
      expect: { poll: { timeout: 60_000 } },
    },
  };
}

export default defineConfig({
  test: {
    // Set here, because a project's own number would win over `--maxWorkers`.
    maxWorkers: 5,
    projects: [
      layer('unit', 0),
      layer('integration', 1),
      layer('agents', 1),
      layer('editor', 2, 2),
    ],
  },
});
