import { build } from '../../scripts/tools/bundles';

const run = globalThis as { plaitBuild?: Promise<void> };

/** Every layer above the unit tests uses the built product; they share one build. */
export default function buildOnce() {
  return (run.plaitBuild ??= build());
}
