import { defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';
import { describeLeftOut, leftOutOn } from './scripts/tools/test-sets.mts';

const LEFT_OUT = leftOutOn(process.platform);
for (const each of LEFT_OUT) console.log(describeLeftOut(each));

/** The integration tests that start many programs or wait for time to pass. */
const SLOW = [
  'faults/*',
  'terminal/*',
  'board/{crowd,mcp,clones*}',
  'git/*.property',
  'runs/{changed-files,command-line,diff,runner,edits.property,odd-*,submodules}',
  'runs/{conflicts,decisions,changed-workspace,merged-by-hand,final-check,overrides}',
  'runs/{landing*,own-change,longest-commands,shared-stash,shared-settings}',
  'runs/{publishing*,pull-requests,discarding,branch-names}',
  'runs/{setup-once,preparing-ahead,candidates,forecast}',
  'runs/{reuse,for-each,overnight,declared-agents}',
  '{installing-tools,shipping}',
].map((name) => `test/integration/${name}.test.ts`);

/** These parse files of the largest size allowed. */
const LARGE = ['test/unit/workflow/limits.test.ts'];

/** These replace a module, so they cannot share theirs with other files. */
const MOCKING = ['test/unit/agents/{catalogue,stopwatch}.test.ts'];

function layer(
  name: string,
  options: TestProjectInlineConfiguration['test'],
): TestProjectInlineConfiguration {
  return {
    test: {
      name,
      include: [`test/${name}/**/*.test.ts`],
      testTimeout: 180_000,
      hookTimeout: 180_000,
      expect: { poll: { timeout: 60_000 } },
      ...options,
      exclude: [
        '**/node_modules/**',
        ...(options?.exclude ?? []),
        ...LEFT_OUT.flatMap(({ files }) => files),
      ],
    },
  };
}

/**
 * The modes `quick`, `slow` and `system` divide the tests between them. With none, all of those run.
 * `containers` works only under `scripts/with-podman.ts`, and `cluster` under `with-cluster.ts`.
 * `windows` runs Node for Windows under Wine.
 */
export default defineConfig(({ mode }) => {
  const unit = layer('unit', {
    exclude: mode === 'quick' ? [...MOCKING, ...LARGE] : MOCKING,
    ...(mode === 'slow' && { include: LARGE }),
    isolate: false,
    sequence: { groupOrder: 1 },
  });
  const mocking = layer('unit-mocking', { include: MOCKING, sequence: { groupOrder: 1 } });
  const integration = layer('integration', {
    ...(mode === 'quick' && { exclude: SLOW }),
    ...(mode === 'slow' && { include: SLOW }),
    globalSetup: ['test/support/build-once.ts', 'test/support/prepare-integration.ts'],
    // A worker loads the command line and the runner once, not for each file.
    isolate: false,
    sequence: { groupOrder: 1 },
  });
  const agents = layer('agents', {
    globalSetup: ['test/support/build-once.ts'],
    sequence: { groupOrder: 1 },
  });
  const install = layer('install', {
    globalSetup: ['test/support/build-once.ts'],
    sequence: { groupOrder: 1 },
  });
  const editor = layer('editor', {
    globalSetup: ['test/support/prepare-editor.ts'],
    sequence: { groupOrder: 2 },
    maxWorkers: 2,
  });
  const containers = layer('containers', { globalSetup: ['test/support/build-once.ts'] });
  // The one node is emulated, and slow even when it has a single test to serve.
  const cluster = layer('cluster', {
    globalSetup: ['test/support/build-once.ts'],
    fileParallelism: false,
    testTimeout: 1_200_000,
    hookTimeout: 600_000,
    expect: { poll: { timeout: 600_000 } },
  });
  const windows = layer('windows', {
    globalSetup: ['test/support/build-once.ts', 'test/windows/prepare.ts'],
  });
  const byMode: Record<string, TestProjectInlineConfiguration[]> = {
    quick: [unit, mocking, integration],
    slow: [unit, integration],
    system: [agents, install, editor],
    containers: [containers],
    cluster: [cluster],
    windows: [windows],
  };
  return {
    test: {
      // Set here, because a project's own number would win over `--maxWorkers`.
      // The quick tests keep a core busy; the others mostly wait.
      maxWorkers: mode === 'quick' ? 3 : 5,
      projects: byMode[mode] ?? [unit, mocking, integration, agents, install, editor],
    },
  };
});
