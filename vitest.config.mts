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
  maxWorkers: number,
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
    projects: [
      layer('unit', 0, 2),
      layer('integration', 1, 5),
      layer('agents', 1, 5),
      layer('editor', 2, 2),
    ],
  },
});
